"""One person's uploaded files. A file never changes once it is whole, so conversations can share it."""

import filecmp
import os
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from launcher.boundary.inputs import Kind
from launcher.boundary.text import one_line, shorten
from launcher.errors import QuillError, UsageError
from launcher.ui.visits.timeline import new_id
from quill.contract.folders import suffix_of
from quill.contract.limits import MB
from quill.contract.tables import DOCUMENT_SUFFIXES, TABLE_SUFFIXES

MOST_FILES = 50
SUFFIXES = TABLE_SUFFIXES | DOCUMENT_SUFFIXES
_LONGEST_NAME_BYTES = 255


@dataclass(frozen=True)
class Upload:
    path: Path
    """Alone in a folder that is named like a run folder, so that a scan of the project passes it over."""
    size: int
    added: str

    @classmethod
    def at(cls, path: Path) -> "Upload":
        status = path.stat()
        added = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="milliseconds")
        return cls(path, status.st_size, added)

    @property
    def id(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def kind(self) -> Kind:
        return "data" if suffix_of(self.name) in TABLE_SUFFIXES else "docs"


def check_room(name: str, size: int, others: Sequence[Upload], megabytes: int) -> None:
    shown = shorten(one_line(name), 80)
    if len(others) >= MOST_FILES:
        raise UsageError(f"{shown} would pass the limit of {MOST_FILES} files. Remove one, or zip them.")
    if sum(file.size for file in others) + size > megabytes * MB:
        raise UsageError(
            f"{shown} would take your files past the limit of {megabytes:,} MB. Use fewer or"
            " smaller files; --max-upload raises the limit."
        )


class Uploads:
    def __init__(self, folder: Path, megabytes: int, shared: bool) -> None:
        """On a shared page the limit is on all of a person's files, and no file's real path has its name."""
        self._folder, self._megabytes, self._shared = folder, megabytes, shared
        self._arriving = threading.Lock()

    @property
    def files(self) -> list[Upload]:
        """The uploads, newest first."""
        found = []
        for path in self._folder.glob("quill-*/*"):
            # An output folder may come from anyone, and a link could lead to any of this machine's files.
            if suffix_of(path.name) in SUFFIXES and path.resolve().is_relative_to(self._folder):
                with suppress(OSError):
                    found.append(Upload.at(path))
        return sorted(found, key=lambda file: file.added, reverse=True)

    def find(self, upload_id: str) -> Upload:
        if found := [file for file in self.files if file.id == upload_id]:
            return found[0]
        raise UsageError("That file is no longer here. Add it again.")

    def check(self, name: str, size: int) -> None:
        shown = shorten(one_line(name), 80)
        if "/" in name or "\0" in name or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise UsageError(f"{shown} can't be a file's name here. Rename it.")
        if suffix_of(name) not in SUFFIXES:
            raise UsageError(
                f"{shown} is not in a format that Quill reads ({' '.join(sorted(SUFFIXES))})."
                " Save it as one of them."
            )
        check_room(name, size, self.files if self._shared else [], self._megabytes)

    @contextmanager
    def receiving(self, name: str, size: int) -> Iterator[BinaryIO]:
        """Give a file to fill and pass to `keep`. One that is not kept leaves nothing."""
        # One at a time, or several could each pass the check on the total.
        if not self._arriving.acquire(blocking=False):
            raise UsageError("Another file is still being uploaded. Add this one when it is done.")
        partial = self._folder / f".{new_id()}.partial"
        try:
            self.check(name, size)
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with partial.open("xb") as file:
                yield file
        except OSError as error:
            raise QuillError(f"The server could not store the file: {error.strerror}.") from error
        finally:
            with suppress(OSError):
                partial.unlink()
            self._arriving.release()

    def keep(self, name: str, file: BinaryIO) -> Upload:
        file.close()
        for same in self.files:
            if same.name == name and filecmp.cmp(same.path, file.name, shallow=False):
                return same
        path = self._folder / f"quill-{new_id()}" / name
        path.parent.mkdir()
        if self._shared:
            # The real path is on a command line, which /proc shows to the other visitors' code.
            path.symlink_to(Path(file.name).rename(path.with_name(new_id())))
        else:
            Path(file.name).rename(path)
        return Upload.at(path)

    def delete(self, upload: Upload) -> None:
        shutil.rmtree(upload.path.parent, ignore_errors=True)

    def without_folders(self, message: str) -> str:
        """A person knows an upload by its name alone."""
        return re.sub(re.escape(f"{self._folder}{os.sep}") + r"quill-\w+/", "", message)
