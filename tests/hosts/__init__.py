"""Other machines for a sandbox to run on, each reached on loopback."""

import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def host(kind, image):
    """Give the variables that reach a new host, of a kind that `start` lists, which has the image."""
    if os.getuid():
        pytest.skip(f"only root can start the test {kind}")
    with (
        tempfile.TemporaryDirectory(prefix=f"quill-{kind}-") as state,
        subprocess.Popen(
            [HERE / "start", kind, state, str(free_port()), image],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        variables = {}
        while (line := process.stdout.readline()) != "ready\n":
            assert line, f"the {kind} did not start; see the captured errors"
            variables.update([line.strip().split("=", 1)])
        yield variables
