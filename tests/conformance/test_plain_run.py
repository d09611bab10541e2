"""Plain `docker run` proves its own confinement first, and refuses where it can't."""

import errno
import json

import pytest

from launcher import assets
from tests.running import docker_run, table
from tests.scripted import ScriptedModel

TOKEN = "hf_dummy_token_of_this_test"


@pytest.fixture
def data(tmp_path):
    return table(tmp_path, "data/table.csv", "item,amount\nnail,3\n").parent


@pytest.fixture
def without_landlock(tmp_path):
    """A seccomp profile under which the kernel seems to have none."""
    rule = {"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO", "errnoRet": errno.ENOSYS}
    profile = table(
        tmp_path, "profile.json", json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]})
    )
    return f"--security-opt=seccomp={profile}"


def refusal(image, *flags):
    with ScriptedModel() as model:
        done = docker_run(image, "What is there?", "--base-url", model.url, flags=flags)
    assert (done.returncode, model.requests) == (3, []), done.stderr
    assert "./quill-sandbox --backend docker" in done.stderr
    return done.stderr


def test_a_token_file_among_the_systems_files_is_refused(image, tmp_path):
    mount = f"--volume={table(tmp_path, 'token', TOKEN)}:/usr/token:ro"
    assert "could read /usr/token" in refusal(image, mount, "--env=HF_TOKEN_FILE=/usr/token")


def test_with_no_landlock_init_would_expose_the_token(image, without_landlock):
    assert "could read /proc/1/environ" in refusal(image, without_landlock, "--init")


def test_with_no_landlock_a_file_beside_the_data_would_be_exposed(image, without_landlock, data):
    table(data, ".env", TOKEN)
    assert "could read /data/.env" in refusal(image, without_landlock, f"--volume={data}:/data:ro")


def test_with_no_landlock_any_writable_mount_would_be_exposed(image, without_landlock):
    assert "could write to /my café" in refusal(image, without_landlock, "--tmpfs=/my café")


def test_with_no_landlock_root_could_change_the_launcher(image, without_landlock):
    assert "could write to /opt/quill" in refusal(image, without_landlock, "--user=0")


def test_with_no_landlock_it_still_runs_where_nothing_is_exposed(image, without_landlock, data):
    flags = (without_landlock, f"--volume={data}:/data:ro", f"--env=HF_TOKEN={TOKEN}")
    done = docker_run(image, "audit", flags=flags)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_documented_flags_make_the_caps_hard(image):
    flags = "--memory 512m --memory-swap 512m --cpus 0.5 --pids-limit 100 --cap-drop ALL --read-only"
    flags += " --security-opt no-new-privileges -v /scratch"
    done = docker_run(image, "audit", "--json", flags=flags.split())
    checks = json.loads(done.stdout)["checks"]
    assert [check["name"] for check in checks if check["verdict"] != "pass"] == ["outputs"]
    locked = (assets.ROOT / "image/locks/sandbox.txt").read_text().count("==")
    assert f"{locked} packages; 0 differ" in done.stdout
