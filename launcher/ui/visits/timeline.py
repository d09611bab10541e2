"""What a conversation shows, in order: the loading of its data, and each question."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

from launcher.events import Event
from policy.gateway import Approval
from quill.contract.report import Report

_MOST_EVENTS = 200
new_id = partial(secrets.token_hex, 8)


def address_of(report: Report) -> str:
    """Name an answer in a way that outlasts the server. One from Quill 0.1 has only its folder's name."""
    return report.turn or Path(report.run_dir).name


@dataclass
class Entry:
    """A piece of work, written by the conversation's thread and read by requests."""

    id: str = field(default_factory=new_id, init=False)
    began: float = field(default_factory=time.monotonic, init=False)
    doing: str = field(default="Starting the sandbox", init=False)
    tokens: int = field(default=0, init=False)
    notices: list[str] = field(default_factory=list, init=False)
    error: str | None = field(default=None, init=False)
    stopping: bool = field(default=False, init=False)
    done: bool = field(default=False, init=False)

    @property
    def seconds(self) -> int:
        return int(time.monotonic() - self.began)

    def see(self, event: Event) -> None:
        self.doing = event.doing or self.doing
        self.tokens = max(self.tokens, event.tokens)
        if event.kind == "notice":
            self.notices.append(event.text)


@dataclass
class Request:
    """A web request or a question that waits for the person. A reply names its id, so it fits no later one."""

    approval: Approval | None = None
    question: str = ""
    options: Sequence[str] = ()
    id: str = field(default_factory=new_id)
    reply: str = ""
    answered: threading.Event = field(default_factory=threading.Event)


@dataclass
class Turn(Entry):
    question: str
    asked: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    replies: list[tuple[str, str]] = field(default_factory=list)
    """Each question back, with what the person answered."""
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=_MOST_EVENTS))
    request: Request | None = None
    report: Report | None = None

    @classmethod
    def stored(cls, report: Report) -> Self:
        replies = [(asked.question, asked.reply) for asked in report.clarifications]
        turn = cls(report.question, report.created, replies, report=report)
        turn.done = True
        return turn

    def see(self, event: Event) -> None:
        super().see(event)
        if event.kind in ("plan", "code", "output", "error") and event.text.strip():
            self.events.append(event)
