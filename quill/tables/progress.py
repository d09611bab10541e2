"""Signs of life during a long load."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from quill.contract.limits import MB
from quill.contract.tables import InputFile
from quill.tables.quoting import printable

_INTERVAL = 5
_ANNOUNCED_BYTES = 5 * MB


class LoadProgress:
    """Names a large file at once, and the current file every few seconds, from another thread."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report, self._label = report, "Loading"
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def at(self, file: InputFile) -> None:
        with suppress(OSError):
            size = Path(file.path).stat().st_size
            before, self._label = self._label, printable(f"Loading {file.name} ({size / MB:,.0f} MB)")
            if size > _ANNOUNCED_BYTES and self._label != before:
                self._report(self._label)

    def _tick(self) -> None:
        started = time.monotonic()
        while not self._done.wait(_INTERVAL):
            self._report(f"{self._label}: {time.monotonic() - started:.0f} s")
