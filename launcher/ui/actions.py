"""What each thing that a person does on the page means. A `QuillError` is shown to them."""

from typing import Any

from launcher.errors import UsageError
from launcher.ui.visits.visitor import NO_DATA, Visitor
from launcher.ui.visits.visitors import Caller, Visitors


def uploaded(visitors: Visitors, caller: Caller, event: Any) -> None:
    if event.taken:
        _present(visitors, caller).read()
    if event.refusals:
        raise UsageError("\n".join(map(str, event.refusals)))


def clicked(visitors: Visitors, caller: Caller, event: Any) -> None:
    match event.action:
        case "offered":
            visitors.seat(caller).use_offered()
        case "remove":
            _present(visitors, caller).remove(str(event.value))
        case "allow" | "refuse":
            _present(visitors, caller).decide(str(event.value), allowed=event.action == "allow")
        case "ask":
            _present(visitors, caller).ask(str(event.value))
        case "dismiss":
            visitors.dismiss(caller)


def ask(visitors: Visitors, caller: Caller, _: Any, question: str | None) -> None:
    if not (question and question.strip()):
        raise UsageError("Type a question first.")
    _present(visitors, caller).ask(question)


def stop(visitors: Visitors, caller: Caller, _: Any) -> None:
    _present(visitors, caller).stop()


def _present(visitors: Visitors, caller: Caller) -> Visitor:
    if visitor := visitors.find(caller):
        return visitor
    raise UsageError(NO_DATA)
