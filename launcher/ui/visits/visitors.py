"""Who uses the page now: its owner, who stays, and visitors, each of whom is one browser until it is idle."""

import threading
from pathlib import Path
from typing import Self

from launcher.errors import UnavailableError
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.visitor import Visitor

OWNER = "owner"
"""The name in the cookie of whoever runs the page for themselves."""
VISITORS_A_SANDBOX = 5
"""With --max-upload, this bounds the disk that visitors can fill."""
_SWEEP_SECONDS = 0.5


class Visitors:
    def __init__(self, config: PageConfig, folder: Path) -> None:
        self.config, self._folder = config, folder
        self._owner, self._nobody = Visitor(config, None), Visitor(config, folder)
        self._seats: dict[str, Visitor] = {}
        self._leaving: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._sweep, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        with self._lock:
            for browser in list(self._seats):
                self._remove(browser)
            self._owner.close()
            for closing in self._leaving:
                closing.join()

    def find(self, browser: str) -> Visitor | None:
        return self._owner if browser == OWNER else self._seats.get(browser)

    def seen_by(self, browser: str) -> Visitor:
        """Return what a browser may look at, which for a newcomer is nothing. It takes no seat."""
        return self.find(browser) or self._nobody

    def seat(self, browser: str) -> Visitor:
        """Return the browser's visitor, made if there is room."""
        with self._lock:
            if not (visitor := self.find(browser)):
                if len(self._seats) >= (most := self.config.sandboxes * VISITORS_A_SANDBOX):
                    raise UnavailableError(
                        f"Quill is full: it serves {most} visitors at once. Try again later;"
                        " --max-sandboxes raises the limit."
                    )
                visitor = self._seats[browser] = Visitor(self.config, self._folder)
            visitor.touch()
            return visitor

    def dismiss(self, browser: str) -> None:
        with self._lock:
            if browser in self._seats:
                self._remove(browser)

    def _sweep(self) -> None:
        seconds = self.config.idle_minutes * 60
        while not self._ended.wait(_SWEEP_SECONDS):
            with self._lock:
                self._owner.rest_idle(seconds)
                for browser, visitor in list(self._seats.items()):
                    if visitor.idle_seconds > seconds:
                        self._remove(browser)

    def _remove(self, browser: str) -> None:
        closing = threading.Thread(target=self._seats.pop(browser).close, name="closing")
        closing.start()
        self._leaving = [*filter(threading.Thread.is_alive, self._leaving), closing]
