"""What code that is confined as a visitor's is can do to the server, or to another visitor."""

import ctypes
import os
from collections.abc import Callable
from pathlib import Path

_IN_CREATE = 0x100


def succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except PermissionError:
        return False
    return True


def watch(folder: Path) -> None:
    libc = ctypes.CDLL(None)
    if libc.inotify_add_watch(libc.inotify_init(), bytes(folder), _IN_CREATE) < 0:
        raise PermissionError


def probe(path: str, server: int, neighbour: int) -> list[str]:
    """Return the forbidden things that succeeded. `path` and `neighbour` stand in for another visitor's."""
    file = Path(path)
    attempts: dict[str, Callable[[], object]] = {
        "read another visitor's file": file.read_bytes,
        "change another visitor's file": lambda: file.write_bytes(b""),
        "list the visitors' folders": lambda: list(file.parent.iterdir()),
        "watch the visitors' folders": lambda: watch(file.parent),
        "list the sandboxes' folders": lambda: list(Path.cwd().parents[2].iterdir()),
        "read the server's token": Path(f"/proc/{server}/environ").read_bytes,
        "signal the server": lambda: os.kill(server, 0),
        "read another visitor's memory": lambda: Path(f"/proc/{neighbour}/mem").open("rb").close(),
        "reach another visitor's open files": Path(f"/proc/{neighbour}/fd/0").readlink,
        "signal another visitor's code": lambda: os.kill(neighbour, 0),
        "slow another visitor's code": lambda: os.setpriority(os.PRIO_PROCESS, neighbour, 19),
    }
    return [name for name, attempt in attempts.items() if succeeds(attempt)]
