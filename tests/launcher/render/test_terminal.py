import random
import subprocess
import sys

import pytest

from launcher.boundary.text import clean
from launcher.render.terminal import profile_text, report_text, steps_text
from quill.contract.report import Step, Tokens, Usage
from quill.contract.tables import ColumnProfile, DataProfile, ReadError, TableProfile
from tests.reports import report, report_of

ESCAPES = "a\x1b[2J\x1b]0;title\x07\x9b31m\x08\u202eb"


def test_escapes_go_and_words_stay():
    assert clean(ESCAPES + "\t王👩\u200d🔬\r\nc") == "ab\t王👩\u200d🔬\nc"


def test_no_mix_of_fragments_leaves_a_control_character():
    rng = random.Random(4)
    for _ in range(2000):
        text = clean("".join(rng.choices("\x1b[]P\\\x07\x9b\x9d\r\0\x7f\u2066\ud800m1;", k=12)))
        assert text.replace("\n", "").isprintable()


def test_nothing_from_the_sandbox_reaches_the_terminal_raw():
    hostile = report_of(ESCAPES, status="failed")
    problem = [ReadError(file=ESCAPES, message=ESCAPES)]
    profile = DataProfile(tables=hostile.tables, errors=problem, skipped=problem, joins=[ESCAPES])
    text = report_text(hostile, colour=False) + steps_text(hostile) + profile_text(profile, 80)
    assert text.replace("\n", "").isprintable()


def test_the_answer_comes_with_its_sources_files_and_cost():
    answer = report(chart_paths=["a.png"])
    text = report_text(answer, colour=False)
    for part in [
        "North sold",
        "[1] Survey https://example.org/survey",
        "Two rows",
        "quill-1/a.png",
        "2,100 tokens",
    ]:
        assert part in text
    assert "a.png" not in report_text(answer, colour=False, show_files=False)
    assert "\x1b[1mFindings" in report_text(answer, colour=True)


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({"sample": True}, "Sample data"),
        ({"reused": True}, "Reused"),
        ({"replay": "recomputed"}, "Replay recomputed"),
        ({"status": "unanswerable"}, "Unanswerable"),
        ({"status": "failed", "error": "Out of steps."}, "Failed: Out of steps."),
    ],
)
def test_what_a_reader_must_know_comes_first(changes, start):
    assert report_text(report(**changes), colour=False).startswith(start)


def test_a_stored_run_shows_each_agent():
    steps = [Step(number=1, agent="web_researcher", code="search('x')", error="Denied")]
    usage = Usage(by_agent={"web_researcher": Tokens(model_calls=1, input_tokens=7, output_tokens=3)})
    text = steps_text(report(steps=steps, usage=usage))
    for part in [
        "Step 1 (web_researcher",
        "search('x')",
        "Denied",
        "web_researcher: 1 model call, 7 tokens in",
    ]:
        assert part in text


def test_a_profile_lines_up_and_fits():
    columns = [
        ColumnProfile(name="名前", type="text", values=["long " * 40]),
        ColumnProfile(name="age", type="integer"),
    ]
    table = TableProfile(name="t", file="t.csv", rows=1, columns=columns, notes=["note " * 40])
    lines = profile_text(DataProfile(tables=[table]), 60).splitlines()
    assert max(map(len, lines)) <= 60
    assert lines[3].index("text") + 2 == lines[4].index("integer")


def test_terminal_output_does_not_load_the_template_engine():
    code = (
        "import sys, launcher.render.terminal, launcher.boundary.outputs; sys.exit('jinja2' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
