"""A back-off that several gateways share."""

import threading
import time

from policy.errors import Stopped


class Throttle:
    """A back-off that gateways share: when one is told to slow down, all of them wait."""

    def __init__(self) -> None:
        self._until = 0.0
        self._lock = threading.Lock()

    def hold(self, seconds: float) -> None:
        with self._lock:
            self._until = max(self._until, time.monotonic() + seconds)

    def wait(self, cancelled: threading.Event) -> None:
        while (left := self._until - time.monotonic()) > 0:
            if cancelled.wait(left):
                raise Stopped
