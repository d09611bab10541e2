"""The release command in a repository of its own, whose three gates pass or fail as the test says."""

import shutil
import subprocess

import pytest

from tests.running import ROOT, table

GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.test"]


def release(folder, red=None, stray=None):
    for name in (".ci/release", "pyproject.toml", "CHANGELOG.md", "Dockerfile"):
        shutil.copy(ROOT / name, table(folder, name, ""))
    table(folder, ".ci/run", f"#!/bin/sh\n[ tests != {red} ]\n").chmod(0o755)
    table(folder, "quill-sandbox", f'#!/bin/sh\n[ "$1" != {red} ]\n').chmod(0o755)
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "A"]):
        subprocess.run([*GIT, *step], cwd=folder, check=True)
    for key, value in (("user.name", "Test"), ("user.email", "test@example.test")):
        subprocess.run(["git", "config", key, value], cwd=folder, check=True)
    if stray:
        table(folder, stray, "")
    done = subprocess.run([folder / ".ci/release"], capture_output=True, text=True)
    return done, subprocess.check_output(["git", "tag"], cwd=folder, text=True)


def test_all_green_earns_the_tag(tmp_path):
    done, tags = release(tmp_path)
    assert done.returncode == 0, done.stderr
    assert tags.startswith("v")


@pytest.mark.parametrize("red", ["tests", "audit", "eval"])
def test_any_red_gate_withholds_it(tmp_path, red):
    done, tags = release(tmp_path, red)
    assert (done.returncode, tags) == (1, "")
    assert red in done.stderr


def test_uncommitted_work_withholds_it(tmp_path):
    done, tags = release(tmp_path, stray="new.py")
    assert (done.returncode, tags) == (1, "")
