"""The default caps and concurrency follow the engine's size."""

import json

import pytest

from launcher.image import capacity
from launcher.image.capacity import Capacity
from quill.contract.limits import MB, Limits
from tests.running import ask, docker_run
from tests.scripted import ScriptedModel, code

CAPS = code("""
from io import open
def read(*names):
    for name in names:
        try: return open(f"/sys/fs/cgroup/{name}").read().split()[0]
        except OSError: pass
print(read("memory.max", "memory/memory.limit_in_bytes"), read("cpu.max", "cpu/cpu.cfs_quota_us"))
""")
ROWS = code("final_answer(len(load_dataset('sales')))")


def test_only_default_caps_are_lowered():
    small = Capacity(memory=700 * MB, cpus=1)
    assert (small.fit(Limits()).memory, small.fit(Limits()).cpus) == (700 * MB, 1)
    assert small.fit(Limits(memory=2048 * MB)).memory == 2048 * MB
    assert Capacity(memory=64_000 * MB, cpus=32).fit(Limits()).model_dump() == Limits().model_dump()


@pytest.mark.parametrize(("gigabytes", "cpus", "fit"), [(1, 1, 1), (6, 8, 3), (24, 2, 4), (512, 64, 8)])
def test_concurrency_follows_memory_and_cpus(monkeypatch, gigabytes, cpus, fit):
    monkeypatch.setattr(capacity, "of_this_machine", lambda: Capacity(gigabytes * 1024 * MB, cpus))
    assert capacity.sandboxes_that_fit("process", Limits()) == fit


@pytest.mark.engine
def test_a_small_engine_s_caps_bind_and_are_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(capacity, "of_engine", lambda _: Capacity(512 * MB, 0.5))
    report, _ = ask(tmp_path, [CAPS, ROWS], backend="docker")
    assert report.steps[0].output == f"{512 * MB} 50000"
    assert (report.status, report.limits.memory, report.limits.cpus) == ("answered", 512 * MB, 0.5)


def test_plain_docker_run_fits_the_container_s_caps(image):
    with ScriptedModel([ROWS]) as model:
        done = docker_run(
            image, "Rows?", "--json", "--base-url", model.url, flags=["--memory=512m", "--cpus=1"]
        )
    limits = json.loads(done.stdout)["limits"]
    assert (limits["memory"], limits["cpus"]) == (512 * MB, 1)
