"""What the launcher tells whoever is watching a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Event:
    kind: Literal["status", "notice", "thinking", "plan", "code", "output", "error"]
    """A status passes; a notice is something that the person should be left able to read."""
    text: str = ""
    """Free of terminal escapes, but otherwise untrusted."""
    agent: str = "manager"
    step: int = 0
    tokens: int = 0
    """Spent on this question so far."""

    @property
    def who(self) -> str:
        """The agent's name, to put before the text. The manager goes unnamed."""
        return "" if self.agent == "manager" else f"{self.agent}: "

    @property
    def doing(self) -> str:
        """What a status line says from now on; empty if it stays as it is."""
        return {
            "status": self.text,
            "thinking": f"{self.who}Asking the model",
            "code": f"{self.who}Running step {self.step}",
        }.get(self.kind, "")


EventHandler = Callable[[Event], None]


def ignore(_: Event) -> None:
    pass
