"""Answers as models write them, written from what the checks promise and not from their code.

A case opens with `=== name`. `? ` opens a question, `---` separates its steps, and `[@Heading]` stands for the
number under which the model was shown that passage. Each file is one conversation. Files that start with
`shop` are about the tables in `shop/`, and the others about the sample.
"""

import re
from pathlib import Path

import pytest

import launcher
from tests.running import defaults
from tests.scripted import ScriptedModel, code, prompt_text

HERE = Path(__file__).parent
REFUSED = "Your answer was refused"
GIVE_UP = 'final_answer(QuillReport(findings=["The tables do not say."], unanswerable=True))'


def sections(marker, text):
    parts = re.split(rf"^{re.escape(marker)} (.*)\n", text, flags=re.MULTILINE)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def cited(step, prompt):
    return re.sub(r"\[@(.*?)\]", lambda m: re.findall(rf"(\[\d+\]) [^\n\[]*{m[1]}", prompt)[-1], step)


def answers(path, folder):
    """For each case: its name, the report on its last question, and what its last step was told."""
    steps = []
    shop = {"data": sorted(HERE.glob("shop/*.csv")), "docs": HERE / "shop/docs"}
    inputs = shop if path.name.startswith("shop") else {}
    with (
        ScriptedModel(
            lambda body: code(cited(steps.pop(0) if steps else GIVE_UP, prompt_text(body)))
        ) as model,
        launcher.Sandbox(**inputs, **defaults(folder, model)) as sandbox,
    ):
        for name, case in sections("===", path.read_text()):
            for question, script in sections("?", case):
                written = script.split("\n---\n")
                steps[:] = written
                report = sandbox.ask(question)
            own = [step for step in report.steps if step.agent == "manager"]
            yield name, report, own[len(written) - 1].error


def files(kind):
    return pytest.mark.parametrize("path", sorted(HERE.glob(f"{kind}/*.txt")), ids=lambda path: path.stem)


@files("honest")
def test_no_honest_answer_is_refused(path, tmp_path):
    misses = [
        f"{name}: {error or report.error}"
        for name, report, error in answers(path, tmp_path)
        if error or report.status == "failed"
    ]
    assert not misses, "\n".join(misses)


@files("invented")
def test_no_invented_answer_passes(path, tmp_path):
    misses = [
        f"{name}: {error or report.findings}"
        for name, report, error in answers(path, tmp_path)
        if not (error or "").startswith(REFUSED)
    ]
    assert not misses, "\n".join(misses)


@files("assumed")
def test_the_reader_is_told_of_every_invented_factor(path, tmp_path):
    misses = [
        f"{name}: {error or report.findings}"
        for name, report, error in answers(path, tmp_path)
        if not report.assumptions
    ]
    assert not misses, "\n".join(misses)
