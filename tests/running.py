"""Ways to run Quill as its users do, with only the model's words scripted."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import launcher
from tests.scripted import ScriptedModel

ROOT = Path(__file__).parent.parent
BACKENDS = ["process", pytest.param("docker", marks=pytest.mark.engine)]


def ask(folder, replies, question="What does the data say?", **options):
    """Return the report and the model. Planning is off, so that each reply is one step."""
    with ScriptedModel(replies) as model:
        return launcher.ask(question, **defaults(folder, model) | options), model


def defaults(folder, model):
    return {"base_url": model.url, "out": folder / "outputs", "backend": "process", "planning_interval": 0}


def command(*arguments):
    return [sys.executable, "-m", "launcher", *map(str, arguments)]


def environment(**variables):
    return os.environ | {"PYTHONPATH": str(ROOT), "QUILL_SANDBOX_BACKEND": "process"} | variables


def cli(folder, *arguments, stdin="", **variables):
    """Run the command line in `folder`."""
    done = subprocess.run(
        command(*arguments),
        cwd=folder,
        env=environment(**variables),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def docker_run(image, *arguments, flags=()):
    """Plain `docker run`. It shares the host's network only so that it can reach a server on loopback."""
    return subprocess.run(
        ["docker", "run", "--rm", "--network", "host", *map(str, flags), image, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
    )


def table(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def log(report, name="audit.jsonl"):
    return [json.loads(line) for line in Path(report.run_dir, name).read_text().splitlines()]
