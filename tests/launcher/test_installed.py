"""Installed away from the checkout, with only the launcher's own dependencies."""

import json
import os
import subprocess
import sys

import pytest

from tests.running import ROOT
from tests.scripted import ScriptedModel, code

pytestmark = [pytest.mark.engine, pytest.mark.full]


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_builds_its_image_and_answers(tmp_path, source, engine):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    uv, venv = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "venv"
    run(*uv, "venv", "--python", sys.executable, venv)
    run(*uv, "pip", "install", "--link-mode", "copy", "--python", venv, package)
    installed = run(*uv[:-1], "pip", "freeze", "--python", venv)
    assert "docker" in installed
    assert "pandas" not in installed and "smolagents" not in installed
    # A change to a file that goes into the image makes this install build one of its own.
    with next(venv.rglob("network-allowlist.yaml")).open("a") as rules:
        rules.write(f"# {tmp_path.name} {os.getpid()}\n")
    with ScriptedModel([code("final_answer(f\"{len(load_dataset('sales'))} rows.\")")]) as model:
        command = [venv / "bin/quill-sandbox", "How many rows?", "--base-url", model.url, "--json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Building quill-sandbox:" in done.stderr
    assert json.loads(done.stdout)["findings"] == ["108 rows."]
