"""A conversation carries on after its sandbox, or the whole launcher, has gone."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import launcher
from launcher.runs.history import conversations
from launcher.runs.notes import add_note
from tests.running import BACKENDS, ROOT, cli, command, defaults, environment, table
from tests.scripted import ScriptedModel, code

SHOP = "region,revenue\nUS,1200.5\nUK,800.25\nUS,410\nDE,95.5\n"
FIRST = code("""
df = load_dataset("shop")
spare = df.revenue.min()
final_answer(f"The total is {df.revenue.sum():,.2f}.")
""")
SECOND = code('final_answer(f"There are {len(df)} rows.")')
THIRD = code('final_answer(f"The least is {spare}.")')


@pytest.fixture
def shop(tmp_path):
    return table(tmp_path, "shop.csv", SHOP)


def talk(folder, replies, questions, data=(), **options):
    with ScriptedModel(replies) as model, launcher.Sandbox(data, **defaults(folder, model) | options) as chat:
        return [chat.ask(question) for question in questions], model


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_killed_chat_resumes_with_its_variables_and_no_model_call(tmp_path, shop, backend):
    with ScriptedModel([FIRST, SECOND, THIRD]) as model:
        options = ["--base-url", model.url, "--backend", backend, "--json"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        arguments = command("chat", "--data", shop, *options)
        with subprocess.Popen(arguments, cwd=tmp_path, env=environment(), **pipes) as chat:
            print("Total?\nRows?", file=chat.stdin, flush=True)
            assert [json.loads(chat.stdout.readline())["status"] for _ in range(2)] == ["answered"] * 2
            chat.kill()
        done = cli(tmp_path, "chat", *options, "--resume", stdin="Least?\n")
    report = json.loads(done.stdout)
    assert (report["findings"], report["earlier_questions"]) == (["The least is 95.5."], ["Total?", "Rows?"])
    assert [step["number"] for step in report["steps"]] == [3]
    assert len(model.requests) == 3
    assert "Answered: The total is 2,506.25." in model.prompt()
    assert "has changed" not in model.prompt() + done.stderr
    assert launcher.replay(report["run_dir"], out=tmp_path / "again", backend="process").replay == "confirmed"


def test_changed_data_is_told_to_the_person_and_the_model(tmp_path, shop):
    talk(tmp_path, [FIRST], ["Total?"], shop)
    shop.write_text(SHOP + "FR,7\n")
    with pytest.raises(launcher.UsageError, match=r"shop\.csv has changed.*--data"):
        talk(tmp_path, [], [], resume=True)
    events = []
    (report,), model = talk(tmp_path, [THIRD], ["Least?"], shop, resume=True, on_event=events.append)
    assert report.findings == ["The least is 7.0."]
    assert "data has changed" in model.prompt()
    assert "data has changed" in report.caveats[-1]
    assert any(event.kind == "notice" and "data has changed" in event.text for event in events)


def test_a_file_added_to_the_folder_is_a_change(tmp_path):
    talk(tmp_path, [FIRST], ["Total?"], table(tmp_path, "data/shop.csv", SHOP).parent)
    table(tmp_path, "data/staff.csv", "name,age\nAl,3\n")
    with pytest.raises(launcher.UsageError, match=r"staff\.csv has changed.*--data \S+/data$"):
        talk(tmp_path, [], [], resume=True)


def test_a_file_with_a_new_name_stands_in_for_the_old_one_from_then_on(tmp_path, shop):
    talk(tmp_path, [FIRST, SECOND], ["Total?", "Rows?"], shop)
    for data in (shop.rename(tmp_path / "shop (1).csv"), ()):
        events = []
        (report,), _ = talk(tmp_path, [THIRD], ["Least?"], data, resume=True, on_event=events.append)
        assert (report.findings, report.caveats) == (["The least is 95.5."], [])
        assert [event.text for event in events if event.kind == "notice"] == []


def test_a_moved_project_goes_on_in_its_own_folder_with_its_notes_which_are_not_data(tmp_path, monkeypatch):
    project = table(tmp_path, "old/shop.csv", SHOP).parent
    add_note(project / "outputs", "Revenue is gross.")
    talk(project, [FIRST], ["Total?"], project)
    add_note(project / "outputs", "Amounts are in euros.")
    (run,) = project.rename(tmp_path / "new").glob("outputs/quill-*")
    monkeypatch.chdir(tmp_path)
    (report,), model = talk(tmp_path, [THIRD], ["Least?"], resume=run, out=None)
    assert (report.findings, report.caveats) == (["The least is 95.5."], [])
    assert (Path(report.run_dir).parent, model.prompt().count("in euros")) == (run.parent, 1)
    assert launcher.replay(run, backend="process").replay == "confirmed"


def test_a_run_that_was_sent_does_not_take_up_the_notes_that_lie_beside_it(tmp_path, monkeypatch):
    downloads = shutil.copytree(ROOT / "tests/stored/0.1.0", tmp_path / "downloads")
    table(downloads, "notes.md", "My diary")
    monkeypatch.chdir(downloads)
    with pytest.raises(launcher.UsageError, match="has not used"):
        launcher.Sandbox(resume=next(downloads.glob("quill-*")))


def test_variables_that_come_back_with_other_values_are_told_of(tmp_path, shop):
    draw = code("""
