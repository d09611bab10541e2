"""A wait for blocking work that a deadline or the user can end."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from policy.errors import Failed, Stopped

T = TypeVar("T")


def wait_for(work: Callable[[], T], cancelled: threading.Event, seconds: float = math.inf) -> T:
    """Run `work` on a thread that can be left behind: a look-up, a prompt or a read can't be interrupted."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    if cancelled.is_set():
        raise Stopped
    deadline = time.monotonic() + seconds
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while True:
        thread.join(0.05)
        if cancelled.is_set():
            raise Stopped
        if outcome.done():
            return outcome.result()
        if time.monotonic() > deadline:
            raise Failed(f"No complete reply came within {seconds:g} s; the server may be overloaded.")
