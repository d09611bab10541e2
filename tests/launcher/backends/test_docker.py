"""Finding the engine, and deciding whether it may mount a file or must be sent it."""

import subprocess
from pathlib import Path

import pytest

from launcher.backends import docker as backend
from launcher.errors import UnavailableError
from launcher.image.engine import connect
from tests.hosts import doors, free_port
from tests.running import table

IS_MOUNTED = "print('/data/table.csv' in open('/proc/self/mountinfo').read())"
READ = "print(open('/data/table.csv').read())"


@pytest.fixture
def docker(image):
    return {"backend": "docker", "image": image}


@pytest.fixture
def tls(tmp_path, engine):
    with doors.by_tls(tmp_path / "tls") as variables:
        yield variables


def refusal(monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UnavailableError) as raised, connect():
        pass
    return str(raised.value)


def test_a_readable_file_is_mounted_and_not_copied(output_of, docker):
    assert output_of(IS_MOUNTED, docker) == "True"


def test_under_selinux_it_is_copied_so_that_it_need_not_be_relabelled(output_of, docker, monkeypatch):
    monkeypatch.setattr(backend, "SELINUX", Path(__file__))
    assert output_of(IS_MOUNTED, docker) == "False"


def test_a_context_leads_to_its_engine_whatever_authority_the_web_has(output_of, docker, tls, tmp_path):
    files = ",".join(f"{part}={tls['DOCKER_CERT_PATH']}/{part}.pem" for part in ("ca", "cert", "key"))
    client = ["docker", "--config", tmp_path / "config", "context"]
    subprocess.run([*client, "create", "far", f"--docker=host={tls['DOCKER_HOST']},{files}"], check=True)
    subprocess.run([*client, "use", "far"], check=True)
    variables = {
        "DOCKER_HOST": "",
        "DOCKER_CONFIG": str(tmp_path / "config"),
        "REQUESTS_CA_BUNDLE": f"{doors.certify(tmp_path / 'web')}/ca.pem",
    }
    assert output_of(IS_MOUNTED, docker, variables) == "False"


def test_an_unknown_context_is_not_replaced_by_the_local_engine(monkeypatch):
    assert "no Docker context 'gone'" in refusal(monkeypatch, DOCKER_HOST="", DOCKER_CONTEXT="gone")


def test_an_engine_with_another_authority_is_refused(tls, tmp_path, monkeypatch):
    Path(doors.certify(tmp_path / "other"), "ca.pem").replace(tmp_path / "tls" / "ca.pem")
    assert "Check the certificates" in refusal(monkeypatch, **tls)


def test_an_engine_that_does_not_answer_is_named(monkeypatch):
    host = f"tcp://127.0.0.1:{free_port()}"
    assert f"at {host} can't be reached" in refusal(monkeypatch, DOCKER_HOST=host)


@pytest.mark.engine
def test_ssh_is_given_the_user_port_and_host_and_never_asks(tmp_path, monkeypatch):
    for name, value in doors.by_ssh(tmp_path).items():
        monkeypatch.setenv(name, value)
    with connect() as client:
        assert not client.nearby
    called = (tmp_path / "ssh.log").read_text()
    assert called == "-T -o BatchMode=yes -p 2222 -l someone -- 127.0.0.1 docker system dial-stdio\n"


def test_a_failed_ssh_login_says_what_to_check(tmp_path, monkeypatch):
    variables = doors.by_ssh(tmp_path)
    (tmp_path / "ssh").write_text("#!/bin/sh\nexit 255\n")
    assert "Check that ssh logs in" in refusal(monkeypatch, **variables)


def test_an_unknown_runtime_is_not_replaced_by_the_usual_one(run, docker):
    with pytest.raises(UnavailableError, match="no-such-runtime"), run("", docker, runtime="no-such-runtime"):
        pass


@pytest.mark.full
@pytest.mark.parametrize("theirs", [None, "a\n2\n"])
def test_a_local_socket_to_another_machine_gets_this_machines_file(
    output_of, docker, second_engine, tmp_path, theirs
):
    host = f"unix://{Path(second_engine['DOCKER_CERT_PATH']).with_name('docker.sock')}"
    client = ["docker", "--host", host]
    if theirs:
        write = ["--entrypoint=tee", docker["image"], "/there/table.csv"]
        start = [*client, "run", "--rm", "-i", "--user=0", f"--volume={tmp_path}:/there"]
        subprocess.run([*start, *write], input=theirs, text=True, check=True)
    ours = table(tmp_path, "table.csv", "a\n1\n")
    assert output_of(READ, docker, {"DOCKER_HOST": host}, data=ours) == "a\n1"


@pytest.mark.full
def test_runsc_is_gvisor(output_of, runsc):
    read_the_kernels_log = """
import ctypes
log = ctypes.create_string_buffer(9999)
ctypes.CDLL(None).klogctl(3, log, 9999)
print(log.value)
"""
    assert "gVisor" in output_of(read_the_kernels_log, *runsc)


@pytest.mark.full
def test_podman_adds_neither_its_proxy_nor_a_writable_folder(output_of, podman):
    look = """
import os
open_folders = [name for name in ("/tmp", "/run", "/var/tmp") if os.access(name, os.W_OK)]
print(open_folders, "proxy-password" in open("/proc/self/environ").read())
"""
    assert output_of(look, *podman) == "[] False"
