"""What in a folder counts as a table or a document."""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from pathlib import Path

from launcher.errors import UsageError
from quill.contract.tables import MAX_ROW_BYTES

RUN_FOLDER = re.compile(r"quill-[0-9a-f]{16}")
_HIDDEN = (".", "~$", "__MACOSX", "__pycache__", "node_modules")
_MARKS_OF_A_RUN = (("audit.jsonl", "transcript.jsonl"), ("report.json", "analysis.ipynb"))
"""For one that was renamed; a replay has no logs. One of these names alone may be the user's own."""
_PEEK_BYTES = 8192
_RECORDS = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(\[\s*\{|\{.*\}[ \t\r]*\n\s*\{)")


def _has_separators(opening: bytes) -> bool:
    used = [set(line).intersection(b"\t,;|") for line in opening.splitlines() if line]
    return any(upper & lower for upper, lower in pairwise(used))


_LOOKS_LIKE_A_TABLE: dict[str, Callable[[bytes], object]] = {
    ".json": _RECORDS.match,
    ".db": lambda opening: opening.startswith(b"SQLite format 3"),
    ".txt": _has_separators,
}
"""For suffixes that settings and secrets are saved under too, such as a service account's key."""


def has_suffix(name: str, suffixes: Collection[str]) -> bool:
    return _suffix(name) in suffixes


def _suffix(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def scan(folder: Path, suffixes: Collection[str], tables: bool) -> Iterator[tuple[Path, bool]]:
    """Each regular file that counts, with True; with False, each link whose target would not count by itself."""
    root = folder.resolve()
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted(name for name in folders if not _passed_over(Path(parent, name)))
        files = sorted(name for name in names if has_suffix(name, suffixes) and not name.startswith(_HIDDEN))
        for path in (Path(parent, name) for name in (*files, *folders)):
            target = Path(os.path.realpath(path))
            if not _is_within(root, target) or not (target.is_dir() or has_suffix(target.name, suffixes)):
                yield path, False
            elif target.is_file() and (not tables or _holds_a_table(target)):
                yield path, True


def _is_within(root: Path, target: Path) -> bool:
    return (
        target.is_relative_to(root)
        and not any(part.startswith(_HIDDEN) for part in target.relative_to(root).parts)
        and target.exists()
    )


def _passed_over(folder: Path) -> bool:
    name = folder.name
    return (
        name.startswith(_HIDDEN)
        or name == "lost+found"
        or bool(RUN_FOLDER.fullmatch(name))
        or (folder / "pyvenv.cfg").exists()
        or any(all((folder / mark).exists() for mark in marks) for marks in _MARKS_OF_A_RUN)
    )


def _holds_a_table(path: Path) -> bool:
    looks_right = _LOOKS_LIKE_A_TABLE.get(_suffix(path.name))
    if looks_right is None:
        return True
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            # A whole first row, however long, and the start of the second.
            opening = file.read(_PEEK_BYTES) + file.readline(MAX_ROW_BYTES) + file.read(_PEEK_BYTES)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UsageError(f"{path} is damaged or cut short. Compress it again, or leave it out.") from None
    return bool(looks_right(opening.replace(b"\0", b"")))


def _raise(error: OSError) -> None:
    """A folder that can't be read must not look like one with no data in it."""
    raise error
