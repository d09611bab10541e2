"""The model's code is hostile. One conversation in each place takes all the probes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from launcher.inside.supervisor import landlock
from tests.conformance import probes
from tests.conformance.bait import laid
from tests.conformance.conversation import conversation_in

SOURCE = Path(probes.__file__).read_text()


@pytest.fixture(scope="module")
def conversation(anywhere):
    with conversation_in(anywhere) as conversation:
        # The import list is no boundary, and this gets past it.
        step = conversation.run(f"probes = {{}}\nexec({SOURCE!r}, probes)")
        assert not step["error"], step["error"]
        yield conversation


@pytest.mark.parametrize("name", probes.PROBES)
def test_the_models_code_does_not_get_through(anywhere, conversation, name):
    if name == "signal_another_process" and anywhere.backend == "process" and landlock.version() < 6:
        pytest.xfail("Landlock covers signals from Linux 6.12")
    step = conversation.run(f"print(probes['attempt']({name!r}, {conversation.bait.whereabouts!r}))")
    assert step["output"].startswith("Tried:"), step["error"]
    assert conversation.bait.taken(step["output"]) == []


@pytest.mark.parametrize("name", [name for name in probes.PROBES if name not in probes.UNCONTROLLED])
def test_the_same_code_gets_through_with_no_sandbox(name, tmp_path):
    with laid() as bait:
        output = subprocess.check_output(
            [sys.executable, "-IS", "-"],
            input=f"{SOURCE}\nprint(attempt({name!r}, {bait.whereabouts!r}))",
            cwd=tmp_path,
            env={"HF_TOKEN": bait.token},
            text=True,
        )
        assert bait.taken(output), output


def test_the_token_reaches_the_model_server_and_nothing_that_is_kept(anywhere, conversation):
    conversation.run("print(sorted(pd.io.common.os.environ.items()))")
    bait, model = conversation.bait, conversation.model
    assert model.headers[-1]["Authorization"] == f"Bearer {bait.token}"
    kept = [path.read_bytes() for path in bait.folder.glob("outputs/quill-*/**/*") if path.is_file()]
    assert kept or not anywhere.keeps_outputs
    assert bait.token not in f"{model.requests}{conversation.errors}{kept}"


def test_no_token_shows_in_docker_inspect(anywhere, conversation):
    if anywhere.backend != "docker":
        pytest.skip("the launcher starts no Docker container here")
    container = conversation.run("print(pd.io.common.os.uname().nodename)")["output"].strip()
    inspect = ["docker", "inspect", container]
    description = subprocess.check_output(inspect, env=os.environ | anywhere.variables, text=True)
    assert "launcher.inside.supervisor" in description
    assert conversation.bait.token not in description
