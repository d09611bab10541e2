"""`analysis.py` and `analysis.ipynb`: the code that an answer rests on."""

import json
import shlex
from pathlib import PurePath

from launcher.boundary.markup import escape_markdown
from launcher.boundary.text import escape_hidden, one_line
from launcher.render import richtext, wording
from launcher.render.outline import Outline
from quill.contract.report import Report, Step

_WHERE_IT_RUNS = (
    "A language model wrote this code. It needs the sandbox, which gives it load_dataset, sql,",
    "save_chart and the rest. To run it there, with no model (add --data FILE for new data):",
)
_INTRODUCTION = """\
# {title}

**This notebook runs code that a language model wrote, outside Quill's sandbox, with your files and your network.**
Read it first. To run it inside the sandbox instead: `quill-sandbox replay RUN_DIR`.

To run it here, put the data files beside it, install Quill from its source folder, and choose Run all:

    %pip install "/path/to/quill-sandbox[team]"
"""


def exists(report: Report) -> bool:
    return report.status != "failed"


def script(report: Report) -> str:
    # Python reads an encoding from a comment on the first two lines, so those hold no outside text.
    header = ["The code behind a Quill report.", "", *_about(report), "", *_WHERE_IT_RUNS]
    comments = [f"# {one_line(line)}".rstrip() for line in header]
    comments.append(f"#   {_command(report)}")
    steps = [f"# %% Step {step.number}\n{_code(step)}" for step in report.script]
    return "\n\n".join(["\n".join(comments), *steps]) + "\n"


def notebook(report: Report) -> str:
    title = escape_markdown(richtext.words(Outline(report).title))
    introduction = [
        _INTRODUCTION.format(title=title),
        *(f"- {escape_markdown(line)}" for line in _about(report)),
    ]
    opening: dict[str, object] = {"cell_type": "markdown", "source": "\n".join(introduction)}
    cells = [
        opening,
        _cell(_set_up(report)),
        *(_cell(f"# Step {s.number}\n{_code(s)}", s.error) for s in report.script),
    ]
    document = {
        "cells": [{"id": f"cell-{index}", "metadata": {}, **cell} for index, cell in enumerate(cells)],
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _about(report: Report) -> list[str]:
    return [
        *([wording.SAMPLE] if report.sample else []),
        *(f"Earlier question: {question}" for question in report.earlier_questions),
        f"Question: {report.question}",
        *(f"Input: {file.name}, {file.bytes:,} bytes, SHA-256 {file.sha256}" for file in report.inputs),
    ]


def _command(report: Report) -> str:
    folder = report.run_dir if report.run_dir and report.run_dir.isprintable() else "RUN_DIR"
    return f"quill-sandbox replay {shlex.quote(folder)}"


def _code(step: Step) -> str:
    return escape_hidden(step.code).strip("\n")


def _set_up(report: Report) -> str:
    """The code that gives the steps their functions. Outside text enters it only as Python literals."""
    files = [file for file in report.inputs if file.kind == "data"]
    folders = [
        path for path in report.locations.get("data", []) if any(f.path == f"{path}/{f.name}" for f in files)
    ]
    arguments: dict[str, object] = {
        "data_folder": ".",
        "files": {file.name: file.sha256 for file in files},
        "found_in": folders and PurePath(folders[0]).name,
        "read_options": {name: value for name, value in report.read_options.items() if value is not None},
        "tool_results": [result.model_dump() for step in report.script for result in step.tool_results],
    }
    imports = ["from quill.notebook import start"]
    lines = [f"    {name}={value!r}," for name, value in arguments.items() if value]
    if any(name.endswith(".xlsx") for name in report.table_paths):
        imports.insert(0, "from launcher.boundary import workbook")
        lines.append("    write_workbook=workbook.rewrite,")
    return "\n".join([*imports, "", "start(", "    globals(),", *lines, ")"])


def _cell(source: str, error: str | None = None) -> dict[str, object]:
    """A cell has no stored output, which could hold rows. Jupyter runs on past one that is tagged to fail."""
    metadata = {"tags": ["raises-exception"]} if error else {}
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": metadata,
        "source": source,
        "outputs": [],
    }
