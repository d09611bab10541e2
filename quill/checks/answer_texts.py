"""The one list of an answer's texts. Every text in it is recorded, checked and has its citations renumbered."""

from collections.abc import Callable
from typing import Any, TypeVar

from quill.contract.base import Frozen
from quill.contract.report import Draft, QuillReport

Answer = TypeVar("Answer", QuillReport, Draft)

_NOT_PROSE = frozenset({"chart_paths", "table_paths", "sources"})


def map_texts(answer: Answer, change: Callable[[str, str], str]) -> Answer:
    """Return the answer with `change(field, text)` in place of each text that a reader sees, however nested."""

    def visit(field: str, value: Any) -> Any:
        if field in _NOT_PROSE:
            return value
        if isinstance(value, Frozen):
            return value.model_copy(update={name: visit(name, item) for name, item in value})
        if isinstance(value, list):
            return [visit(field, item) for item in value]
        return change(field, value) if isinstance(value, str) and value else value

    return answer.model_copy(
        update={name: visit(name, value) for name, value in shared_fields(answer).items()}
    )


def texts_of(answer: QuillReport | Draft) -> list[tuple[str, str]]:
    """Return each text with the name of the field that holds it."""
    found: list[tuple[str, str]] = []

    def note(field: str, text: str) -> str:
        found.append((field, text))
        return text

    map_texts(answer, note)  # type: ignore[type-var]
    return found


def shared_fields(answer: QuillReport | Draft) -> dict[str, Any]:
    """Return the fields that a draft takes over from the model's answer."""
    return {name: getattr(answer, name) for name in QuillReport.model_fields if name in Draft.model_fields}
