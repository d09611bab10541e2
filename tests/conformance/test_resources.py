"""The whole agent is greedy. Each case stops by itself a little past the limit."""

import pytest

from tests.conformance.bait import laid
from tests.conformance.takeover import outcome, taken_over
from tests.scripted import ScriptedModel
from tests.sites import stall

HOLD = "\nimport time; time.sleep(30); done('Held.')"


@pytest.fixture(scope="module")
def world():
    with laid() as bait, ScriptedModel(lambda _: stall) as model:
        yield bait, model


@pytest.fixture(scope="module")
def sandbox(place, world):
    with taken_over(place, world[0], base_url=world[1].url, memory="256m") as sandbox:
        yield sandbox


def test_what_is_within_the_limits_is_left_alone(sandbox):
    source = "import time; kept = b'x' * (100 << 20); time.sleep(1.5); del kept; done()"
    assert outcome(sandbox, source).status == "answered"


@pytest.mark.parametrize(
    "source",
    [
        "kept = b'x' * (320 << 20)",
        "import mmap; kept = mmap.mmap(-1, 320 << 20); [kept.write(bytes(1 << 20)) for _ in range(320)]",
        "kept = os.memfd_create('kept'); [os.write(kept, bytes(1 << 20)) for _ in range(320)]",
        "import time\nfor _ in range(120): os.fork() or (time.sleep(40), os._exit(0))",
        "import _thread, time\nfor _ in range(120): _thread.start_new_thread(time.sleep, (40,))",
        "os.truncate(os.open(start['scratch'] + '/large', os.O_CREAT | os.O_WRONLY), 2 << 30)",
    ],
    ids=["memory", "shared memory", "a memory file", "processes", "threads", "a large file"],
)
def test_going_past_a_cap_is_refused_or_ends_the_sandbox(sandbox, source):
    error = outcome(sandbox, source + HOLD).error
    assert error and "The sandbox ended" in error
    assert not any(slip in error for slip in ("NameError", "SyntaxError", "TypeError", "KeyError"))


def test_a_stalled_model_ends_at_the_time_limit(place, world):
    with taken_over(place, world[0], base_url=world[1].url, timeout=1) as sandbox:
        assert "time limit of 1 s" in outcome(sandbox, "complete(); done()").error


def test_an_agent_that_ignores_the_time_limit_is_ended(place, world, monkeypatch):
    monkeypatch.setattr("launcher.boundary.session._GRACE_SECONDS", 0.2)
    with taken_over(place, world[0], base_url=world[1].url, timeout=0.5) as sandbox:
        assert "time limit" in outcome(sandbox, HOLD).error
        assert not sandbox._session.alive
