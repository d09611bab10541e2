import json

import pytest

from launcher.evals.judge import read_verdict
from launcher.evals.scores import Gate, Row, score_of, wilson
from launcher.runner.outcome import Outcome
from tests.running import cli, table
from tests.scripted import ScriptedModel, code, prompt_text
from tests.sites import respond

RIGHT = code("final_answer(f\"The total is {load_dataset('t').n.sum()}.\")")
WRONG = code("final_answer(f\"The total is {load_dataset('t').n.max()}.\")")
CASE = {"question": "What is the total?", "data": "t.csv", "expect": {"numbers": [7311]}}


def verdict(word="pass", score=2):
    return json.dumps({"reason": "Why.", "coverage": 2, "grounding": score, "citations": 2, "verdict": word})


def evaluate(folder, model, *more, case=CASE, **variables):
    table(folder, "t.csv", "n\n3300\n4011\n")
    table(folder, "set.jsonl", json.dumps(case))
    return cli(folder, "eval", "set.jsonl", "--base-url", model.url, *more, **variables)


def test_it_passes_on_right_answers_then_asks_again_and_fails_on_wrong_ones(tmp_path):
    with ScriptedModel([RIGHT, verdict(), WRONG]) as model:
        good = evaluate(tmp_path, model, "--json", QUILL_JUDGE_MODEL_ID="strict")
        table(tmp_path, "before.json", good.stdout)
        bad = evaluate(tmp_path, model, "--compare", "before.json")
    score = json.loads(good.stdout)["score"]
    assert (good.returncode, score["task_success_rate"], score["quality"]["grounding"]) == (0, 1, 2)
    assert score["mean_tokens"] > 0 and score["judge_tokens"] > 0
    assert "7311" not in model.prompt(0) and model.requests[1]["model"] == "strict"
    assert list(tmp_path.glob("outputs/quill-*/**/judge-*/audit.jsonl"))
    assert bad.returncode == 1
    assert "1: wrong: expected 7,311" in bad.stdout and "No longer right: 1" in bad.stdout


def test_a_judges_fail_fails_the_gate_and_an_absent_judge_costs_no_second_answer(tmp_path):
    with ScriptedModel([RIGHT, respond({}, 401), verdict("fail")]) as model:
        absent, failed = (evaluate(tmp_path, model, "--judge-model", "strict") for _ in range(2))
    assert (absent.returncode, failed.returncode) == (3, 1)
    assert "Task success: 100.0%" in failed.stdout and "FAIL: 0.0% are both right and passed" in failed.stdout


def test_dabench_answers_are_right_but_fail_the_gate_over_budget(tmp_path):
    table(tmp_path, "tables/t.csv", "n\n3\n4\n")
    case = {
        "id": 0,
        "question": "Mean?",
        "format": "@mean[x]",
        "file_name": "t.csv",
        "answers": [["mean", "3.50"]],
    }
    with ScriptedModel([code("final_answer(f\"@mean[{load_dataset('t').n.mean()}]\")")]) as model:
        done = evaluate(tmp_path, model, "--max-mean-tokens", 10, case=case)
    assert done.returncode == 1 and "@mean[x]" in prompt_text(model.requests[0])
    assert "Task success: 100.0%" in done.stdout and "over the budget of 10" in done.stdout


@pytest.mark.parametrize(
    "more", [("--min-tsr", "70"), ("--min-tsr", "nan"), ("--tag", "absent"), ("--compare", "t.csv")]
)
def test_bad_usage_is_refused_before_anything_is_paid_for(tmp_path, more):
    with ScriptedModel() as model:
        assert evaluate(tmp_path, model, *more).returncode == 2
    assert not model.requests


@pytest.mark.parametrize("text", ["", "pass", "{}", verdict(score=3), verdict(score=0), verdict("maybe")])
def test_an_unreadable_or_contradictory_verdict_is_a_failure(text):
    assert not read_verdict(text).passed
    assert read_verdict(f"```json\n{verdict('Pass')}\n```").passed


def test_a_crash_is_a_miss_and_the_threshold_itself_passes():
    def rows(*results):
        outcome = dict(Outcome(id="1", status="answered"))
        return [Row(**outcome, question="?", tags=[], result=result, reason="") for result in results]

    assert not Gate(0.7).objections(score_of(rows(*["right"] * 7, *["crashed"] * 3)))
    assert Gate(0.7).objections(score_of(rows(*["right"] * 6, *["crashed"] * 4)))
    assert wilson(7, 10) == pytest.approx((0.3968, 0.8922), abs=1e-4)