df = load_dataset("shop")
spare = np.mean([df.revenue.sample(3, replace=True).std() for _ in range(200)])
final_answer(f"A draw gives {spare:.6f}.")
""")
    talk(tmp_path, [draw], ["Draw?"], shop)
    events = []
    _, model = talk(tmp_path, [SECOND], ["Rows?"], resume=True, on_event=events.append)
    assert any(event.kind == "notice" and "other figures" in event.text for event in events)
    assert "other figures" in model.prompt()


def test_a_frame_must_be_passed_again(tmp_path):
    talk(tmp_path, [FIRST], ["Total?"], {"shop": pd.DataFrame({"revenue": [1.5, 2]})})
    with pytest.raises(launcher.UsageError, match="no copy is kept"):
        talk(tmp_path, [], [], resume=True)


def test_a_step_that_failed_half_way_is_restored_and_one_that_was_killed_is_not(tmp_path, shop):
    replies = [
        code("while True: pass"),
        code('df = load_dataset("shop")\ndf = df[df.revenue > 500]\n1 / 0'),
        code("spare = df.revenue.min()"),
        code("""final_answer(f"There are {len(load_dataset('shop'))} rows.")"""),
    ]
    talk(tmp_path, replies, ["Rows?"], shop, step_timeout=1)
    events = []
    (report,), _ = talk(tmp_path, [THIRD], ["Least?"], resume=True, on_event=events.append)
    assert report.findings == ["The least is 800.25."]
    assert not any("while True" in event.text or event.kind == "notice" for event in events)


def test_two_conversations_that_began_alike_keep_their_own_turns(tmp_path, shop):
    (_, older), _ = talk(tmp_path, [FIRST, SECOND], ["Total?", "Rows?"], shop)
    talk(tmp_path, [FIRST.replace(".min()", ".max()")], ["Total?"], shop)
    (report,), _ = talk(tmp_path, [THIRD], ["Least?"], resume=older.run_dir)
    assert report.findings == ["The least is 95.5."]
    listed = [[turn.question for turn in turns] for turns in conversations(tmp_path / "outputs")]
    assert listed == [["Total?", "Rows?", "Least?"], ["Total?"]]

    found = json.loads(cli(tmp_path, "runs", "LEAST", "95.5", "--json").stdout)
    assert [run["run_dir"] for run in found] == [report.run_dir]
    assert cli(tmp_path, "runs").stdout.count("The total is 2,506.25.") == 2


def test_a_turn_whose_folder_is_gone_is_named_and_the_code_that_was_needed_still_runs(tmp_path, shop):
    (first, _), _ = talk(tmp_path, [FIRST, SECOND], ["Total?", "Rows?"], shop)
    shutil.rmtree(first.run_dir)
    events = []
    (report,), _ = talk(tmp_path, [SECOND], ["Again?"], resume=True, on_event=events.append)
    assert report.findings == ["There are 4 rows."]
    assert any("1 of the earlier answers could not be found" in event.text for event in events)


def test_a_run_of_the_first_release_resumes(tmp_path):
    stored = ROOT / "tests/stored/0.1.0"
    least = code('final_answer(f"The least is {totals.min()}.")')
    (report,), _ = talk(
        tmp_path, [least], ["Least?"], stored / "shop.csv", resume=next(stored.glob("quill-*"))
    )
    assert report.findings == ["The least is 95.5."]
    assert len(report.earlier_questions) == 1


def test_with_nothing_to_resume_it_says_so(tmp_path):
    done = cli(tmp_path, "chat", "--resume")
    assert (done.returncode, "no conversation to resume" in done.stderr) == (2, True)
