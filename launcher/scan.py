"""What in a folder counts as a table or a document."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

RUN_FOLDER = re.compile(r"quill-[0-9a-f]{16}")
_HIDDEN = (".", "~$", "__MACOSX", "__pycache__", "node_modules")
_MARKS_OF_A_RUN = (("audit.jsonl", "transcript.jsonl"), ("report.json", "analysis.ipynb"))
"""For one that was renamed; a replay has no logs. One of these names alone may be the user's own."""
_PEEK_BYTES = 8192
_LOOKS_LIKE_A_TABLE = {
    ".json": re.compile(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(\[\s*\{|\{.*\}\s*\n\s*\{)"),
    ".db": re.compile(rb"\ASQLite format 3"),
    ".txt": re.compile(rb"([\t,;|])[^\r\n]*[\r\n]+[^\r\n]*\1"),
}
"""For suffixes that settings and secrets are saved under too, such as a service account's key."""


def has_suffix(name: str, suffixes: Collection[str]) -> bool:
    return Path(name.lower().removesuffix(".gz")).suffix in suffixes


def scan(folder: Path, suffixes: Collection[str], tables: bool) -> Iterator[Path]:
    """Regular files only. A link counts only if what it leads to would count by itself."""
    root = folder.resolve()
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted(name for name in folders if not _passed_over(Path(parent, name)))
        for path in (Path(parent, name) for name in sorted(names)):
            if not has_suffix(path.name, suffixes) or path.name.startswith(_HIDDEN) or not path.is_file():
                continue
            target = path.resolve()
            if not target.is_relative_to(root) or not has_suffix(target.name, suffixes):
                continue
            if any(part.startswith(_HIDDEN) for part in target.relative_to(root).parts):
                continue
            if not tables or _holds_a_table(target):
                yield path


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
    pattern = _LOOKS_LIKE_A_TABLE.get(path.suffix.lower())
    if pattern is None:
        return True
    with path.open("rb") as file:
        return bool(pattern.search(file.read(_PEEK_BYTES).replace(b"\0", b"")))


def _raise(error: OSError) -> None:
    """A folder that can't be read must not look like one with no data in it."""
    raise error
