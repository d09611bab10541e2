"""How the manager treats a model that goes wrong, through the real sandbox."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

import launcher
from tests.running import ask, cli, defaults, table
from tests.scripted import ScriptedModel, code
from tests.sites import respond

TOTAL = code("final_answer(f\"The total is {load_dataset('t').x.sum()}.\")")


@pytest.fixture
def data(tmp_path):
    return table(tmp_path, "t.csv", "name,x\na,1\nb,2\n")


def test_a_simple_question_takes_one_call_with_the_profile_in_it(tmp_path, data):
    report, model = ask(tmp_path, [TOTAL], data=data, planning_interval=None)
    assert (report.status, report.findings) == ("answered", ["The total is 3."])
    assert report.usage.model_calls == len(model.requests) == 1
    assert '"x" integer: 1 to 2' in model.prompt()


def test_running_out_of_steps_fails_and_pays_for_no_further_call(tmp_path, data):
    with ScriptedModel([code("print(1)"), code("print(2)"), "The total is 99."]) as model:
        done = cli(tmp_path, "Total?", "--data", data, "--base-url", model.url, "--max-steps", 2, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["findings"]) == (1, "failed", [])
    assert "--max-steps" in report["error"]
    assert len(model.requests) == 2


def test_a_reply_with_no_code_is_not_an_answer(tmp_path, data):
    report, model = ask(tmp_path, ["I will begin.", TOTAL], data=data)
    assert "no code" in model.last_turn()
    assert report.findings == ["The total is 3."]


def test_a_reply_that_was_cut_off_is_not_run(tmp_path, data):
    message = {"role": "assistant", "content": "```python\nprint('half of a filter')"}
    body = {"choices": [{"finish_reason": "length", "message": message}]}
    report, model = ask(tmp_path, [respond(body), TOTAL], data=data)
    assert "cut off" in model.last_turn()
    assert not report.steps[0].code


def test_a_repeated_step_is_told_once_and_then_stopped(tmp_path, data):
    report, model = ask(tmp_path, [code("print(1)")] * 8, data=data)
    assert "already ran" in model.last_turn()
    assert len(model.requests) == 3
    assert report.status == "failed"
    assert "repeating" in report.error


def test_the_same_line_may_run_again_once_something_has_changed(tmp_path, data):
    show = code("print(df.x.sum())")
    steps = [show, code("df = load_dataset('t')"), show, TOTAL]
    _, model = ask(tmp_path, steps, data=data)
    assert model.last_turn() == "Output:\n3"


def test_planning_starts_only_after_three_steps(tmp_path, data):
    steps = [code(f"print({n})") for n in range(3)]
    report, model = ask(tmp_path, [*steps, "Sum x.", TOTAL], data=data, planning_interval=None)
    assert ["plan the rest" in model.last_turn(n) for n in range(5)] == [False, False, False, True, False]
    assert "Sum x." in model.prompt()
    assert report.status == "answered"


def test_a_plan_that_goes_on_to_code_costs_no_second_call(tmp_path, data):
    report, model = ask(tmp_path, [f"Sum x.\n{TOTAL}"], data=data, planning_interval=2)
    assert "plan the rest" in model.last_turn()
    assert (report.status, len(model.requests)) == ("answered", 1)


def test_each_request_is_the_one_before_plus_the_reply_and_its_outcome(tmp_path, data):
    replies = ["No code.", code("1 / 0"), code("print(1)"), "A plan.", code("print(2)"), TOTAL]
    _, model = ask(tmp_path, replies, data=data, planning_interval=None)
    assert len(model.requests) == len(replies)
    for before, after in pairwise(request["messages"] for request in model.requests):
        assert after[:-2] == before
        assert [message["role"] for message in after[-2:]] == ["assistant", "user"]


def test_structured_replies(tmp_path, data):
    reply = json.dumps({"thought": "Sum it.", "code": "final_answer(load_dataset('t').x.sum())"})
    report, model = ask(tmp_path, [reply], data=data, structured=True)
    assert model.requests[0]["response_format"]["type"] == "json_schema"
    assert report.findings == ["3"]


def test_the_time_limit_ends_a_running_step(tmp_path, data):
    report, _ = ask(tmp_path, [code("while True: pass")], data=data, timeout=1)
    assert report.status == "failed"
    assert "--timeout" in report.error


def test_the_prompt_stays_bounded_over_thirty_questions(tmp_path, data):
    look = code("df = load_dataset('t')\nprint('noise ' * 400)")
    with (
        ScriptedModel([look, TOTAL] * 30) as model,
        launcher.Sandbox(data, **defaults(tmp_path, model)) as sandbox,
    ):
        reports = [sandbox.ask("And the total?") for _ in range(30)]
    first_calls = [model.prompt(n) for n in range(0, 60, 2)]
    assert len(first_calls[-1]) == len(first_calls[15]) < len(first_calls[0]) + 2000
    assert "noise noise" not in first_calls[-1]
    assert model.requests[-1]["messages"][0] == model.requests[0]["messages"][0]
    assert len({Path(report.run_dir) for report in reports if report.status == "answered"}) == 30
