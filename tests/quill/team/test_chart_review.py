from pathlib import Path

import pytest

from quill.team.chart_review import faults_in
from tests.scripted import code
from tests.sites import respond
from tests.team import DONE, conversation, images_in

FAULT = "units.png: the labels overlap."
CAVEAT = "The chart review found a fault in units.png: the labels overlap."
ANSWER = 'final_answer(f"{units.idxmax()} sells most.")'


def draw(kind="bar"):
    return code(f"""units = load_dataset("sales").groupby("region")["units"].sum()
units.plot.{kind}()
save_chart("units.png")
{ANSWER}""")


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with conversation(
        tmp_path_factory.mktemp("review"), review=True, vision_model="eyes", max_steps=2
    ) as ask:
        yield ask


def about_charts(report):
    assert report.status == "answered", report.error
    assert all(Path(report.run_dir, name).is_file() for name in report.chart_paths)
    return [caveat for caveat in report.caveats if "review" in caveat]


def test_a_sound_chart_costs_one_look_and_an_answer_without_one_costs_none(ask):
    report, model = ask([draw(), "OK."])
    assert about_charts(report) == []
    assert model.requests[1]["model"] == "eyes" and len(images_in(model.requests[1])) == 1
    assert report.usage.by_agent["chart_reviewer"].model_calls == 1
    assert ask([DONE])[0].usage.model_calls == 1


def test_a_faulty_chart_gets_one_redraw_and_no_second_look(ask):
    report, model = ask([draw(), FAULT, draw("barh")])
    assert FAULT in model.last_turn() and len(model.requests) == 3
    assert report.chart_paths == ["units.png"] and about_charts(report) == []


@pytest.mark.parametrize(
    "replies",
    [
        [draw(), FAULT, code(ANSWER)],
        [code("print('first')"), draw(), FAULT],
        [draw(), FAULT, code("units.plot.pie()\nsave_chart('units.png')")],
    ],
    ids=["not redrawn", "no step left", "no answer after the redraw"],
)
def test_a_fault_that_stays_is_a_caveat_and_never_costs_the_answer(ask, replies):
    report, _ = ask(replies)
    assert report.chart_paths == ["units.png"] and about_charts(report) == [CAVEAT]


def test_a_model_that_cannot_see_leaves_a_caveat(ask):
    report, _ = ask([draw(), respond({"error": "no images"}, 400)])
    [caveat] = about_charts(report)
    assert caveat.startswith("The charts were not reviewed")


@pytest.mark.parametrize(
    ("verdict", "faults"),
    [
        ("**OK**", {}),
        ("No issues found.", {}),
        ("a.png: fine\n- **aa.png**: No legend.", {"aa.png": "No legend."}),
        ("The axis is cut.", {"a.png": "The axis is cut.", "aa.png": "The axis is cut."}),
    ],
)
def test_a_verdict_is_read_chart_by_chart(verdict, faults):
    assert faults_in(verdict, ["a.png", "aa.png"]) == faults
