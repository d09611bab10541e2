"""What the launcher tells whoever is watching a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Event:
    kind: Literal["status", "thinking", "plan", "code", "output", "error"]
    text: str = ""
    """Free of terminal escapes, but otherwise untrusted."""
    agent: str = "manager"
    step: int = 0
    tokens: int = 0
    """Spent on this question so far."""


Watcher = Callable[[Event], None]


def ignore(_: Event) -> None:
    pass
