"""The engines and Docker settings that people have: Podman, userns-remap and broken credential helpers."""

import json
import os
import socket

import pytest

from launcher.image import base, engine
from launcher.image.build import build
from tests.conformance.elsewhere import podman, remapped  # noqa: F401
from tests.sites import Site, respond


@pytest.fixture(params=["missing", "failing"])
def broken_helper(request, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps({"credsStore": request.param}))
    (tmp_path / "docker-credential-failing").write_text("#!/bin/sh\necho The keyring is locked; exit 1")
    (tmp_path / "docker-credential-failing").chmod(0o755)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


class FakeEngine(Site):
    """Has no images, and says that every pull and build worked."""

    def answer(self, handler):
        facts = {"ApiVersion": "1.41", "Id": "sha256:0"}
        respond([] if "/images/json" in handler.visit.target else facts)(handler)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("base_image", ["", "registry.test/debian"])
def test_a_broken_credential_helper_stops_neither_the_pull_nor_the_build(
    broken_helper, monkeypatch, base_image
):
    monkeypatch.setenv("QUILL_BASE_IMAGE", base_image)
    monkeypatch.setattr(base, "_bootstrap", pytest.fail)
    with FakeEngine() as fake:
        monkeypatch.setenv("DOCKER_HOST", f"tcp://{fake.address}")
        with engine.connect() as client:
            monkeypatch.setattr(client.api, "_stream_helper", lambda *_, **__: [])
            build(client, print, {}, "sandbox", "quill-test")
    assert "/build?" in fake.targets[-1]
    assert any("fromImage=debian" in target for target in fake.targets) == (not base_image)


def test_podmans_socket_is_used_only_where_docker_has_none(tmp_path, monkeypatch):
    (tmp_path / "podman").mkdir()
    monkeypatch.setattr(engine, "_DOCKER_SOCKET", tmp_path / "docker.sock")
    monkeypatch.setattr(engine, "_ROOTS_RUNTIME_DIR", "")
    for name, value in {"DOCKER_HOST": "", "DOCKER_CONTEXT": "default", "XDG_RUNTIME_DIR": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    assert engine._address() == {}
    with socket.socket(socket.AF_UNIX) as listener:
        monkeypatch.chdir(tmp_path)
        listener.bind("podman/podman.sock")
    assert engine._address() == {"base_url": f"unix://{tmp_path}/podman/podman.sock"}
    (tmp_path / "docker.sock").touch()
    assert engine._address() == {}


@pytest.mark.full
@pytest.mark.engine
@pytest.mark.parametrize("kind", ["podman", "remapped"])
def test_a_build_runs_its_steps_and_shows_progress(request, kind, image, monkeypatch):
    for name, value in (request.getfixturevalue(kind)[1] | {"QUILL_BASE_IMAGE": image}).items():
        monkeypatch.setenv(name, value)
    dockerfile = (
        b"ARG BASE\nFROM $BASE AS one\nRUN [ -d /tmp ]\nFROM scratch\nCOPY --from=one /etc/passwd /\n"
    )
    said = []
    with engine.connect() as client:
        build(client, said.append, {"Dockerfile": dockerfile}, "sandbox", "quill-test")
        assert client.images.get("quill-test")
    assert [line.partition(" (step ")[0] for line in said] == ["Finishing the Python packages"]
