"""A UTF-8 file's lines, each within the limit for a row."""

import io
from collections.abc import Iterator
from pathlib import Path

from quill.contract.limits import MB
from quill.contract.tables import MAX_ROW_BYTES
from quill.tables.errors import NoTable, Unreadable

_BLOCK = 128 * 1024


def text_lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        while block := file.read(_BLOCK) + file.readline(MAX_ROW_BYTES + 1):
            lines = io.StringIO(block, newline="").readlines()
            if len(lines[-1]) > MAX_ROW_BYTES:
                raise Unreadable(
                    f"it has a line of over {MAX_ROW_BYTES // MB} MB, which is the limit for a row."
                )
            if "\0" in block:
                raise NoTable(
                    "it holds NUL bytes, so it is binary or damaged. Export the table as CSV again."
                )
            yield from lines[:-1] if lines[-1] == "\x1a" else lines
