"""The supervisor by itself, with small caps and a few lines of Python as the team."""

import json
import subprocess
import sys

import pytest

from launcher.inside.supervisor.config import REFUSED, SupervisorConfig
from tests.running import environment, table

MB = 1 << 20
AS_ON = "import runpy, launcher.inside.supervisor.landlock as l; l.version = lambda: {}; runpy.run_module('launcher.inside.supervisor', run_name='__main__')"  # noqa: E501


@pytest.fixture
def run(tmp_path):
    def run(source, landlock=None, **changes):
        work = tmp_path / "work"
        for name in ("scratch", "outputs"):
            (work / name).mkdir(parents=True)
        team = [sys.executable, "-c", f"import ctypes, os, time\n{source}"]
        config = SupervisorConfig(
            team, f"{work}/scratch", f"{work}/outputs", 100 * MB, 10, 2 * MB, True, remove=str(work)
        )
        command = config._replace(**changes).command_line(sys.executable)
        if landlock is not None:
            command[2:4] = ["-c", AS_ON.format(landlock)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            command, env=environment(), text=True, start_new_session=True, **pipes
        ) as supervisor:
            said = supervisor.stdout.read() + supervisor.stderr.read()
            status = supervisor.wait()
        assert not work.exists()
        return status, said

    return run


@pytest.mark.parametrize(
    "source",
    ["for n in range(3): open(str(n), 'wb').write(bytes(1 << 20))", "for n in range(600): open(str(n), 'w')"],
    ids=["bytes", "empty files"],
)
def test_the_disk_is_watched(run, source):
    assert run(f"{source}\ntime.sleep(20)") == (1, "\nIt went past its limit of 2 MB of disk.\n")


def test_a_work_folder_made_hard_to_remove_is_removed(run):
    source = "for _ in range(1100): os.mkdir('deep', 0o300); os.chdir('deep')"
    assert run(source, disk=100 * MB) == (0, "")


def test_the_inputs_may_be_more_than_a_command_line_holds(run, tmp_path):
    (last := tmp_path / "last.csv").write_text("read")
    paths = [*(f"/{'x' * 200}/{n}" for n in range(20_000)), str(last)]
    (listing := tmp_path / "inputs.json").write_text(json.dumps(paths))
    assert run(f"print(open({str(last)!r}).read())", inputs=str(listing)) == (0, "read\n")


def test_the_team_is_not_run_if_a_secret_is_readable(run, tmp_path):
    key = str(table(tmp_path, "key", "dummy"))
    assert run("print('ran')", readable=(key,), secret=(key,)) == (
        REFUSED,
        f"The model's code could read {key}.\n",
    )


def test_the_first_landlock_does_not_let_data_be_emptied(run, tmp_path):
    data = table(tmp_path, "data.csv", "a")
    _, said = run(f"os.open({str(data)!r}, os.O_RDONLY | os.O_TRUNC)", landlock=1, readable=(str(data),))
    assert "PermissionError" in said and data.read_text() == "a"


@pytest.mark.parametrize(
    "source",
    [
        "os.kill(os.getppid(), 0)",
        "os.killpg(os.getppid(), 0)",
        "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getppid())",
    ],
)
def test_with_no_landlock_the_supervisor_still_takes_no_signal(run, source):
    assert "PermissionError" in run(source, landlock=0)[1]


def test_clone_makes_no_user_namespace(run):
    source = "libc = ctypes.CDLL(None, use_errno=True); stack = ctypes.create_string_buffer(1 << 16)\n"
    source += (
        "print(libc.clone(libc._exit, ctypes.byref(stack, 1 << 15), 0x10000011, None), ctypes.get_errno())"
    )
    assert run(source) == (0, "-1 1\n")
