"""Progress on standard error: a live status line on a terminal, plain lines in a pipe."""

import argparse
import select
import shutil
import sys
import termios
import threading
import time
from itertools import count, cycle
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, Self

from launcher.boundary.text import one_line, shorten
from launcher.events import Event
from launcher.terminal.console import ERASE_LINE, has_colour

if TYPE_CHECKING:
    from policy.gateway import Approval

_CODE_LINES = 12


class Display:
    """An `EventHandler` that shows progress. In a `with` block, a terminal also shows the time and tokens."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._quiet, self._verbose = args.quiet, args.verbose
        self._live = has_colour(sys.stderr) and not args.quiet
        self._lock = threading.RLock()
        self._done = threading.Event()
        self._began, self._doing, self._tokens = time.monotonic(), "", 0

    @property
    def hooks(self) -> dict[str, Any]:
        """For `Sandbox`. Only a person at a terminal can approve a request or answer a question."""
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return {"on_event": self}
        return {"on_event": self, "approve": self._approve, "on_question": self._answer}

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
        if event.kind == "notice":
            self._write(f"{event.text}\n")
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
        # Written as a literal, so that nothing invisible can ride along.
        asked = f"Quill wants to {action}:\n  {request.text!r}\nThis leaves your machine. Allow it? [y/N] "
        return self._read_reply(asked).lower() in ("y", "yes")

    def _answer(self, question: str, options: list[str]) -> str:
        # Among options such as 3, 6 and 12 months, a typed 3 must not mean the third.
        lettered = any(character.isdigit() for option in options for character in option)
        choices = dict(zip(ascii_lowercase if lettered else map(str, count(1)), options, strict=False))
        menu = "".join(f"  {label}. {option}\n" for label, option in choices.items())
        ways = f"a {'letter' if lettered else 'number'}, or your own words" if options else "your reply"
        reply = self._read_reply(f"The model asks: {question}\n{menu}Type {ways}: ")
        return reply if reply in options else choices.get(reply.lower(), reply)

    def _read_reply(self, prompt: str) -> str:
        """Return the line that is typed next, or nothing if the question is stopped first."""
        done = self._done
        # What was typed before the prompt was shown can't be a reply to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        with self._lock:
            self._write(prompt)
            while not done.is_set():
                if select.select([sys.stdin], [], [], 0.05)[0] and not done.is_set():
                    return sys.stdin.readline().strip()
            self._write("\n")
            return ""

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
