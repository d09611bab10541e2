import subprocess
import sys
from pathlib import Path

from launcher import assets
from launcher.evals.cases import GOLDEN, load_cases
from launcher.evals.grading import grade

FOLDER = GOLDEN[0].parent
CASES = load_cases(GOLDEN)


def test_the_set_is_what_its_generator_writes_with_the_standard_library_alone(tmp_path):
    subprocess.run([sys.executable, "-BSE", FOLDER / "source/generate.py", tmp_path], check=True)
    shipped = {file.name for file in FOLDER.iterdir() if file.is_file()}
    assert {file.name for file in tmp_path.iterdir()} == shipped
    assert [name for name in shipped if (tmp_path / name).read_bytes() != (FOLDER / name).read_bytes()] == []


def test_it_has_every_kind_and_the_held_out_part_runs_only_by_name():
    kinds = {
        "lookup",
        "trend",
        "join",
        "statistics",
        "messy",
        "workbook",
        "definition",
        "chart",
        "unanswerable",
    }
    default = {tag for case in load_cases() for tag in case.tags}
    assert kinds <= default and "holdout" not in default
    assert len(load_cases(tags=["dev"])) == len(load_cases(tags=["holdout"])) >= 30
    assert all(Path(path).exists() for case in CASES for path in (*case.data, *case.docs))


def test_each_question_is_passed_by_its_answer_and_not_by_repeating_it():
    def result(case, text):
        return grade(case, [text], charts=case.expect.charts).result

    for case in CASES:
        expect = case.expect
        answer = (
            " and ".join([*expect.label[:1], *map(str, expect.numbers + expect.shares)]) or "I can't say."
        )
        outcomes = result(case, answer), result(case, case.question)
        assert outcomes == ("right", "wrong"), case.id


def test_no_prompt_holds_a_golden_question():
    prompts = "".join(path.read_text() for path in (assets.PACKAGES / "quill").rglob("*.j2"))
    assert prompts and [case.id for case in CASES if case.question in prompts] == []
