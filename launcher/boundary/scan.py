"""Walk a folder, and say of each file whether the sandbox gets it."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from launcher.errors import UsageError
from quill.contract.folders import HIDDEN, LITTER, OPENING_BYTES, PRIVATE, suffix_of, why_left_out
from quill.contract.limits import MB
from quill.contract.tables import DATABASE_LOGS, DOCUMENT_SUFFIXES, MAX_ROW_BYTES, TABLE_SUFFIXES

_RUN_FOLDER = re.compile(r"quill-[0-9a-f]{16}")
_MARKS_OF_A_RUN = (("audit.jsonl", "transcript.jsonl"), ("report.json", "analysis.ipynb"))
"""For one that was renamed; a replay has no logs. One of these names alone may be the user's own."""
_JOURNAL_FOLDER = re.compile(r"(batch|eval)-[0-9a-f]{8}")
"""Holds a batch's answers and its `.lock`. The name alone may be the user's own, as in `batch-20250131`."""
_MOST_TEXT = 64 * MB
_LINK = (
    "A link is followed only within its folder. To include what it leads to, name it with --data or --docs."
)


def scan(root: Path, kind: str) -> Iterator[tuple[Path, str | None]]:
    """Yield each file, and each folder that is not entered, with the reason why it stays out or with None."""
    for parent, folders, names in os.walk(root, onerror=_raise):
        entered = []
        for path in (Path(parent, name) for name in (*sorted(names), *sorted(folders))):
            if LITTER.fullmatch(path.name) or (path.name in folders and _is_a_run(path)):
                continue
            target = Path(os.path.realpath(path)) if path.is_symlink() else path
            if path.name.startswith((*HIDDEN, "lost+found")) or os.path.exists(path / "pyvenv.cfg"):  # noqa: PTH110
                yield path, PRIVATE
            elif target is not path and not _is_within(root, target):
                yield path, _LINK
            elif path.name in folders:
                entered.append(path.name)
            elif not any(path.name.endswith(e) and path.name.removesuffix(e) in names for e in DATABASE_LOGS):
                yield path, reason_against(target, kind, root)
        folders[:] = entered


def reason_against(path: Path, kind: str, root: Path | None = None) -> str | None:
    """`root` is the folder in which it was found, unless the user named it."""
    suffix = suffix_of(path.name)
    if not path.is_file():
        return "It is not a regular file. Save it to a file, and pass that."
    # Notes of passwords are saved as .txt, so in a folder of documents those get the tests of a data folder.
    if kind == "docs" and not (root and suffix == ".txt"):
        formats = " ".join(sorted(DOCUMENT_SUFFIXES))
        return (
            None if suffix in DOCUMENT_SUFFIXES else f"It is not in a format that --docs takes ({formats})."
        )
    if (
        root
        and suffix not in TABLE_SUFFIXES
        and (path.stat().st_size > _MOST_TEXT or not os.access(path, os.R_OK))
    ):
        return f"It is no table, and is unreadable or over {_MOST_TEXT // MB} MB."
    return why_left_out(str(path).removeprefix(str(root or "")), lambda: _opening(path), named=not root)


def _is_within(root: Path, target: Path) -> bool:
    inside = target.is_relative_to(root) and target.exists()
    return inside and not any(part.startswith(HIDDEN) for part in target.relative_to(root).parts)


def _is_a_run(folder: Path) -> bool:
    marked = any(all(os.path.exists(folder / mark) for mark in marks) for marks in _MARKS_OF_A_RUN)  # noqa: PTH110
    journal = _JOURNAL_FOLDER.fullmatch(folder.name) and os.path.exists(folder / ".lock")  # noqa: PTH110
    return marked or bool(journal or _RUN_FOLDER.fullmatch(folder.name))


def _opening(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            # A whole first row, however long, and the start of the second.
            return file.read(OPENING_BYTES) + file.readline(MAX_ROW_BYTES) + file.read(100)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UsageError(f"{path} is damaged or cut short. Compress it again, or leave it out.") from None


def _raise(error: OSError) -> None:
    """A folder that can't be read must not look like one with no data in it."""
    raise error
