from contextlib import contextmanager
from dataclasses import replace

import pytest

from launcher.boundary import inputs
from launcher.boundary.container import ContainerSpec, start_container
from launcher.config.settings import resolve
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
        notify, limits = options.pop("notify", print), options.pop("limits", Limits(cpus=1))
        settings = resolve({name: options.get(name) for name in ("backend", "image", "runtime")})
        files = inputs.gather([data or table(tmp_path, "table.csv", "a\n1\n")], [])
        spec = ContainerSpec(replace(settings, limits=limits), files, notify, ("-IS", "-uc", source))
        with start_container(spec) as container:
            yield container

    return run


@pytest.fixture
def output_of(run):
    """The source waits for a line first, as the team does: the inputs may still be arriving."""

    def output_of(source, *place, **more):
        with run(f"input()\n{source}", *place, **more) as container:
            container.send(b"\n")
            output = b"".join(iter(container.receive, b"")).decode()
            assert output, container.exit_reason()
            return output.strip()

    return output_of
