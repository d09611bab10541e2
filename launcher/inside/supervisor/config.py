"""What the launcher tells the supervisor, on its command line."""

import json
from typing import NamedTuple

REFUSED = 78
"""The supervisor's exit status when it can't confine the team."""


class SupervisorConfig(NamedTuple):
    command: list[str]
    scratch: str
    outputs: str
    memory: int
    processes: int
    disk: int
    confine: bool = False
    """No engine shuts the team in, so seccomp and Landlock must."""
    readable: tuple[str, ...] = ()
    """Files and folders that a confined team may read, besides the system's and Python's own."""
    secret: tuple[str, ...] = ()
    """Paths that it must prove unable to read."""
    guarded: tuple[str, ...] = ()
    """Paths that it must prove unable to write."""
    remove: str | None = None
    """A folder to remove at the end, even if the launcher was killed."""

    def command_line(self, python: str) -> list[str]:
        """The inputs' paths come one to an argument, since together they can pass the limit for one."""
        return [
            python,
            "-P",
            "-m",
            "launcher.inside.supervisor",
            json.dumps(self._replace(readable=())),
            *self.readable,
        ]

    @classmethod
    def parse(cls, arguments: list[str]) -> "SupervisorConfig":
        return cls(*json.loads(arguments[0]))._replace(readable=tuple(arguments[1:]))
