"""The launcher script and its extras, in a tiny checkout whose packages pip takes from a local folder."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from launcher import assets, extras
from launcher.errors import UsageError

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = """
import shutil

def build_editable(folder, config_settings=None, metadata_directory=None):
    shutil.copy("wheels/tiny-1-py3-none-any.whl", folder)
    return "tiny-1-py3-none-any.whl"
"""
CLI = """
import sys

def main():
    if sys.argv[1] == "ui":
        from launcher.extras import require
        require("ui")
        import starlette
    print(sys.argv[1:], sys.stdin.read())
    return 2
"""


def write_wheel(folder, name, metadata, files):
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        info = f"{name}-1.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{metadata}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
        for path, text in files.items():
            wheel.writestr(path, text)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "my checkout"
    for folder in ("launcher", "wheels"):
        (root / folder).mkdir(parents=True)
    for name in ("quill-sandbox", "launcher/assets.py", "launcher/errors.py", "launcher/extras.py"):
        shutil.copy(assets.ROOT / name, root / name)
    for name, text in {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "launcher/cli.py": CLI}.items():
        (root / name).write_text(text)
    entry_point = "[console_scripts]\nquill-sandbox = launcher.cli:main\n"
    files = {"tiny.pth": str(root), "tiny-1.dist-info/entry_points.txt": entry_point}
    write_wheel(
        root / "wheels", "tiny", "Provides-Extra: ui\nRequires-Dist: starlette; extra == 'ui'\n", files
    )
    write_wheel(root / "wheels", "starlette", "", {"starlette.py": ""})
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (root / "wheels").as_uri())
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (tmp_path / "link").symlink_to(root / "quill-sandbox")
    return root


def start(checkout, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([checkout.parent / "link", *arguments], cwd=os.sep, text=True, **pipes)


def installs(process, expected):
    stdout, stderr = process.communicate("piped")
    assert (stdout, process.returncode) == (f"{expected} piped\n", 2), stderr
    return stderr.count("Installing")


def test_script_installs_once_for_each_change_and_extras_on_demand(checkout):
    at_once = [start(checkout, "a question") for _ in range(2)]
    assert sum(installs(process, ["a question"]) for process in at_once) == 1
    assert list(checkout.glob("launcher/__pycache__/cli.*"))

    assert installs(start(checkout, "ui"), ["ui"]) == 1
    assert installs(start(checkout, "ui"), ["ui"]) == 0

    (checkout / "pyproject.toml").write_text("not toml")
    failing = start(checkout, "a question")
    stdout, stderr = failing.communicate()
    assert (stdout, failing.returncode) == ("", 3)
    assert "the set-up failed" in stderr


def test_another_install_is_never_changed_and_gets_the_pip_command(monkeypatch):
    monkeypatch.setattr(sys, "prefix", "/somewhere/else")
    monkeypatch.setitem(sys.modules, "starlette", None)
    with pytest.raises(UsageError, match=r"-m pip install .*'starlette>="):
        extras.require("ui")


def test_image_points_a_local_model_to_base_url(monkeypatch):
    monkeypatch.setattr(sys, "prefix", "/opt/smolagents")
    monkeypatch.setattr(assets, "IN_IMAGE", True)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UsageError, match="--base-url"):
        extras.require("local")
