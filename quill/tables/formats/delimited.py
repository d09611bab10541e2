"""CSV and its kin. DuckDB reads a large, regular file directly; any other goes row by row."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import duckdb

from quill.tables.errors import NoTable
from quill.tables.formats.dialect import Dialect, Rows, sniff
from quill.tables.formats.direct import read_directly
from quill.tables.formats.lines import text_lines
from quill.tables.layout.header import Said
from quill.tables.layout.rows import HEAD_ROWS
from quill.tables.layout.tables import read_grid
from quill.tables.quoting import counted
from quill.tables.raw import Mark, Note, RawTable

_OPENING_CHARACTERS = 128 * 1024


def is_markup(opening: str) -> bool:
    return bool(
        re.match(r"(?i)\s*<(?:!--|(?:!doctype|html|\?xml|table|head|meta|body|div|style|h\d|p)\b)", opening)
    )


def read_opening(path: Path) -> str:
    lines, size = [], 0
    for line in islice(text_lines(path), 2 * HEAD_ROWS):
        lines.append(line)
        if (size := size + len(line)) > _OPENING_CHARACTERS and len(lines) > 5:
            break
    return "".join(lines)


def read_delimited(
    db: duckdb.DuckDBPyConnection, path: Path, folder: Path, said: Said, *, may_be_prose: bool
) -> Iterator[RawTable]:
    opening = read_opening(path)
    if is_markup(opening):
        from quill.tables.formats.html import read_html

        return read_html(path, folder, said)
    dialect = sniff(opening)
    if may_be_prose and _is_prose(opening, dialect):
        raise NoTable("it is prose, not a table.")
    mark: Mark | None = "point" if dialect.separator in (",", " ", "") else None

    def careful() -> Iterator[RawTable]:
        rows = Rows(text_lines(path), dialect)
        for table in read_grid(rows, folder, said, dialect.separator):
            notes = []
            if rows.stray_quotes:
                text = f"stray quotes in {counted(rows.stray_quotes, 'row')} (first: row {rows.first_stray})"
                notes.append(Note(f"{text} read as part of the text", matters=True))
            if not dialect.separator and len(table.names[0].split()) > 3:
                notes.append(Note("no separator found, so each line is read as one value", matters=True))
            yield replace(table, notes=table.notes + notes, mark=mark)

    direct = read_directly(db, path, folder, dialect, said)
    return iter([replace(direct, mark=mark, careful=careful)]) if direct else careful()


def _is_prose(opening: str, dialect: Dialect) -> bool:
    lines = opening.strip().splitlines()
    sentences = sum(bool(re.search(r"[a-z], [a-z]|\w[.!?:]$", line)) for line in lines)
    return (
        len(lines) < 2
        or dialect.agreement < 0.7
        or (dialect.delimiter in ", " and sentences * 2 > len(lines))
    )
