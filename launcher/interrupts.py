"""Ctrl-C and SIGTERM: both unwind the stack, so that every sandbox is removed and every log closed."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def unwind_on_signals() -> None:
    """Make each signal raise `Interrupted`. Process 1 of a container would otherwise ignore SIGTERM."""

    def unwind(number: int, _: object) -> NoReturn:
        raise Interrupted(number)

    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, unwind)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Put signals off until a few quick steps that belong together are done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    arrived: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: arrived.append(number)) for number in _SIGNALS
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])
