import os
from contextlib import contextmanager

import pytest

from launcher import backends, inputs
from launcher.backends.box import Order
from quill.contract.limits import Limits
from tests.conformance.elsewhere import *  # noqa: F403
from tests.running import table


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Start a sandbox whose team is a few lines of Python."""

    @contextmanager
    def run(source, options, variables=(), data=None, **more):
        for name, value in dict(variables).items():
            monkeypatch.setenv(name, value)
        options = options | more
        order = Order(
            inputs=inputs.gather([data or table(tmp_path, "table.csv", "a\n1\n")], []),
            limits=options.pop("limits", Limits(cpus=1)),
            notify=options.pop("notify", print),
            variables=dict(os.environ),
            arguments=("-IS", "-uc", source),
            image=options["image"],
            runtime=options.get("runtime"),
        )
        with backends.start(options["backend"], order) as box:
            yield box

    return run


@pytest.fixture
def output_of(run):
    """The source waits for a line first, as the team does: the inputs may still be arriving."""

    def output_of(source, *place, **more):
        with run(f"input()\n{source}", *place, **more) as box:
            box.send(b"\n")
            output = b"".join(iter(box.receive, b"")).decode()
            assert output, box.last_words()
            return output.strip()

    return output_of
