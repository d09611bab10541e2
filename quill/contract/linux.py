"""The process flags that both sides of the boundary set on themselves."""

import ctypes
import sys
from contextlib import suppress

_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux" and ctypes.CDLL(None, use_errno=True).prctl(option, value, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl failed")


def hide_memory() -> None:
    """Keep this process's memory, environment and open files from other processes of the same user."""
    _prctl(_PR_SET_DUMPABLE, 0)


def adopt_orphans() -> None:
    """Keep every descendant below this process, even one that detaches itself."""
    # Older gVisor lets only process 1 adopt. In a container that is the supervisor, which counts and ends them.
    with suppress(OSError):
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)
