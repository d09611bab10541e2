"""How much memory, how many threads and how much disk something takes: one measure for both sides."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PAGE = os.sysconf("SC_PAGE_SIZE")


class Footprint(NamedTuple):
    memory: int
    threads: int


def descendants(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        if fields := _stat(int(name)):
            children.setdefault(int(fields[1]), []).append(int(name))
    found = children.pop(root, [])
    for pid in found:
        found.extend(children.pop(pid, []))
    return found


def footprint(pids: list[int]) -> Footprint:
    """Add up the processes' memory and threads, without pages of files, which the system can take back."""
    memory = threads = 0
    for pid in pids:
        with suppress(OSError, IndexError):
            _, resident, of_files, *_ = Path(f"/proc/{pid}/statm").read_bytes().split()
            memory += (int(resident) - int(of_files)) * _PAGE
            threads += int(_stat(pid)[17])
    return Footprint(memory, threads)


def disk_bytes(folder: Path) -> int:
    """Return a folder's size. Each entry counts for at least a block, so that empty files are not free."""
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            with suppress(OSError):
                total += max(4096, os.lstat(f"{parent}/{name}").st_blocks * 512)
    return total


def _stat(pid: int) -> list[bytes]:
    """The fields after the process's name, which may itself hold spaces and brackets."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []
