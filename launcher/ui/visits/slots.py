"""The limit on how many sandboxes run at once."""

import threading
from typing import Protocol


class Holder(Protocol):
    touched: float

    @property
    def busy(self) -> bool: ...

    def rest(self) -> None:
        """Remove the sandbox soon, and then release its slot."""


class Slots:
    def __init__(self, count: int) -> None:
        self._count = count
        self._holders: list[Holder] = []
        self._lock = threading.Lock()

    def take(self, holder: Holder) -> bool:
        """If none is free, have the sandbox that was idle longest removed, so that a later try succeeds."""
        with self._lock:
            if len(self._holders) < self._count:
                self._holders.append(holder)
                return True
            idle = [other for other in self._holders if not other.busy]
        if idle:
            min(idle, key=lambda other: other.touched).rest()
        return False

    def release(self, holder: Holder) -> None:
        with self._lock:
            self._holders = [other for other in self._holders if other is not holder]
