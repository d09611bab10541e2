"""`help` for the model's code. Python's own would wait for input, or print pages."""

import inspect
from collections.abc import Mapping
from functools import partial

_CHARACTERS = 2000


def help_text(namespace: Mapping[str, object], subject: object = None) -> str:
    """Describe a function, given itself or its name. With none, list Quill's, a line each."""
    functions = {name: value for name, value in namespace.items() if _is_quills(value) and name[0] != "_"}
    if subject is None:
        return "\n".join(_description(name, value).partition("\n\n")[0] for name, value in functions.items())
    if isinstance(subject, str):
        if subject not in namespace:
            return f"Nothing is named {subject!r}. Quill's functions: {', '.join(functions)}."
        subject = namespace[subject]
    names = (name for name, value in functions.items() if value is subject)
    return _description(next(names, getattr(subject, "__name__", type(subject).__name__)), subject)


def _is_quills(value: object) -> bool:
    function = value.func if isinstance(value, partial) else value
    return callable(function) and (getattr(function, "__module__", None) or "").startswith("quill.")


def _description(name: str, subject: object) -> str:
    if isinstance(subject, partial) and _is_quills(subject):
        return f"{name}(...): A tool, which the first message describes."
    try:
        parameters = inspect.signature(subject).parameters.values() if callable(subject) else None
    except (TypeError, ValueError):
        parameters = None
    if parameters is not None:
        name += str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters]))
    text = f"{name}: {inspect.getdoc(subject) or ''}"
    return text if len(text) <= _CHARACTERS else text[:_CHARACTERS].rpartition("\n")[0] + "\n…"
