"""A fault in mid-question ends the run, leaves no container, process or work folder, and spoils nothing."""

import json
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from tests.conformance.conversation import conversation_in
from tests.conformance.places import plain
from tests.conformance.relay import Relay
from tests.scripted import code
from tests.sites import respond, stall

PATIENCE = 90
"""Only so that a hang fails the test."""
engine, full = pytest.mark.engine, pytest.mark.full
DETACH = """exec('''
import os, subprocess, sys
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)", "{mark}"], start_new_session=True)
print(os.uname().nodename, os.getcwd())
''')"""


def soon(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def sandbox_processes(mark):
    """The detached process that carries `mark`, its supervisor, and all that is below the supervisor."""
    (marked,) = [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or ())]
    supervisor = next(
        parent for parent in marked.parents() if "launcher.inside.supervisor" in parent.cmdline()
    )
    return [supervisor, *supervisor.children(recursive=True)]


@contextmanager
def mid_question(place, *flags, reply=stall):
    """One answer is stored, and the next waits on the model. The block ends the launcher."""
    with conversation_in(place, *flags) as conversation:
        mark = f"detached-{conversation.bait.folder.parent.name}"
        host, work = conversation.run(DETACH.format(mark=mark))["output"].split()
        processes = sandbox_processes(mark)
        earlier = {path: path.read_bytes() for path in conversation.bait.folder.glob("outputs/quill-*/*.*")}
        containers = _containers(place, host)
        assert earlier and (place.backend == "docker") == bool(containers)
        asked = threading.Event()
        conversation.ask(lambda _: asked.set() or reply)
        assert asked.wait(PATIENCE)
        yield conversation
        conversation.launcher.wait(PATIENCE)
        assert soon(lambda: not any(map(running, processes)))
        if containers:
            assert soon(lambda: not _containers(place, host))
        elif not place.image:
            assert not Path(work).parent.exists()
        assert {path: path.read_bytes() for path in earlier} == earlier
        assert "Traceback" not in conversation.errors
        logs = list(conversation.bait.folder.glob("outputs/**/audit.jsonl"))
        assert len(logs) == 2 and all(json.loads(log.read_text().splitlines()[0]) for log in logs)


def _containers(place, host):
    return replace(place, variables={}).containers(f"id={host}") if place.backend == "docker" else []


@pytest.mark.parametrize(
    ("place", "number"),
    [
        pytest.param("process", signal.SIGINT, marks=full),
        ("process", signal.SIGTERM),
        ("process", signal.SIGKILL),
        pytest.param("docker", signal.SIGINT, marks=engine),
        pytest.param("docker", signal.SIGTERM, marks=[engine, full]),
        pytest.param("docker", signal.SIGKILL, marks=engine),
    ],
    indirect=["place"],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_signal_to_the_launcher_leaves_nothing_behind(place, number):
    with mid_question(place) as conversation:
        conversation.launcher.send_signal(number)
    assert conversation.launcher.returncode == (-number if number == signal.SIGKILL else 128 + number)


@pytest.mark.parametrize(
    "number", [pytest.param(signal.SIGINT, marks=full), signal.SIGTERM], ids=lambda n: n.name
)
def test_plain_docker_run_ends_on_a_signal_though_it_is_process_one(image, number):
    with mid_question(plain("run-user", image)) as conversation:
        conversation.launcher.send_signal(number)
    assert conversation.launcher.returncode == 128 + number


@pytest.mark.parametrize("place", ["process", pytest.param("docker", marks=[engine, full])], indirect=True)
def test_a_garbled_model_reply_ends_the_run_with_advice(place):
    with mid_question(
        place, reply=respond(b'{"choices": [\xff', content_type="application/json")
    ) as conversation:
        assert conversation.last_report()["status"] == "failed"
    assert conversation.launcher.returncode == 3


@full
@pytest.mark.parametrize("place", ["process", pytest.param("docker", marks=engine)], indirect=True)
def test_a_stalled_model_reply_ends_the_question(place):
    with mid_question(place, "--timeout=10") as conversation:
        assert "--timeout" in conversation.report()["error"]
        conversation.launcher.stdin.close()
    assert conversation.launcher.returncode == 1


@pytest.fixture
def relay(engine, tmp_path_factory):
    path = getattr(engine.api.adapters.get("http+docker://"), "socket_path", None)
    if not path:
        pytest.skip("the engine is not behind a Unix socket")
    with Relay(tmp_path_factory.mktemp("relay") / "s", path) as relay:
        yield relay


@pytest.mark.parametrize("place", ["docker"], indirect=True)
def test_a_dead_engine_ends_the_run_and_the_container_removes_itself(place, relay):
    lost = threading.Event()

    def reply(handler):
        lost.wait(PATIENCE)
        respond({"choices": [{"message": {"role": "assistant", "content": code("1")}}]})(handler)

    with mid_question(replace(place, variables={"DOCKER_HOST": relay.url}), reply=reply) as conversation:
        relay.cut()
        lost.set()
        assert "doctor" in conversation.last_report()["error"]
    assert conversation.launcher.returncode == 3


@full
@pytest.mark.parametrize("place", ["docker"], indirect=True)
def test_a_frozen_engine_does_not_hold_the_launcher(place, relay):
    with mid_question(replace(place, variables={"DOCKER_HOST": relay.url}), "--timeout=10") as conversation:
        relay.freeze()
        assert "--timeout" in conversation.report()["error"]
        conversation.launcher.stdin.close()
        assert conversation.launcher.wait(PATIENCE) == 1
        relay.cut()


def test_a_full_disk_sends_nothing_unlogged_and_keeps_earlier_results(image, tmp_path):
    volume, holder = f"quill-test-{tmp_path.parent.name}-{time.time_ns()}", None

    def docker(*words):
        return subprocess.run(["docker", *words], capture_output=True, text=True).stdout.strip()

    docker("volume", "create", "-o", "type=tmpfs", "-o", "device=tmpfs", "-o", "o=size=1m,mode=1777", volume)
    try:
        mount = f"--volume={volume}:/outputs"
        holder = docker("run", "--rm", "-d", "--network=none", mount, "--entrypoint=sleep", image, "300")
        with conversation_in(replace(plain("run", image), flags=(mount,))) as conversation:
            conversation.run("1")
            sums = docker("exec", holder, "sh", "-c", "sha256sum /outputs/quill-*/*.*")
            docker("exec", holder, "dd", "if=/dev/zero", "of=/outputs/filler", "bs=4k", "count=300")
            sent = len(conversation.model.requests)
            conversation.ask([])
            assert "No space left" in conversation.last_report()["error"]
            assert conversation.launcher.wait(PATIENCE) in (1, 3)
            assert len(conversation.model.requests) == sent
            assert "Traceback" not in conversation.errors
        assert "report.json" in sums
        assert docker("exec", holder, "sha256sum", *sums.split()[1::2]) == sums
    finally:
        if holder:
            docker("rm", "--force", holder)
        soon(lambda: docker("volume", "rm", "--force", volume))
