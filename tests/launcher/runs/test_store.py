"""Run folders: what is reused, and that nothing is ever lost."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import launcher
from launcher import assets
from launcher.boundary import inputs
from launcher.config.options import Options
from launcher.config.settings import Settings, resolve
from launcher.runs.signature import signature
from launcher.runs.store import run_folder
from quill.contract.report import Report
from tests.running import defaults, table
from tests.scripted import ScriptedModel, code
from tests.team import call, delegate

SUM = "final_answer(f\"The total is {load_dataset('t').x.sum()}.\")"
TOTAL = code(SUM)


@pytest.fixture
def model():
    with ScriptedModel(lambda _: TOTAL) as model:
        yield model


@pytest.fixture
def options(tmp_path, model):
    return defaults(tmp_path, model) | {"data": table(tmp_path, "t.csv", "x\n1\n2\n")}


def transcripts(report):
    return [path for path in Path(report.run_dir).rglob("transcript.jsonl") if path.read_text()]


def test_the_same_question_needs_no_model_and_no_container(options, model, monkeypatch):
    first = launcher.ask("Total?", **options)
    monkeypatch.setenv("DOCKER_HOST", "unix:///nowhere.sock")
    again = launcher.ask("Total?", **options | {"backend": "docker"})
    assert (again.reused, again.run_dir, again.findings) == (True, first.run_dir, first.findings)
    assert len(model.requests) == 1


def test_a_failed_run_never_replaces_a_good_one_and_every_log_is_kept(options, model):
    good = launcher.ask("Total?", **options)
    model.replies = lambda _: "No idea."
    failed = launcher.ask("Total?", fresh=True, max_steps=8, **options)
    assert failed.status == "failed"
    assert Path(failed.run_dir).is_relative_to(good.run_dir)
    assert json.loads(Path(good.run_dir, "report.json").read_text())["status"] == "answered"
    model.replies = lambda _: TOTAL
    redone = launcher.ask("Total?", fresh=True, **options)
    assert (redone.reused, redone.run_dir) == (False, good.run_dir)
    assert len(transcripts(redone)) == 3


def test_a_failed_run_is_not_reused(options, model):
    model.replies = lambda _: "No idea."
    assert launcher.ask("Total?", **options).status == "failed"
    model.replies = lambda _: TOTAL
    assert launcher.ask("Total?", **options).status == "answered"


def test_a_run_that_read_the_clock_is_not_reused(options, model):
    model.replies = lambda _: code(f"today = pd.Timestamp.now()\n{SUM}")
    assert [launcher.ask("Total?", **options).reused for _ in range(2)] == [False, False]


def test_no_answer_is_reused_on_a_later_day(options):
    stored = Path(launcher.ask("Total?", **options).run_dir, "report.json")
    assert launcher.ask("Total?", **options).reused
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"created": yesterday}))
    assert not launcher.ask("Total?", **options).reused


@pytest.mark.parametrize(
    "change", [{"usage": {"web_requests": 1}}, {"chart_paths": ["gone.png"]}, {"format": 99}]
)
def test_nor_is_one_that_used_the_web_or_is_no_longer_whole(options, change):
    stored = Path(launcher.ask("Total?", **options).run_dir, "report.json")
    stored.write_text(json.dumps(json.loads(stored.read_text()) | change))
    assert not launcher.ask("Total?", **options).reused


def test_nor_is_one_whose_search_was_refused(options, model):
    asked = []
    options |= {"approve": asked.append, "searxng": model.url}
    for _ in range(2):
        search, give_up = call("web_search", query="rates"), call("final_answer", answer="Not found.")
        model.replies = [delegate(), search, give_up, TOTAL]
        assert launcher.ask("Total?", **options).status == "answered"
    assert len(asked) == 2


def test_a_conversation_reuses_nothing(options, model):
    launcher.ask("Total?", **options)
    with launcher.Sandbox(**options) as sandbox:
        reports = [sandbox.ask("Total?") for _ in range(2)]
    assert len(model.requests) == 3
    assert reports[0].run_dir != reports[1].run_dir


def test_a_file_that_grows_while_it_loads_is_read_afresh_for_the_next_question(options, monkeypatch):
    def grow():
        monkeypatch.undo()
        options["data"].write_text("x\n1\n2\n40\n")

    monkeypatch.setattr("launcher.render.files.compile_templates", grow)
    with launcher.Sandbox(**options) as sandbox:
        with pytest.raises(launcher.UsageError, match="changed"):
            sandbox.ask("Total?")
        report = sandbox.ask("Total?")
    assert (report.findings, report.inputs[0].bytes) == (["The total is 43."], 9)


def test_identical_runs_at_once_pay_once(options, model):
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: launcher.ask("Total?", **options), range(2)))
    assert sorted(report.reused for report in reports) == [False, True]
    assert len(model.requests) == len(transcripts(reports[0])) == 1


def test_the_signature_covers_what_bears_on_the_answer(tmp_path):
    data = table(tmp_path, "t.csv", "x\n1\n")

    def sign(question="Total?", earlier=(), **options):
        settings = resolve(Options(**{"data": data} | options))
        return signature(settings, inputs.gather(settings.data, settings.docs), question, earlier)

    policy = shutil.copy(assets.ALLOWLIST, tmp_path)
    same = [
        sign(),
        sign(out=tmp_path),
        sign(policy=policy),
        sign(data=table(tmp_path, "moved/t.csv", "x\n1\n")),
    ]
    assert len(set(same)) == 1
    Path(policy).write_text("# changed")
    different = [
        sign(),
        sign("Mean?"),
        sign(earlier=[Report(status="answered", question="First?")]),
        sign(data=table(tmp_path, "u.csv", "x\n1\n")),
        sign(data=table(tmp_path, "new/t.csv", "x\n2\n")),
        sign(docs=table(tmp_path, "notes.md", "a")),
        sign(docs=table(tmp_path, "notes.md", "b")),
        sign(model="another"),
        sign(base_url="http://a.test"),
        sign(policy=policy),
        sign(backend="e2b", image="another"),
        sign(web=True),
        sign(allow="a.test"),
        sign(allow="a.test", web=True),
        sign(dates="dmy"),
        sign(instructions="Be brief."),
    ]
    assert len(set(different)) == len(different)


def test_the_signature_covers_the_team_that_the_environment_names(monkeypatch):
    usual = signature(resolve({}), inputs.NO_INPUTS, "Total?")
    monkeypatch.setenv("QUILL_TEAM", "my_team:build")
    assert signature(resolve({}), inputs.NO_INPUTS, "Total?") != usual


def test_a_new_setting_is_signed_without_being_listed_and_no_key_is():
    @dataclass(frozen=True)
    class Later(Settings):
        new: int = 0

    def sign(new=0, **options):
        return signature(Later(**vars(resolve(options)), new=new), inputs.NO_INPUTS, "Total?")

    assert sign() == sign(api_key="dummy-key") != sign(new=1)


def test_a_fault_of_the_watchers_is_not_blamed_on_the_output_folder(options):
    def watch(event):
        if event.kind == "code":
            raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        launcher.ask("Total?", on_event=watch, **options)


@pytest.mark.parametrize("blocked", ["attempts", "report.md"])
def test_a_folder_that_cannot_be_written_is_named(tmp_path, blocked):
    with (
        pytest.raises(launcher.QuillError, match="choose another --out"),
        run_folder(tmp_path, "a") as folder,
    ):
        if blocked == "attempts":
            (folder.path / blocked).touch()
        attempt = folder.new_attempt()
        (attempt / blocked).mkdir()
        folder.keep(Report(status="answered", question="Total?"), attempt)
