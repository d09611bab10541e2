"""One question, or one look at the data, in a sandbox of its own."""

from collections.abc import Sequence
from typing import Any

from launcher import inputs
from launcher.config.options import Location, Options
from launcher.config.settings import resolve
from launcher.events import Watcher, ignore
from launcher.sandbox import Sandbox
from quill.contract.report import Report
from quill.contract.tables import DataProfile


def ask(question: str, data: Location | Sequence[Location] = (), **options: Any) -> Report:
    """Return the report. The keyword arguments and the errors are those of `Sandbox`."""
    with Sandbox(data, **options) as sandbox:
        return sandbox.ask_once(question)


def profile(
    data: Location | Sequence[Location] = (), *, head: int = 3, on_event: Watcher = ignore, **options: Any
) -> DataProfile:
    """How the data is read, with `head` rows of each table. No model is needed."""
    from launcher.channel.starting import started

    settings = resolve(Options(data=data, **options))
    files = inputs.gather(settings.data, settings.docs)
    with started(settings, files, on_event, team=False, head=head) as (_, read):
        return read
