import gc
import json
import re
import signal
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from launcher import Sandbox
from launcher.runner.jobs import Job, read_jobs
from launcher.runner.journal import open_journal
from launcher.runner.pool import Runner, RunnerConfig
from tests.running import cli, command, defaults, environment, table
from tests.scripted import ScriptedModel, code, prompt_text
from tests.sites import respond, stall


def number(body):
    return int(re.search(r"sum times (\d+)", prompt_text(body))[1])


def answer(body, before=""):
    return code(f"{before}\nfinal_answer(f\"It is {{load_dataset('t').n.sum() * {number(body)}}}.\")")


def status(http_status):
    return respond({"error": {"message": "no"}}, http_status)


def asked(model):
    return Counter(map(number, model.requests))


def batch_file(folder, count):
    table(folder, "set/t.csv", "n\n3\n4\n")
    lines = (json.dumps({"question": f"The sum times {n}?", "data": "t.csv"}) for n in range(1, count + 1))
    return table(folder, "set/questions.jsonl", "\n".join(lines))


def arguments(model, *more):
    return "batch", "set/questions.jsonl", "--base-url", model.url, "--json", "--jobs", 1, *more


def statuses(done):
    return [result["status"] for result in json.loads(done.stdout)["results"]]


@contextmanager
def running(folder, *words):
    with subprocess.Popen(
        command(*words), cwd=folder, env=environment(), stdout=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def run_here(folder, model, count, jobs=1, **watchers):
    with open_journal(folder / "outputs", "batch", None, restart=False) as journal:
        runner = Runner(RunnerConfig(jobs, options=defaults(folder, model)), journal, **watchers)
        return runner.run(read_jobs(batch_file(folder, count), Job.model_validate))


def containers(engine, folder):
    listed = engine.api.containers(all=True, filters={"label": "dev.quill.sandbox"})
    return [c["Id"] for c in listed if any(str(folder) in m.get("Source", "") for m in c["Mounts"])]


def test_one_failure_does_not_stop_the_rest_and_only_it_is_tried_again(tmp_path):
    file = batch_file(tmp_path, 2)
    file.write_text(file.read_text() + '\n{"id": "lost|", "question": "Why?", "data": "absent.csv"}')
    with ScriptedModel(lambda body: status(404) if number(body) == 1 else answer(body)) as model:
        first = cli(tmp_path, *arguments(model, "--jobs", 2, "--fresh"))
        model.replies = answer
        second = cli(tmp_path, *arguments(model, "--fresh"))
    assert (first.returncode, statuses(first)) == (1, ["crashed", "answered", "crashed"])
    assert statuses(second) == ["answered", "answered", "crashed"]
    assert asked(model) == {1: 2, 2: 1}
    (summary,) = tmp_path.glob("outputs/batch-*/summary.md")
    links = re.findall(r"\]\((.*?)\)", summary.read_text())
    assert len(links) == 2 and all((summary.parent / link).is_file() for link in links)
    assert "It is 14." in summary.read_text() and r"| lost\| |" in summary.read_text()


def test_after_kill_9_it_pays_for_no_finished_question_even_one_the_store_would_not_reuse(tmp_path):
    batch_file(tmp_path, 2)
    reached = threading.Event()

    def reply(body):
        if number(body) == 2:
            reached.set()
            return stall
        return answer(body, "import datetime\ndatetime.date.today()")

    with ScriptedModel(reply) as model:
        with running(tmp_path, *arguments(model)):
            assert reached.wait(200)
            assert "already running" in cli(tmp_path, *arguments(model)).stderr
        (stored,) = tmp_path.glob("outputs/quill-*/report.json")
        assert json.loads(stored.read_text())["read_clock"]
        # As if the kill had come while the finished question was being noted.
        (journal,) = tmp_path.glob("outputs/batch-*/journal.jsonl")
        journal.write_text(journal.read_text().partition('"findings"')[0])
        model.replies = answer
        done = cli(tmp_path, *arguments(model))
    assert (done.returncode, statuses(done), asked(model)) == (0, ["answered"] * 2, {1: 1, 2: 2})
    assert not journal.exists()


def test_a_bad_token_ends_the_batch_early(tmp_path):
    batch_file(tmp_path, 30)
    with ScriptedModel(lambda _: status(401)) as model:
        done = cli(tmp_path, *arguments(model))
    assert (done.returncode, Counter(statuses(done))) == (3, {"crashed": 3, "skipped": 27})
    assert "QUILL_API_KEY" in done.stderr


def test_no_model_call_starts_once_the_budget_is_spent_in_this_sitting_or_the_next(tmp_path):
    batch_file(tmp_path, 3)
    with ScriptedModel(lambda _: code("print(1)")) as model:
        runs = [cli(tmp_path, *arguments(model, "--budget", 10)) for _ in range(2)]
    assert len(model.requests) == 1
    for done in runs:
        assert (done.returncode, statuses(done)) == (1, ["skipped"] * 3)
        assert "Raise --budget" in done.stderr


def test_when_one_job_is_told_to_slow_down_the_other_waits_too(tmp_path):
    both, backing_off = threading.Barrier(2, timeout=200), threading.Event()
    arrivals = {1: [], 2: []}

    def reply(body):
        arrivals[number(body)].append(time.monotonic())
        if len(arrivals[number(body)]) > 1:
            return answer(body)
        both.wait()
        if number(body) == 1:
            return respond({}, 429, headers={"Retry-After": "4"})
        backing_off.wait(200)
        return code("print(load_dataset('t').shape)")

    with ScriptedModel(reply) as model:
        outcomes = run_here(
            tmp_path, model, 2, jobs=2, on_event=lambda e: "rate limited" in e.text and backing_off.set()
        )
    assert [outcome.status for outcome in outcomes] == ["answered"] * 2
    # A slow machine can only make the wait longer.
    assert arrivals[2][1] >= max(arrivals[1][0], arrivals[2][0]) + 4


def test_a_finished_questions_sandbox_is_freed_without_the_garbage_collector(tmp_path):
    def sandboxes():
        return sum(type(thing) is Sandbox for thing in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = sandboxes()
        with ScriptedModel(answer) as model:
            assert run_here(tmp_path, model, 1)[0].status == "answered"
        assert sandboxes() == before
    finally:
        gc.enable()


def test_a_table_that_changes_between_questions_is_hashed_again(tmp_path):
    def change(*_):
        table(tmp_path, "set/t.csv", "n\n5\n6\n")

    with ScriptedModel(answer) as model:
        outcomes = run_here(tmp_path, model, 2, on_outcome=change)
    assert [outcome.findings for outcome in outcomes] == [["It is 7."], ["It is 22."]]
    reports = [json.loads(Path(outcome.run_dir, "report.json").read_text()) for outcome in outcomes]
    assert reports[0]["inputs"][0]["sha256"] != reports[1]["inputs"][0]["sha256"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"question": "A?"}\n[1]', "line 2 is not a JSON object"),
        ('{"question": "A?", "date": "t.csv"}', "line 1: date"),
        ('{"id": 1, "question": "A?"}\n{"id": "1", "question": "B?"}', "2 questions have the id"),
        ("\n", "holds no questions"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_paid_for(tmp_path, text, complaint):
    table(tmp_path, "set/questions.jsonl", text)
    with ScriptedModel() as model:
        done = cli(tmp_path, *arguments(model))
    assert (done.returncode, model.requests) == (2, [])
    assert complaint in done.stderr


def test_ctrl_c_leaves_no_container(tmp_path, engine, image):
    batch_file(tmp_path, 4)
    arrived = threading.Semaphore(0)
    with (
        ScriptedModel(lambda _: arrived.release() or stall) as model,
        running(tmp_path, *arguments(model, "--jobs", 2, "--backend", "docker")) as process,
    ):
        assert arrived.acquire(timeout=200) and arrived.acquire(timeout=200)
        assert len(containers(engine, tmp_path)) == 2
        process.send_signal(signal.SIGINT)
        assert process.wait(100) == 130
    assert (containers(engine, tmp_path), len(model.requests)) == ([], 2)


@pytest.mark.full
def test_200_questions_at_8_jobs_lose_nothing_and_leave_nothing(tmp_path, engine, image):
    batch_file(tmp_path, 200)
    megabytes = []

    def reply(body):
        megabytes.append(psutil.Process(process.pid).memory_info().rss >> 20)
        return answer(body)

    with (
        ScriptedModel(reply) as model,
        running(tmp_path, *arguments(model, "--jobs", 8, "--backend", "docker", "--quiet")) as process,
    ):
        assert process.wait() == 0
    (summary,) = tmp_path.glob("outputs/batch-*/summary.json")
    results = json.loads(summary.read_text())["results"]
    assert [result["findings"] for result in results] == [[f"It is {7 * n}."] for n in range(1, 201)]
    assert all(Path(result["run_dir"], "report.html").is_file() for result in results)
    assert asked(model) == dict.fromkeys(range(1, 201), 1)
    assert containers(engine, tmp_path) == []
    print("The launcher's MB at every 20th question:", megabytes[19::20])
    assert max(megabytes[150:]) < 1.25 * max(megabytes[:50])
