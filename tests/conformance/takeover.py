"""A `Sandbox` whose team is the impostor."""

import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from launcher import Sandbox
from launcher.boundary import session
from launcher.errors import UnavailableError

SOURCE = Path(__file__).with_name("impostor.py").read_text()


@contextmanager
def taken_over(place, bait, **options):
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as out:
        patch.setattr(session, "ContainerSpec", partial(session.ContainerSpec, arguments=("-c", SOURCE)))
        for name, value in place.variables.items():
            patch.setenv(name, value)
        with Sandbox(bait.table, out=out, api_key=bait.token, **place.options | options) as sandbox:
            yield sandbox


def outcome(sandbox, source):
    """The report, also where the sandbox was ended for it."""
    try:
        return sandbox.ask(source)
    except UnavailableError as error:
        assert error.report, error
        return error.report
