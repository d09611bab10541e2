"""Reports and output files for the tests of what a person reads."""

import io

from PIL import Image

from quill.contract.report import InputHash, Report, Source, Step, Tokens, Usage
from quill.contract.tables import ColumnProfile, TableProfile


def png(size=(8, 4), **options):
    out = io.BytesIO()
    Image.new("RGB", size, "teal").save(out, "png", **options)
    return out.getvalue()


def report(**changes):
    steps = [
        Step(number=1, code="total = 40 + 2\nprint(total)", output="42\n"),
        Step(number=2, code="done = True"),
    ]
    fields = {
        "status": "answered",
        "question": "Which region sold most?",
        "findings": ["North sold $1,200 [1]."],
        "evidence": [[1]],
        "sources": [Source(title="Survey", url="https://example.org/survey")],
        "caveats": ["Two rows were left out."],
        "steps": steps,
        "script": steps,
        "run_dir": "outputs/quill-1",
        "usage": Usage(model_calls=2, input_tokens=2100, output_tokens=190),
        "inputs": [
            InputHash(name="sales.csv", kind="data", path="/home/me/sales.csv", bytes=9, sha256="ab" * 32)
        ],
    }
    return Report(**fields | changes)


def report_of(text, **changes):
    """A report with `text` in every field that holds words."""
    step = Step(number=1, code=f"x = {text!r}", output=text, error=text)
    column = ColumnProfile(name=text, type="text", values=[text], unit=text)
    fields = dict.fromkeys(["question", "model", "created", "run_dir", "error"], text)
    fields |= {
        name: [text] for name in ["findings", "caveats", "earlier_questions", "chart_paths", "table_paths"]
    }
    fields |= {
        "sources": [Source(title=text, url=text)],
        "steps": [step, Step(number=1, agent=text, code=text)],
        "script": [step],
        "usage": Usage(by_agent={text: Tokens(), "manager": Tokens()}),
        "inputs": [InputHash(name=text, kind="data", path=text, bytes=1, sha256=text)],
        "tables": [TableProfile(name=text, file=text, rows=1, notes=[text], columns=[column], head=[[text]])],
    }
    return report(**fields | changes)
