"""Notice code that runs without an error and gives a wrong result. Each finding is a `warning` fact."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

from quill.checks.codes import GuardCode
from quill.checks.trace import Fact

Warn = Callable[[Fact], None]


def warning(code: GuardCode, for_reader: str, advice: str) -> Fact:
    """The report's reader is told only the first part. The advice may quote values from the data."""
    return Fact("warning", for_reader, detail=advice, guard=code)


@contextmanager
def observing(owner: type, method: str, observe: Callable[..., None]) -> Iterator[None]:
    """Call `observe(result, *arguments)` after each call of one of pandas' methods."""
    original = getattr(owner, method)

    @wraps(original)
    def observed(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        with suppress(TypeError, ValueError, MemoryError):  # A guard must not fail a call that worked.
            observe(result, *args, **kwargs)
        return result

    setattr(owner, method, observed)
    try:
        yield
    finally:
        setattr(owner, method, original)
