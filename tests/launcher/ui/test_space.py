import json
import re
import secrets
import subprocess

import pytest
from playwright.sync_api import expect

from launcher.image import host
from launcher.image.base import ensure_base
from tests.browsing import until
from tests.hub import Hub, Space
from tests.running import cli
from tests.scripted import ScriptedModel, code


@pytest.fixture
def hub():
    with Hub() as hub:
        yield hub


def export(folder, *arguments, **variables):
    return cli(folder, "export", "space", "space", *arguments, **variables)


def push(folder, hub, *arguments, repo="me/quill", **variables):
    settings = {"HF_ENDPOINT": hub.url, "HF_TOKEN": hub.token, "HF_HOME": str(folder / "hf")}
    return export(folder, "--push", repo, *arguments, HF_HUB_DISABLE_TELEMETRY="1", **settings | variables)


def test_the_space_runs_the_page_with_the_options_given_and_holds_no_secret(tmp_path):
    done = export(tmp_path, "--model", 'a/b"\nRUN x', "--no-web", HF_TOKEN="hf_private0123456789")
    assert done.returncode == 0
    dockerfile = (tmp_path / "space/Dockerfile").read_text()
    assert "\nARG TARGET=space\n" in dockerfile
    assert json.loads(dockerfile.splitlines()[-1].removeprefix("CMD ")) == [
        *("ui", "--host=0.0.0.0", "--port=7860", "--backend=process"),
        *('--model=a/b"\nRUN x', "--no-web"),
    ]
    assert not any(b"hf_private0123" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_an_export_replaces_an_earlier_one_but_never_an_edit(tmp_path):
    assert export(tmp_path).returncode == export(tmp_path, "--max-steps", 3).returncode == 0
    (tmp_path / "space/network-allowlist.yaml").write_text("mine")
    done = export(tmp_path)
    assert (done.returncode, "network-allowlist.yaml has content of yours" in done.stderr) == (2, True)
    assert (tmp_path / "space/network-allowlist.yaml").read_text() == "mine"
    assert "--max-steps=3" in (tmp_path / "space/Dockerfile").read_text()


@pytest.mark.parametrize(
    "option", ["--data=a.csv", "--model=local:a/b", "--base-url=http://me:key@127.0.0.1:1/v1", "--public"]
)
def test_what_a_space_cannot_carry_is_refused(tmp_path, option):
    assert export(tmp_path, option).returncode == 2
    assert not (tmp_path / "space").exists()


def test_a_push_makes_a_private_space_with_a_login_and_updates_it(tmp_path, hub):
    (tmp_path / "space").mkdir()
    (tmp_path / "space/salaries.csv").write_text("private")
    done = push(tmp_path, hub)
    assert done.returncode == 0, done.stderr
    space = hub.spaces["me/quill"]
    assert space.private
    assert "salaries.csv" not in space.files
    for name in ("Dockerfile", "README.md", "launcher/ui/static/page.js", "image/locks/space.txt"):
        assert space.files[name] == (tmp_path / "space" / name).read_bytes()
    password = re.search(r"shown only now: (\S{20})", done.stdout)[1]
    assert space.secrets == {"QUILL_UI_PASSWORD": password}

    space.files |= {"launcher/old.py": b"", "notes.md": b"mine"}
    assert push(tmp_path, hub, QUILL_SPACE_TOKEN="hf_inference").returncode == 0
    assert ("launcher/old.py" in space.files, "notes.md" in space.files) == (False, True)
    assert space.secrets == {"QUILL_UI_PASSWORD": password, "HF_TOKEN": "hf_inference"}


def test_a_push_is_public_only_when_told(tmp_path, hub):
    assert push(tmp_path, hub, "--public").returncode == 0
    assert not hub.spaces["me/quill"].private
    assert push(tmp_path, hub, "--public").returncode == 0, "A push that changes nothing is no error."
    assert "me/quill is public. Add --public" in push(tmp_path, hub).stderr


def test_a_push_leaves_another_space_alone_and_explains_a_refusal(tmp_path, hub):
    hub.spaces["me/quill"] = Space(private=True, files={"app.py": b"mine"})
    assert "already holds another Space" in push(tmp_path, hub).stderr
    assert hub.spaces["me/quill"] == Space(private=True, files={"app.py": b"mine"})
    done = push(tmp_path, hub, repo="them/quill")
    assert (done.returncode, "The Hub answered 403 for them/quill" in done.stderr) == (3, True)


@pytest.fixture
def space_image(tmp_path, engine):
    """Built with no target named, as the Hub builds it. Only the base and the mirrors are this machine's."""
    with ScriptedModel() as model:
        assert export(tmp_path, "--base-url", model.url, "--planning-interval", 0).returncode == 0
        (tmp_path / "space/host").mkdir()
        for name, content in host.settings_files().items():
            (tmp_path / "space" / name).write_bytes(content)
        tag = f"quill-test-space:{secrets.token_hex(4)}"
        given = {"BASE": ensure_base(engine, print), **host.proxy_arguments()}
        arguments = [f"--build-arg={name}={value}" for name, value in given.items()]
        subprocess.run(
            ["docker", "build", "--network=host", *arguments, "-t", tag, tmp_path / "space"], check=True
        )
        yield tag, model
        engine.images.remove(tag, force=True)


@pytest.mark.full
def test_the_exported_space_builds_and_answers(engine, space_image, arrive):
    tag, model = space_image
    given = {"HF_TOKEN": "hf_of_the_space", "QUILL_UI_PASSWORD": "a long password"}
    given |= {"SYSTEM": "spaces", "SPACE_ID": "me/quill", "SPACE_HOST": "me-quill.hf.space"}
    # It shares the host's network only so that it can reach the model on loopback.
    space = engine.containers.run(tag, user="1000", environment=given, network_mode="host", detach=True)
    try:
        until(space.logs)
        assert b"Quill is at http://0.0.0.0:7860" in space.logs()
        person = arrive("http://127.0.0.1:7860", "a long password")
        person.upload(("orders.csv", "region,revenue\nNorth,700\nSouth,200\n"))
        person.reading()
        model.replies[:] = [
            code('print(pd.read_csv("/proc/1/environ"))'),
            code("final_answer(f\"The total is {load_dataset('orders').revenue.sum()}.\")"),
        ]
        expect(person.ask("What is the total?").locator(".findings")).to_contain_text("The total is 900.")
        assert "Permission denied" in model.last_turn()
        assert [
            url for url in person.requests if not url.startswith(("http://127.0.0.1:7860", "data:"))
        ] == []
        space.stop()
        assert space.wait()["StatusCode"] == 143
    finally:
        space.remove(force=True)
