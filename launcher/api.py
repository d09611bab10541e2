"""The Python interface's one-call functions, each of which starts a sandbox and removes it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

from launcher.boundary.inputs import gather
from launcher.boundary.person import OnQuestion
from launcher.boundary.session import open_session
from launcher.config.options import Keywords, Sources
from launcher.config.settings import resolve
from launcher.events import EventHandler, ignore
from launcher.sandbox import Sandbox
from launcher.sources.copies import as_files
from quill.contract.report import Report
from quill.contract.tables import DataProfile

if TYPE_CHECKING:
    from policy.gateway import Approval


def ask(
    question: str,
    data: Sources | None = (),
    *,
    on_event: EventHandler = ignore,
    approve: "Callable[[Approval], bool] | None" = None,
    on_question: OnQuestion | None = None,
    **options: Unpack[Keywords],
) -> Report:
    """Answer one question in a sandbox of its own. The keyword arguments and errors are those of `Sandbox`."""
    with Sandbox(data, on_event=on_event, approve=approve, on_question=on_question, **options) as sandbox:
        return sandbox.ask_once(question)


def profile(
    data: Sources | None = (),
    *,
    head: int = 3,
    on_event: EventHandler = ignore,
    **options: Unpack[Keywords],
) -> DataProfile:
    """Return how the data is read, with `head` rows of each table. No model is needed."""
    with as_files({**options, "data": data}, on_event) as chosen:
        settings = resolve(chosen)
        inputs = gather(settings.data, settings.docs, settings.out)
        with open_session(settings, inputs, on_event, team=False, head=head) as session:
            return session.profile


def first_prompt(
    data: Sources | None = (),
    question: str = "",
    *,
    on_event: EventHandler = ignore,
    approve: "Callable[[Approval], bool] | None" = None,
    on_question: OnQuestion | None = None,
    **options: Unpack[Keywords],
) -> str:
    """Return the text of the first request that `ask` would send with these arguments. No model is called."""
    with Sandbox(data, on_event=on_event, approve=approve, on_question=on_question, **options) as sandbox:
        return sandbox.first_prompt(question)
