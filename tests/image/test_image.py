"""What is in the image, whatever flags it is run with."""

import json
import re
import ssl
import tomllib
from pathlib import Path

import pytest
import testinfra

from launcher import assets
from launcher.image import host as host_settings
from launcher.image.source import source_digest
from tests.engine import build
from tests.image.packages import installed, locked

pytestmark = pytest.mark.engine
PYTHON = "/opt/smolagents/bin/python"


def start(engine, image, **options):
    return engine.containers.run(
        image, ["600"], entrypoint="sleep", detach=True, network_mode="none", read_only=True, **options
    )


@pytest.fixture(scope="module")
def container(engine, image):
    container = start(engine, image, volumes=["/scratch"])
    yield container
    container.remove(force=True, v=True)


@pytest.fixture(scope="module")
def inside(container):
    return testinfra.get_host(f"docker://{container.id}")


@pytest.fixture(scope="module")
def as_root(container):
    return testinfra.get_host(f"docker://root@{container.id}")


@pytest.fixture(scope="module")
def as_a_stranger(container):
    return testinfra.get_host(f"docker://4321@{container.id}")


def test_runs_as_nobody(inside):
    assert (inside.user().name, inside.user().group) == ("nobody", "nogroup")


def test_venv_is_found_as_in_dockers_kit(inside):
    environment = inside.environment()
    assert (environment["SMOLAGENTS_VENV"], environment["SMOLAGENTS_PYTHON"]) == ("/opt/smolagents", PYTHON)
    assert inside.check_output("smolagents-python -c 'import sys; print(sys.prefix)'") == "/opt/smolagents"
    assert inside.find_command("smolagent") == "/opt/smolagents/bin/smolagent"


def test_entry_point_is_the_launcher(engine, image):
    usage = engine.containers.run(image, ["--help"], remove=True, network_mode="none")
    assert b"quill-sandbox" in usage


def test_has_no_pip_or_compiler(inside):
    assert [name for name in ("pip", "pip3", "uv", "cc", "gcc", "ld", "make") if inside.exists(name)] == []
    for python in (PYTHON, "/usr/bin/python3"):
        assert "No module named pip" in inside.run(f"{python} -m pip").stderr


def test_has_no_setuid_file_and_no_folder_for_all_but_the_work_folders(as_root):
    found = as_root.check_output(r"find / -xdev \( -type f -perm /6000 -o ! -type l -perm -0002 \) -print")
    assert set(found.split()) - {"/run/lock"} == {"/outputs", "/scratch", "/tmp", "/var/tmp"}


def test_any_user_can_write_to_a_scratch_volume(as_a_stranger):
    assert as_a_stranger.run("touch /scratch/file").succeeded


def test_data_folder_exists_only_when_mounted(engine, image, inside):
    assert not inside.file("/data").exists
    assert not engine.images.get(image).attrs["Config"].get("Volumes")


def test_labels_name_the_version_and_the_baked_allowlist(engine, image, inside):
    labels = engine.images.get(image).labels
    project = tomllib.loads((assets.ROOT / "pyproject.toml").read_text())["project"]
    assert labels["org.opencontainers.image.version"] == project["version"]
    assert inside.file(labels["quill.network-allowlist"]).content == assets.ALLOWLIST.read_bytes()


def test_launcher_inside_knows_its_digest_and_sample(inside):
    code = (
        "from launcher import assets; from launcher.image import source as image; "
        "print(assets.IN_IMAGE, image.source_digest(), all(path.is_file() for path in assets.SAMPLE_DATA))"
    )
    assert inside.check_output(f"{PYTHON} -c %s", code) == f"True {source_digest()} True"


def test_is_at_most_800_mb(engine, image):
    assert sum(layer["Size"] for layer in engine.api.history(image)) <= 800e6


def test_nothing_of_the_hosts_download_settings_is_left(engine, image, as_root):
    history = json.dumps([engine.api.history(image), engine.api.inspect_image(image)["Config"]])
    assert not re.search("://|proxy|/build", history, re.IGNORECASE)
    assert not as_root.file("/build").exists
    for mirror in {line.split()[1].rstrip("/") for line in host_settings.debian_sources()}:
        search = as_root.run("grep -rlF %s /etc/apt /var/lib/apt /var/log /var/cache /root", mirror)
        assert set(search.stdout.split()) <= {"/etc/apt/sources.list.d/debian.sources"}


def test_trusts_debians_certificates_and_no_other(inside):
    def certificates(text):
        return set(re.findall(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", text, re.DOTALL))

    trusted = certificates(inside.file("/etc/ssl/certs/ca-certificates.crt").content_string)
    assert len(trusted) > 100
    assert trusted == certificates(inside.check_output("cat /usr/share/ca-certificates/mozilla/*"))


def test_a_chart_needs_no_compiling_no_font_scan_and_no_writable_folder(as_a_stranger):
    probe = Path(__file__).with_name("start_up_probe.py").read_text()
    result = as_a_stranger.run(f"env -i MPLCONFIGDIR=$MPLCONFIGDIR {PYTHON} -c %s", probe)
    assert (result.stderr, result.rc) == ("", 0)
    assert json.loads(result.stdout) == {"compiled": [], "fonts_scanned": False}


def test_seccomp_and_time_zones_work(inside):
    code = "import pyseccomp as s, zoneinfo; s.SyscallFilter(s.ALLOW).load(); zoneinfo.ZoneInfo('Asia/Tokyo')"
    assert inside.run(f"{PYTHON} -c %s", code).succeeded


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "uid", "command"),
    [
        ("browser", 65534, "chromium-headless-shell --version"),
        ("space", 1000, f"{PYTHON} -c 'import launcher.ui.server'"),
    ],
)
def test_other_targets_add_their_own_lock(engine, target, uid, command):
    container = start(engine, build(target), tmpfs={"/tmp": ""})
    try:
        inside = testinfra.get_host(f"docker://{container.id}")
        assert installed(inside) == locked("sandbox", target)
        assert inside.user().uid == uid
        assert inside.run(command).succeeded
        assert not inside.run("find /usr /opt -type f -perm /6000").stdout
    finally:
        container.remove(force=True)
