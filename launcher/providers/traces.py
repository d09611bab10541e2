"""Sends one question's traces in the background, so that a dead collector delays nothing."""

import threading
from collections.abc import Callable
from queue import SimpleQueue

from policy.endpoints import SpanExport
from policy.errors import Refused, Stopped

FLUSH_SECONDS = 1


class TraceQueue:
    """A context manager that gives the function which queues an export, and waits briefly for the last."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._queue: SimpleQueue[SpanExport | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._export, daemon=True)
        self._warned = False

    def __enter__(self) -> Callable[[SpanExport], None]:
        self._thread.start()
        return self._queue.put

    def __exit__(self, *_: object) -> None:
        self._queue.put(None)
        self._thread.join(FLUSH_SECONDS)
        if self._thread.is_alive():
            self._warn("The collector is too slow.")

    def _export(self) -> None:
        while export := self._queue.get():
            try:
                reply = export()
                if not reply.ok:
                    self._warn(f"The collector answered {reply.status}. Check its address and keys.")
            except Stopped:
                return
            except Refused as error:
                self._warn(str(error))

    def _warn(self, problem: str) -> None:
        if not self._warned:
            self._warned = True
            self._notify(f"some traces were not delivered. {problem}")
