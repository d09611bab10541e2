"""Choose which of the user's files a sandbox gets, and under what names. Nothing else of theirs is exposed."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from launcher import assets
from launcher.boundary.scan import has_suffix, scan
from launcher.errors import UsageError, require_utf8
from quill.contract.report import InputHash
from quill.contract.tables import DATABASE_LOGS, DOCUMENT_SUFFIXES, TABLE_SUFFIXES, ReadError

Kind = Literal["data", "docs"]

MOST_FILES = 1000
RUN_AS_USER = 'docker run --user "$(id -u):$(id -g)" -e HF_TOKEN -v "$PWD/data:/data:ro" -v "$PWD/outputs:/outputs" quill-sandbox "question"'  # noqa: E501
_SUFFIXES = {"data": TABLE_SUFFIXES, "docs": DOCUMENT_SUFFIXES}
_PACKED = {".gz", ".parquet", ".xlsx", ".xlsm", ".ods"}
_PACKING = 10


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    """With links resolved."""
    kind: Kind
    scanned: bool = False
    companion: bool = False
    """Part of another input, as a SQLite database's write-ahead log is."""


@dataclass(frozen=True)
class Inputs:
    files: tuple[Input, ...]
    folders: tuple[str, ...] = ()
    sample: bool = False
    unfollowed: tuple[str, ...] = ()
    """Links in the folders that lead out of them, or to nothing that a scan would take."""
    _stamps: list[tuple[int, int]] = field(default_factory=list, compare=False)

    def __post_init__(self) -> None:
        self._stamps.extend(map(_stamp, self.files))

    def of_kind(self, kind: Kind) -> list[Input]:
        return [file for file in self.files if file.kind == kind and not file.companion]

    @property
    def skipped(self) -> list[ReadError]:
        return [ReadError(file=name, message=_unfollowed([name])) for name in self.unfollowed]

    @property
    def caveats(self) -> list[str]:
        """Name what was left out, so that an answer from some of a folder does not pass for one from all."""
        return [_unfollowed(self.unfollowed)] if self.unfollowed else []

    @property
    def unpacked_bytes(self) -> int:
        """An estimate, for sizing the scratch disk and the wait for the load."""
        sizes = zip(self.files, self._stamps, strict=True)
        return sum(
            size * (_PACKING if Path(f.name).suffix.lower() in _PACKED else 1) for f, (size, _) in sizes
        )

    @cached_property
    def hashes(self) -> list[InputHash]:
        found = []
        for file in self.files:
            with _reading(), file.path.open("rb") as stream:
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

    def with_files(self, files: Sequence[Input]) -> "Inputs":
        return Inputs(tuple(files), self.folders, self.sample, self.unfollowed)


def gather(data: Sequence[Path], docs: Sequence[Path]) -> Inputs:
    """Find the files to hand over. With none named, they are the image's /data mount, or else the sample."""
    data, docs = data or mounted("/data"), docs or mounted("/docs")
    links: list[str] = []
    tables = _find(data or assets.SAMPLE_DATA, "data", links)
    sample = {file.path for file in tables} <= {path.resolve() for path in assets.SAMPLE_DATA}
    documents = _find(docs or ([assets.SAMPLE_DOCS] if sample else []), "docs", links)
    logs = [
        replace(file, name=file.name + ending, path=log, companion=True)
        for file in tables
        for ending in DATABASE_LOGS
        if (log := Path(f"{file.path}{ending}")).is_file() and not log.is_symlink()
    ]
    folders = tuple(str(path) for path in (*data, *docs) if path.is_dir())
    return Inputs((*tables, *logs, *documents), folders, sample, tuple(links))


def denied(path: object, action: str) -> UsageError:
    advice = (
        f"Run the container as yourself:\n  {RUN_AS_USER}" if assets.IN_IMAGE else "Check its permissions."
    )
    return UsageError(f"Quill may not {action} {path}. {advice}")


def mounted(folder: str) -> list[Path]:
    path = Path(folder)
    try:
        return (
            [path] if assets.IN_IMAGE and path.exists() and (path.is_mount() or any(path.iterdir())) else []
        )
    except PermissionError as error:
        raise denied(path, "read") from error


def _find(paths: Sequence[Path], kind: Kind, links: list[str]) -> list[Input]:
    found: dict[Path, Input] = {}
    with _reading():
        for file in (file for path in paths for file in _files_at(path, kind, links)):
            require_utf8(str(file.path), "A file's path")
            if not os.access(file.path, os.R_OK):
                raise denied(file.path, "read")
            if file.path not in found or not file.scanned:
                found[file.path] = file
            if len(found) > MOST_FILES:
                raise UsageError(f"--{kind} holds more than {MOST_FILES} files. Name the ones that matter.")
    return _named_apart(list(found.values()))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise denied(error.filename, "read") from error
    except OSError as error:
        raise UsageError(f"{error.filename or 'An input'} can't be read: {error.strerror}.") from error


def _files_at(path: Path, kind: Kind, links: list[str]) -> Iterator[Input]:
    formats = " ".join(sorted(_SUFFIXES[kind]))
    if path.is_dir():
        empty = True
        for found, taken in scan(path, _SUFFIXES[kind], tables=kind == "data"):
            name = _safe(found.relative_to(path).as_posix())
            if taken:
                empty = False
                yield Input(name, found.resolve(), kind, scanned=True)
            else:
                links.append(name)
        if empty:
            advice = " Check the path in docker run's -v." if assets.IN_IMAGE else ""
            advice = f" {_unfollowed(links)}" if links else advice
            raise UsageError(f"The folder {path} holds no file that Quill reads ({formats}).{advice}")
    elif not path.exists():
        raise UsageError(f"{path} does not exist. Check the path given to --{kind}.")
    elif not path.is_file():
        raise UsageError(f"{path} is not a regular file. Save it to a file, and pass that.")
    elif not has_suffix(path.name, _SUFFIXES[kind]):
        raise UsageError(
            f"{path} is not in a format that --{kind} takes ({formats}). Save it as one of them."
        )
    else:
        yield Input(_safe(path.name), path.resolve(), kind)


def _unfollowed(links: Sequence[str]) -> str:
    more = f" and {len(links) - 3} more" if len(links) > 3 else ""
    return (
        f"Not read: {', '.join(links[:3])}{more}. A link is followed only within its folder. "
        "To include what it leads to, name it with --data or --docs."
    )


def _safe(name: str) -> str:
    """Return a name that is fit for prompts, paths and JSON."""
    return "".join(c if c.isprintable() else "_" for c in name).lstrip(".")


def _named_apart(files: list[Input]) -> list[Input]:
    """Files of one name are told apart by their folders, and failing that by a number."""
    uses = Counter(file.name for file in files)
    taken: set[str] = set()
    apart = []
    for file in files:
        name = wanted = (
            file.name if uses[file.name] == 1 else _safe(f"{file.path.parent.name or '_'}/{file.name}")
        )
        for number in range(2, len(files) + 2):
            if name not in taken:
                break
            name = f"{number}/{wanted}"
        taken.add(name)
        apart.append(replace(file, name=name))
    return apart


def _stamp(file: Input) -> tuple[int, int]:
    with _reading():
        status = file.path.stat()
    return status.st_size, status.st_mtime_ns


NO_INPUTS = Inputs(())
