"""testinfra, in the container that the launcher really starts."""

import re

import pytest
import testinfra

from launcher import Sandbox
from tests.image.packages import installed, locked
from tests.running import table


@pytest.fixture(scope="module")
def container(engine, image, tmp_path_factory):
    """One table is mounted, and one that only its owner may read is copied in."""
    folder = tmp_path_factory.mktemp("running")
    shared = table(folder, "shared.csv", "a,b\n1,2\n")
    table(folder, "private.csv", "a,b\n3,4\n").chmod(0o600)
    with Sandbox(folder, backend="docker", image=image, memory="512m", cpus=0.5) as sandbox:
        assert {"private", "shared"} <= {table.name for table in sandbox.profile().tables}
        (ours,) = engine.api.containers(filters={"volume": str(shared.resolve())})
        yield ours["Id"]


@pytest.fixture(scope="module")
def inside(container):
    return testinfra.get_host(f"docker://{container}")


@pytest.fixture(scope="module")
def statuses(inside):
    """Of the supervisor, the agent and the kernel."""
    text = inside.check_output("grep -l '^Name:.python' /proc/[0-9]*/status | xargs cat")
    found = [dict(re.findall(r"(\w+):\s*(.*)", "Name:" + part)) for part in text.split("Name:")[1:]]
    assert len(found) == 3
    return found


def test_every_process_is_nobody(inside, statuses):
    assert inside.user().name == "nobody"
    assert {number for status in statuses for number in (status["Uid"] + " " + status["Gid"]).split()} == {
        "65534"
    }


@pytest.mark.parametrize("name", ["CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb"])
def test_every_capability_set_is_empty(statuses, name):
    assert {int(status[name], 16) for status in statuses} == {0}


def test_no_process_can_gain_privileges(statuses):
    assert {status["NoNewPrivs"] for status in statuses} == {"1"}


@pytest.mark.parametrize("path", ["/", "/data/shared.csv"])
def test_the_root_and_mounted_data_are_read_only(inside, path):
    assert "ro" in inside.mount_point(path).options


def test_the_golden_sets_answers_are_not_in_the_image(inside):
    assert "sales.csv" in inside.file("/opt/quill/data").listdir()
    assert not inside.file("/opt/quill/data/golden").exists


def test_no_data_can_be_changed_whether_mounted_or_copied(inside):
    assert inside.file("/data/private.csv").content_string == "a,b\n3,4\n"
    for change in ("echo >> private.csv", "echo >> shared.csv", "rm -f private.csv", "touch new"):
        assert re.search("Permission denied|Read-only", inside.run(f"cd /data && {change}").stderr)


def test_loopback_is_the_only_interface_that_is_up(inside):
    names = inside.file("/sys/class/net").listdir()
    assert [
        name for name in names if int(inside.check_output(f"cat /sys/class/net/{name}/flags"), 16) & 1
    ] == ["lo"]


def test_the_cgroup_holds_the_caps(inside):
    memory = str(512 << 20)
    caps = {"memory.max": memory, "memory.swap.max": "0", "cpu.max": "50000 100000", "pids.max": "100"}
    if not inside.file("/sys/fs/cgroup/cgroup.controllers").exists:
        caps = {
            "memory/memory.limit_in_bytes": memory,
            "memory/memory.memsw.limit_in_bytes": memory,
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
            "pids/pids.max": "100",
        }
    assert inside.check_output(f"cd /sys/fs/cgroup && cat {' '.join(caps)}").splitlines() == list(
        caps.values()
    )


def test_the_engine_keeps_no_log_of_the_channel(engine, container):
    assert engine.api.inspect_container(container)["HostConfig"]["LogConfig"]["Type"] == "none"


def test_no_file_is_setuid_or_setgid(inside):
    """One ordinary file is looked for as well, to show that the search ran."""
    found = inside.run("find / -xdev -type f -perm /6000 -o -path /usr/bin/dpkg-query")
    assert found.stdout.split() == ["/usr/bin/dpkg-query"]


def test_the_installed_versions_are_the_locks(inside):
    assert installed(inside) == locked("sandbox")
    assert locked("sandbox")["smolagents"] == "1.26.0"
