"""A batch's progress on standard error: a bar on a terminal, a line for each question in a pipe."""

import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Self

from launcher.boundary.text import one_line, shorten
from launcher.events import Event
from launcher.runner.outcome import Outcome
from launcher.terminal.console import ERASE_LINE, has_colour

_WIDTH = 20


class ProgressBar:
    def __init__(self, total: int, name: Callable[[Outcome], str], quiet: bool) -> None:
        """`name` gives the word under which an outcome is counted."""
        self._total, self._name, self._quiet = total, name, quiet
        self._live = has_colour(sys.stderr)
        self._lock = threading.Lock()
        self._began = time.monotonic()
        self._counts: Counter[str] = Counter()
        self._timed = self._tokens = 0
        self._said: set[str] = set()

    def __enter__(self) -> Self:
        self._write("")
        return self

    def __exit__(self, *_: object) -> None:
        if self._live and not self._quiet:
            sys.stderr.write(ERASE_LINE)

    def outcome(self, outcome: Outcome, resumed: bool) -> None:
        word = self._name(outcome)
        with self._lock:
            self._counts[word] += 1
            self._tokens += outcome.tokens
            self._timed += not (resumed or outcome.reused)
            cost = f"{outcome.seconds:.1f} s, {outcome.tokens:,} tokens"
            note = "resumed" if resumed else "stored" if outcome.reused else cost
            line = (
                f"[{self._counts.total()}/{self._total}] {outcome.id}: {word} ({note}) {outcome.error or ''}"
            )
            self._write(line if outcome.error or not self._live else "")

    def event(self, event: Event) -> None:
        """Building the image and backing off are told once, not by every sandbox."""
        with self._lock:
            if event.kind == "status" and event.text not in self._said:
                self._said.add(event.text)
                self._write(event.text)

    def _write(self, line: str) -> None:
        if not self._quiet:
            text = f"{shorten(one_line(line), 400)}\n" if line else ""
            sys.stderr.write(f"{ERASE_LINE}{text}{self._bar()}" if self._live else text)
            sys.stderr.flush()

    def _bar(self) -> str:
        done = self._counts.total()
        parts = [f"{done}/{self._total}", *(f"{n} {word}" for word, n in self._counts.items())]
        parts.append(f"{self._tokens:,} tokens")
        if self._timed:
            left = (time.monotonic() - self._began) / self._timed * (self._total - done)
            parts.append(f"{left // 60:.0f}:{int(left % 60):02} left")
        filled = "#" * (_WIDTH * done // self._total)
        return shorten(f"[{filled:-<{_WIDTH}}] {', '.join(parts)}", shutil.get_terminal_size().columns - 1)
