"""One visitor's files. They go straight into that visitor's folder, and never into Gradio's shared cache."""

import os
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from launcher.boundary.inputs import Kind
from launcher.boundary.scan import has_suffix
from launcher.boundary.text import one_line, shorten
from launcher.errors import QuillError, UsageError
from quill.contract.limits import MB
from quill.contract.tables import DOCUMENT_SUFFIXES, TABLE_SUFFIXES

MOST_FILES = 50
SUFFIXES = TABLE_SUFFIXES | DOCUMENT_SUFFIXES
_LONGEST_NAME_BYTES = 255


@dataclass(frozen=True)
class Upload:
    path: Path
    """A link with the visitor's name for the file.

    The file itself has a meaningless name, because its path is on a command line that /proc shows to all.
    """
    size: int
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    """What a button calls it, since a name is cleaned on its way to the page."""

    @property
    def kind(self) -> Kind:
        return "data" if has_suffix(self.path.name, TABLE_SUFFIXES) else "docs"


def check_upload(name: str, size: int, files: list[Upload], megabytes: int) -> None:
    """Raise unless this file may join `files`. It replaces one of the same name."""
    shown = shorten(one_line(name), 80)
    if "/" in name or "\0" in name or len(name.encode()) > _LONGEST_NAME_BYTES:
        raise UsageError(f"{shown} can't be a file's name here. Rename it.")
    if not has_suffix(name, SUFFIXES):
        raise UsageError(
            f"{shown} is not in a format that Quill reads ({' '.join(sorted(SUFFIXES))})."
            " Save it as one of them."
        )
    others = [file.size for file in files if file.path.name != name]
    if len(others) >= MOST_FILES:
        raise UsageError(f"{shown} would pass the limit of {MOST_FILES} files. Remove one first.")
    if sum(others) + size > megabytes * MB:
        raise UsageError(
            f"{shown} would take your files past the limit of {megabytes:,} MB. Use fewer or"
            " smaller files; --max-upload raises the limit."
        )


class Uploads:
    def __init__(self, folder: Path, megabytes: int) -> None:
        self._folder, self._megabytes = folder, megabytes
        self._links = Path(tempfile.mkdtemp(dir=folder))
        self._files: dict[str, Upload] = {}
        self._arriving = threading.Lock()

    @property
    def files(self) -> list[Upload]:
        return list(self._files.values())

    @property
    def arriving(self) -> bool:
        return self._arriving.locked()

    def paths(self, kind: Kind) -> list[Path]:
        return [file.path for file in self.files if file.kind == kind]

    @contextmanager
    def receiving(self, name: str, size: int) -> Iterator[Callable[[bytes], object]]:
        """Give a function that takes the `size` bytes. A file that doesn't arrive whole leaves nothing."""
        # One at a time, or several could each pass the check on the total.
        if not self._arriving.acquire(blocking=False):
            raise UsageError("Another file is still being uploaded. Add this one when it is done.")
        stored = self._folder / secrets.token_hex(8)
        try:
            check_upload(name, size, self.files, self._megabytes)
            with stored.open("xb") as file:
                yield file.write
            self.remove(name)
            (self._links / name).symlink_to(stored)
            self._files[name] = Upload(self._links / name, size)
        except BaseException as error:
            stored.unlink(missing_ok=True)
            if isinstance(error, OSError):
                raise QuillError(f"The server could not store the file: {error.strerror}.") from error
            raise
        finally:
            self._arriving.release()

    def remove(self, name: str) -> None:
        if file := self._files.pop(name, None):
            file.path.readlink().unlink()
            file.path.unlink()

    def without_folders(self, message: str) -> str:
        """A visitor knows a file by its name alone."""
        return message.replace(f"{self._links}{os.sep}", "")
