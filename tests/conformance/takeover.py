"""A `Sandbox` whose team is the impostor."""

import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from launcher import Sandbox
from launcher.channel import starting
from launcher.errors import UnavailableError

SOURCE = Path(__file__).with_name("impostor.py").read_text()


@contextmanager
def taken_over(place, bait, **options):
    real = starting.order_for
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as out:
        patch.setattr(starting, "order_for", lambda *given: replace(real(*given), arguments=("-c", SOURCE)))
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
