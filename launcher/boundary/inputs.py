"""Choose which of the user's files a sandbox gets. Nothing else of theirs is exposed."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from launcher import assets
from launcher.boundary.scan import reason_against, scan
from launcher.errors import UsageError, require_utf8
from launcher.presentation.file_messages import denied, nothing_in, reading_inputs, refused, summarised
from launcher.presentation.file_names import folder_of, safe_name, unique_names
from quill.contract.folders import MOST_FILES, PRIVATE, is_document
from quill.contract.report import InputHash
from quill.contract.tables import DATABASE_LOGS, ReadError

Kind = Literal["data", "docs"]

NOTES = "notes.md"
_PACKED = (".gz", ".zip", ".parquet", ".feather", ".arrow", ".zsav", ".xlsx", ".xlsm", ".ods")
_PACKING = 10


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    """With links resolved."""
    kind: Kind
    folder: str = ""
    """The name of the folder that `name` starts from."""
    scanned: bool = False
    companion: bool = False
    """Part of another input, as a SQLite database's write-ahead log is."""

    def __post_init__(self) -> None:
        """Refuse a name that would put the file outside the sandbox's data folder, whoever chose it."""
        name = self.name
        if not name.isprintable() or name.startswith((".", "/")) or ".." in name.split("/"):
            raise UsageError(f"No input can have the name {name!a}. A run's report that gives it is damaged.")


@dataclass(frozen=True)
class Inputs:
    files: tuple[Input, ...]
    folders: tuple[str, ...] = ()
    sample: bool = False
    skipped: tuple[ReadError, ...] = ()
    private: int = 0
    """How many hidden or private files were left out, besides `skipped`."""
    _stamps: list[tuple[int, int]] = field(default_factory=list, init=False, compare=False)

    def __post_init__(self) -> None:
        self._stamps.extend(map(_stamp, self.files))

    def of_kind(self, kind: Kind) -> list[Input]:
        """Return the data files or the documents. A README beside the data is among both."""
        files = (f for f in self.files if f.kind == kind or (kind == "docs" and is_document(f.name)))
        return list({file.path: file for file in files if not file.companion}.values())

    @property
    def unpacked_bytes(self) -> int:
        """An estimate, for sizing the scratch disk and the wait for the load."""
        sizes = zip(self.files, self._stamps, strict=True)
        return sum(size * (_PACKING if f.name.lower().endswith(_PACKED) else 1) for f, (size, _) in sizes)

    @cached_property
    def hashes(self) -> list[InputHash]:
        found = []
        for file in self.files:
            with reading_inputs(), file.path.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
                size = stream.tell()
            found.append(
                InputHash(name=file.name, kind=file.kind, path=str(file.path), bytes=size, sha256=digest)
            )
        return found

    def check_unchanged(self) -> None:
        """Raise if a file has changed, since the hashes must be those of what was loaded."""
        for file, stamp in zip(self.files, self._stamps, strict=True):
            if not file.path.exists() or _stamp(file) != stamp:
                raise UsageError(
                    f"{file.path} changed while it was being read. Ask again once it is complete."
                )


def gather(data: Sequence[Path], docs: Sequence[Path], out: Path | None = None) -> Inputs:
    """Find the files to hand over. With none named, they are the image's /data mount, or else the sample.

    The notes in `out` go with each question, so they are no part of a folder of data that holds them.
    """
    data, docs = data or mounted("/data"), docs or mounted("/docs")
    left_out: dict[Path, ReadError] = {}
    tables = _find(data or assets.SAMPLE_DATA, "data", left_out)
    sample = {file.path for file in tables} <= {path.resolve() for path in assets.SAMPLE_DATA}
    documents = _find(docs or ([assets.SAMPLE_DOCS] if sample else []), "docs", left_out)
    logs = [
        replace(file, name=file.name + ending, path=log, companion=True)
        for file in tables
        for ending in DATABASE_LOGS
        if (log := Path(f"{file.path}{ending}")).is_file() and not log.is_symlink()
    ]
    notes = out and Path(os.path.realpath(out), NOTES)
    files = tuple(file for file in (*tables, *logs, *documents) if not (file.scanned and file.path == notes))
    unread = [left_out[path] for path in left_out.keys() - {file.path for file in files}]
    skipped = tuple(summarised(sorted(unread, key=lambda file: file.file)))
    folders = tuple(str(path) for path in (*data, *docs) if path.is_dir())
    return Inputs(files, folders, sample, skipped, sum(file.message == PRIVATE for file in unread))


def mounted(folder: str) -> list[Path]:
    path = Path(folder)
    with reading_inputs():
        there = assets.IN_IMAGE and path.exists() and (path.is_mount() or any(path.iterdir()))
    return [path] if there else []


def _find(paths: Sequence[Path], kind: Kind, left_out: dict[Path, ReadError]) -> list[Input]:
    found: dict[Path, Input] = {}
    with reading_inputs():
        for file in (file for path in paths for file in _files_at(path, kind, left_out)):
            require_utf8(str(file.path), "A file's path")
            if not os.access(file.path, os.R_OK):
                raise denied(file.path, "read")
            if file.path not in found or not file.scanned:
                found[file.path] = file
            if len(found) > MOST_FILES:
                raise UsageError(f"--{kind} holds more than {MOST_FILES} files. Name the ones that matter.")
    names = unique_names([(file.name, file.path) for file in found.values()])
    return [
        replace(file, name=name, folder=folder_of(name, file.path))
        for file, name in zip(found.values(), names, strict=True)
    ]


def _files_at(path: Path, kind: Kind, left_out: dict[Path, ReadError]) -> Iterator[Input]:
    if not path.is_dir():
        if reason := reason_against(path, kind):
            raise refused(path, kind, reason)
        yield Input(safe_name(path.name), path.resolve(), kind)
        return
    root, empty = path.resolve(), True
    for found, reason in scan(root, kind):
        name = safe_name(str(found).removeprefix(str(root)).lstrip("/"))
        if reason:
            left_out.setdefault(found, ReadError(file=name, message=reason))
        else:
            empty = False
            yield Input(name, found.resolve(), kind, scanned=True)
    if empty:
        raise nothing_in(path, [file for place, file in left_out.items() if place.is_relative_to(root)])


def _stamp(file: Input) -> tuple[int, int]:
    with reading_inputs():
        status = file.path.stat()
    return status.st_size, status.st_mtime_ns


NO_INPUTS = Inputs(())
