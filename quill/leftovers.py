"""Removes what one conversation's code left in the sandbox, so that the next can use the same loaded tables."""

import os
import shutil
import signal
import stat
from contextlib import suppress
from pathlib import Path

from quill.contract.footprint import descendants

_SHARED_FOLDERS = ("/dev/shm", "/dev/mqueue")
_SHARED_LISTS = ("/proc/sysvipc/shm", "/proc/sysvipc/msg", "/proc/sysvipc/sem")


class Snapshot:
    """The state of all that the model's code can write to, taken before any of it has run."""

    def __init__(self, *folders: str) -> None:
        self._folders = list(map(Path, folders))
        self._entries: dict[Path, tuple[int, ...]] = {}
        for folder in self._folders:
            for path in (folder, *folder.rglob("*")):
                with suppress(FileNotFoundError):
                    self._entries[path] = _state(path)
        self._shared = _shared_memory()

    def restore(self) -> bool:
        """End every other process and remove every new file. Return whether all is as it was."""
        try:
            if not _end_other_processes():
                return False
            for folder in self._folders:
                self._remove_new(folder)
            unchanged = all(_state(path) == state for path, state in self._entries.items())
        except (OSError, RecursionError):
            return False
        return unchanged and _shared_memory() == self._shared

    def _remove_new(self, folder: Path) -> None:
        for path in list(folder.iterdir()):
            if not stat.S_ISDIR(path.lstat().st_mode):
                if path not in self._entries:
                    path.unlink()
            elif path in self._entries:
                self._remove_new(path)
            else:
                shutil.rmtree(path)


def _state(path: Path) -> tuple[int, ...]:
    """Any change to a file moves its ctime, which no process can set back."""
    found = path.lstat()
    return found.st_ino, found.st_mode, 0 if stat.S_ISDIR(found.st_mode) else found.st_ctime_ns


def _shared_memory() -> list[str]:
    """This may be the whole machine's, so it is compared and never cleared."""
    found = [str(path) for folder in _SHARED_FOLDERS for path in sorted(Path(folder).glob("*"))]
    for listing in _SHARED_LISTS:
        with suppress(OSError):
            found.append(Path(listing).read_text())
    return found


def _end_other_processes() -> bool:
    """Return whether this is now the only process below the supervisor, which is its parent."""
    for pid in descendants(os.getpid()):
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    return descendants(os.getppid()) == [os.getpid()]
