"""Progress on standard error: a live status line on a terminal, plain lines in a pipe."""

import argparse
import select
import shutil
import sys
import termios
import threading
import time
from itertools import cycle
from typing import TYPE_CHECKING, Any, Self

from launcher.boundary.text import one_line, shorten
from launcher.events import Event
from launcher.terminal.console import ERASE_LINE, has_colour

if TYPE_CHECKING:
    from policy.gateway import Approval

_CODE_LINES = 12


class Display:
    """A `EventHandler`. Within a `with` block a terminal also shows the time and tokens ticking."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._quiet, self._verbose = args.quiet, args.verbose
        self._live = has_colour(sys.stderr) and not args.quiet
        self._lock = threading.RLock()
        self._done = threading.Event()
        self._began, self._doing, self._tokens = time.monotonic(), "", 0

    @property
    def hooks(self) -> dict[str, Any]:
        """For `Sandbox`. Only a person at a terminal can approve a request."""
        present = sys.stdin.isatty() and sys.stderr.isatty()
        return {"on_event": self, "approve": self._approve if present else None}

    def __enter__(self) -> Self:
        self._began, self._doing, self._tokens = time.monotonic(), "Starting", 0
        self._done = threading.Event()
        if self._live:
            threading.Thread(target=self._tick, args=(self._done,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._write("")

    def stop(self) -> None:
        """End the ticking, and withdraw a request for approval, which would take the next line typed."""
        self._done.set()

    def __call__(self, event: Event) -> None:
        if self._quiet:
            return
        self._tokens = max(self._tokens, event.tokens)
        who, lines = event.who, event.text.splitlines()
        before, self._doing = self._doing, event.doing or self._doing
        match event.kind:
            case "status":
                if self._doing != before and (self._verbose or not self._live):
                    self._write(f"{event.text}\n")
            case "code":
                if not self._verbose and len(lines) > _CODE_LINES:
                    lines[_CODE_LINES:] = [f"… {len(lines) - _CODE_LINES} more lines"]
                self._block(
                    f"{who}Step {event.step} ({self._cost()})", lines if self._verbose or not who else []
                )
            case "error" if not self._verbose:
                self._block("", [f"! {shorten(one_line(event.text), 300)}"])
            case "plan" | "output" | "error" if self._verbose:
                self._block(f"{who}{event.kind.capitalize()}", lines)

    def _approve(self, request: "Approval") -> bool:
        action = f"search {request.host} for" if request.kind == "search" else "open"
        done = self._done
        # What was typed before the request was shown can't be consent to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        # Written as a literal, so that nothing invisible can ride along.
        with self._lock:
            self._write(
                f"Quill wants to {action}:\n  {request.text!r}\nThis leaves your machine. Allow it? [y/N] "
            )
            while not done.is_set():
                if select.select([sys.stdin], [], [], 0.05)[0] and not done.is_set():
                    return sys.stdin.readline().strip().lower() in ("y", "yes")
            self._write("\n")
            return False

    def _cost(self) -> str:
        return f"{time.monotonic() - self._began:.1f} s, {self._tokens:,} tokens"

    def _block(self, title: str, lines: list[str]) -> None:
        body = "".join(f"  {line}\n" for line in lines)
        self._write((f"{title}\n" if title else "") + (f"\x1b[2m{body}\x1b[0m" if self._live else body))

    def _tick(self, done: threading.Event) -> None:
        for frame in cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"):
            time.sleep(0.1)
            with self._lock:
                if done.is_set():
                    return
                cost = f" ({self._cost()})"
                room = max(shutil.get_terminal_size().columns - len(cost) - 3, 10)
                self._write(f"{frame} {shorten(self._doing, room)}{cost}")

    def _write(self, text: str) -> None:
        with self._lock:
            sys.stderr.write(ERASE_LINE + text if self._live else text)
            sys.stderr.flush()
