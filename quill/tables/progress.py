"""Signs of life during a long load."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_INTERVAL = 5


@contextmanager
def reporting(label: str, progress: Callable[[str], None], *, at_once: bool) -> Iterator[None]:
    """Report every few seconds, from another thread, until the block ends."""
    done, started = threading.Event(), time.monotonic()

    def report() -> None:
        while not done.wait(_INTERVAL):
            progress(f"{label}: {time.monotonic() - started:.0f} s")

    if at_once:
        progress(label)
    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
