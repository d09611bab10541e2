"""Inputs as plain text: those that hold no table, and any other that the model wants to see as it is."""

import json
import tempfile
from pathlib import Path

from quill.contract.folders import suffix_of
from quill.contract.limits import MB
from quill.contract.tables import InputFile
from quill.tables.errors import NoTable, TableError, Unreadable
from quill.tables.formats.json_files import MAX_JSON_OBJECT
from quill.tables.formats.readers import GZIP, magic
from quill.tables.formats.text import as_utf8, chunks, unpacked

MAY_BE_TEXT = (".txt", ".dat", ".json", ".html", ".htm")
"""The tables' suffixes that other text is saved under too."""


def read_text(file: InputFile, encoding: str | None, most_bytes: int) -> str:
    if suffix_of(file.name) in (".pdf", ".docx"):
        raise TableError(f"{file.name} is a document. Use retriever(query).")
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = _as_text(Path(file.path), Path(folder), encoding)
            if path.stat().st_size > most_bytes:
                raise Unreadable(f"it is over {most_bytes // MB} MB. The user can raise that with --memory.")
            return path.read_text(encoding="utf-8-sig", errors="replace")
    except (Unreadable, UnicodeError) as error:
        raise TableError(f"{file.name} can't be read as text: {error}") from None


def is_whole_text(file: InputFile, folder: Path, encoding: str | None) -> bool:
    """Whether a file that holds no table is sound text, and not empty, binary or JSON that is cut short."""
    try:
        path = _as_text(Path(file.path), folder, encoding)
        if suffix_of(file.name) == ".json" and path.stat().st_size <= MAX_JSON_OBJECT:
            json.loads(path.read_bytes())
    except (Unreadable, ValueError):
        return False
    return any(chunk.strip() for chunk in chunks(path))


def _as_text(path: Path, folder: Path, encoding: str | None) -> Path:
    path, _ = as_utf8(unpacked(path, folder) if magic(path).startswith(GZIP) else path, folder, encoding)
    if b"\0" in next(chunks(path), b""):
        raise NoTable("it is binary.")
    return path
