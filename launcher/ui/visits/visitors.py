"""Who has a sandbox now. A visitor is one tab of one browser, and is removed on leaving or when idle."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from launcher.errors import UnavailableError
from launcher.render.wording import counted
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.visitor import Visitor

RELOAD_SECONDS = 10
"""A reload looks like leaving, until the page is back."""
_SWEEP_SECONDS = 0.5


@dataclass(frozen=True)
class Caller:
    browser: str
    """From a cookie that no script or link carries, so an address that is passed on opens nothing."""
    tab: str
    """Random, and kept across a reload."""
    page: str = field(default="", compare=False)
    """One load of the page. A duplicated tab is a second page of the same visitor."""


@dataclass
class _Seat:
    visitor: Visitor
    pages: set[str] = field(default_factory=set)
    closed_pages: set[str] = field(default_factory=set)
    left: float = 0

    @property
    def abandoned(self) -> bool:
        return bool(self.left) and self.pages <= self.closed_pages and time.monotonic() > self.left


class Visitors:
    def __init__(self, config: PageConfig, folder: Path) -> None:
        self.config, self._folder = config, folder
        self._seats: dict[Caller, _Seat] = {}
        self._leaving: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._sweep, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        with self._lock:
            for caller in list(self._seats):
                self._remove(caller)
            for closing in self._leaving:
                closing.join()

    def find(self, caller: Caller) -> Visitor | None:
        if (seat := self._seats.get(caller)) and caller.page:
            seat.pages.add(caller.page)
        return seat.visitor if seat else None

    def seat(self, caller: Caller) -> Visitor:
        """The caller's visitor, made if there is room. Looking at the page takes none."""
        with self._lock:
            if caller not in self._seats:
                if len(self._seats) + sum(t.is_alive() for t in self._leaving) >= self.config.sandboxes:
                    raise UnavailableError(
                        f"Quill is full: it serves {counted(self.config.sandboxes, 'visitor')} at once. Close"
                        " another of its tabs, or try again later; --max-sandboxes raises the limit."
                    )
                self._seats[caller] = _Seat(Visitor(self.config, self._folder))
            visitor = self.find(caller)
            assert visitor
            visitor.touch()
            return visitor

    def leave(self, caller: Caller) -> None:
        if seat := self._seats.get(caller):
            seat.closed_pages.add(caller.page)
            seat.left = time.monotonic() + RELOAD_SECONDS

    def dismiss(self, caller: Caller) -> None:
        with self._lock:
            if caller in self._seats:
                self._remove(caller)

    def _sweep(self) -> None:
        while not self._ended.wait(_SWEEP_SECONDS):
            with self._lock:
                for caller, seat in list(self._seats.items()):
                    if seat.abandoned or seat.visitor.idle_seconds > self.config.idle_minutes * 60:
                        self._remove(caller)

    def _remove(self, caller: Caller) -> None:
        closing = threading.Thread(target=self._seats.pop(caller).visitor.close, name="closing")
        closing.start()
        self._leaving = [*filter(threading.Thread.is_alive, self._leaving), closing]
