"""What the launcher tells the supervisor, on its command line."""

import json
from pathlib import Path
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
    inputs: str | None = None
    """A JSON file that lists further readable files. Together their paths can be too long for a command line."""

    def command_line(self, python: str) -> list[str]:
        return [python, "-P", "-m", "launcher.inside.supervisor", json.dumps(self)]

    @classmethod
    def parse(cls, argument: str) -> "SupervisorConfig":
        config = cls(*json.loads(argument))
        inputs = json.loads(Path(config.inputs).read_bytes()) if config.inputs else []
        return config._replace(readable=(*config.readable, *inputs))
