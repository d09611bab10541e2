"""The caps that the supervisor holds, for where an engine sets none or can't (scratch disk)."""

import os
import re
from contextlib import suppress
from pathlib import Path

from launcher.inside.supervisor.config import SupervisorConfig
from quill.contract.footprint import descendants, disk_bytes, footprint

_CHECKS_OVER_CAP = 5
"""Checks in a row over a cap. An honest agent kills its kernel sooner, which costs a step and not the run."""
_FATAL = 4
"""Times a cap at which there is no waiting."""


class Caps:
    def __init__(self, config: SupervisorConfig) -> None:
        self._config = config
        self._strikes = 0

    def breach(self, unread: int) -> str | None:
        """Why the sandbox must end now, if it must. `unread` is the bytes held for the team."""
        config = self._config
        team = descendants(os.getpid())
        used = footprint(team)
        # An engine counts shared memory itself, and only once.
        memory = used.memory + unread + (sum(map(_shared_bytes, team)) if config.confine else 0)
        disk = disk_bytes(Path(config.scratch)) + disk_bytes(Path(config.outputs))
        share, cap = max(
            (memory / config.memory, f"{config.memory >> 20} MB of memory; --memory raises it"),
            (used.threads / config.processes, f"{config.processes} processes"),
            (disk / config.disk, f"{config.disk >> 20} MB of disk"),
        )
        self._strikes = self._strikes + 1 if share > 1 else 0
        if self._strikes >= _CHECKS_OVER_CAP or (share > _FATAL and self._strikes > 1):
            return f"It went past its limit of {cap}."
        return None


def _shared_bytes(pid: int) -> int:
    with suppress(OSError):
        if line := re.search(rb"^RssShmem:\s*(\d+)", Path(f"/proc/{pid}/status").read_bytes(), re.MULTILINE):
            return int(line[1]) * 1024
    return 0
