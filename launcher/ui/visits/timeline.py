"""What a visitor's page shows, in order: each reading of the data, and each question."""

import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from launcher.events import Event
from policy.gateway import Approval
from quill.contract.report import Report
from quill.contract.tables import DataProfile

_MOST_EVENTS = 200
_new_id = partial(secrets.token_hex, 8)


@dataclass
class Entry:
    """Written by the visitor's worker thread, and read by requests."""

    id: str = field(default_factory=_new_id, init=False)
    began: float = field(default_factory=time.monotonic, init=False)
    doing: str = field(default="Starting the sandbox", init=False)
    error: str | None = field(default=None, init=False)
    stopping: bool = field(default=False, init=False)
    done: bool = field(default=False, init=False)

    @property
    def seconds(self) -> int:
        return int(time.monotonic() - self.began)

    def see(self, event: Event) -> None:
        self.doing = event.doing or self.doing


@dataclass
class Reading(Entry):
    afresh: bool
    """Earlier questions were about other data."""
    profile: DataProfile | None = None


@dataclass
class Request:
    """A web request that waits for the visitor. A click names its id, so it can't approve a later one."""

    approval: Approval
    id: str = field(default_factory=_new_id)
    allowed: bool = False
    decided: threading.Event = field(default_factory=threading.Event)


@dataclass
class Turn(Entry):
    question: str
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=_MOST_EVENTS))
    tokens: int = 0
    request: Request | None = None
    report: Report | None = None
    files: dict[str, Path] = field(default_factory=dict)
    """All that can be fetched of this turn, by name."""

    def see(self, event: Event) -> None:
        super().see(event)
        self.tokens = max(self.tokens, event.tokens)
        if event.kind not in ("status", "thinking") and event.text.strip():
            self.events.append(event)

    def keep(self, report: Report) -> None:
        names = ("report.html", "analysis.ipynb", *report.table_paths, *report.chart_paths, "audit.jsonl")
        self.files = {name: path for name in names if (path := Path(report.run_dir, name)).is_file()}
        self.report = report
