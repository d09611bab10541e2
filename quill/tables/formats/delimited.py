"""CSV and its kin. DuckDB reads a large, regular file directly; any other goes row by row."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import duckdb

from quill.contract.limits import MB
from quill.contract.tables import MAX_ROW_BYTES, HasHeader
from quill.tables.errors import NoTable, Unreadable
from quill.tables.formats.dialect import Dialect, Rows, sniff
from quill.tables.layout.body import read_grid
from quill.tables.layout.header import find_header
from quill.tables.layout.rows import HEAD_ROWS, filled, trimmed
from quill.tables.layout.totals import label_at
from quill.tables.quoting import counted, literal
from quill.tables.raw import SAMPLE_ROWS, Mark, Note, RawTable, Row, csv_source, sample_of

_END_BYTES = 128 * 1024
DIRECT_BYTES = 4 * _END_BYTES


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        while block := file.read(_END_BYTES) + file.readline(MAX_ROW_BYTES + 1):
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


def _opening(path: Path) -> str:
    lines, size = [], 0
    for line in islice(_lines(path), 2 * HEAD_ROWS):
        lines.append(line)
        if (size := size + len(line)) > _END_BYTES and len(lines) > 5:
            break
    return "".join(lines)


def read_delimited(
    db: duckdb.DuckDBPyConnection, path: Path, folder: Path, said: HasHeader | None, *, may_be_prose: bool
) -> Iterator[RawTable]:
    opening = _opening(path)
    if re.match(r"(?i)\s*<(?:!doctype|html|\?xml|table|head|meta)", opening):
        raise NoTable("it is a web page or XML, not a table. Open it in a spreadsheet and save it as CSV.")
    dialect = sniff(opening)
    if may_be_prose and _is_prose(opening, dialect):
        raise NoTable("it is prose, not a table.")
    mark: Mark | None = "point" if dialect.separator in (",", " ", "") else None

    def careful() -> Iterator[RawTable]:
        rows = Rows(_lines(path), dialect)
        for table in read_grid(rows, folder, said, dialect.separator):
            notes = []
            if rows.stray_quotes:
                text = f"stray quotes in {counted(rows.stray_quotes, 'row')} (first: row {rows.first_stray})"
                notes.append(Note(f"{text} read as part of the text", matters=True))
            if not dialect.separator and len(table.names[0].split()) > 3:
                notes.append(Note("no separator found, so each line is read as one value", matters=True))
            yield replace(table, notes=table.notes + notes, mark=mark)

    direct = _direct(db, path, dialect, said) if path.stat().st_size > DIRECT_BYTES else None
    return iter([replace(direct, mark=mark, careful=careful)]) if direct else careful()


def _is_prose(opening: str, dialect: Dialect) -> bool:
    lines = opening.strip().splitlines()
    sentences = sum(bool(re.search(r"[a-z], [a-z]|\w[.!?:]$", line)) for line in lines)
    return (
        len(lines) < 2
        or dialect.agreement < 0.7
        or (dialect.delimiter in ", " and sentences * 2 > len(lines))
    )


def _tail(path: Path, dialect: Dialect) -> list[Row]:
    with path.open("rb") as file:
        file.seek(-_END_BYTES, io.SEEK_END)
        text = file.read().decode(errors="replace").partition("\n")[2].rstrip("\r\n") + "\n"
    rows = list(Rows(io.StringIO(text, newline=""), replace(dialect, hinted=False)))
    return rows[len(rows) // 2 :][-100:]


def _direct(
    db: duckdb.DuckDBPyConnection, path: Path, dialect: Dialect, said: HasHeader | None
) -> RawTable | None:
    """The table as DuckDB would read it, if both ends of the file are regular."""
    if dialect.quote != '"' or dialect.escape or dialect.spaced or not dialect.separator:
        return None
    rows = iter(Rows(_lines(path), dialect))
    head = list(islice(rows, HEAD_ROWS))
    if not any(map(trimmed, head)):
        return None
    header = find_header(head, said)
    width = len(header.names)
    top = head[header.end :]
    top += sample_of(islice(rows, SAMPLE_ROWS - HEAD_ROWS), width)
    tail = _tail(path, dialect)
    if not top or not tail or any(len(row) != width for row in top + tail):
        return None
    if any(
        label_at(row) is not None or filled(row) < min(3, width) or not row[0] for row in (top[0], tail[-1])
    ):
        return None
    source = csv_source(path, width, f"delim={literal(dialect.delimiter)}, skip={header.end}")
    try:
        first = db.execute(f"FROM {source} LIMIT 1").fetchall()
    except duckdb.Error:
        return None
    if [[cell or "" for cell in row] for row in first] != top[:1]:
        return None
    irregular = f"coalesce({', '.join(f'c{i}' for i in range(width))}) IS NULL"
    for row in header.rows:
        index = next(i for i, cell in enumerate(row) if cell)
        irregular += f" OR c{index} = {literal(row[index])}"
    checked = f"(FROM {source} WHERE CASE WHEN {irregular} THEN error('irregular') ELSE true END)"
    return RawTable(header.names, checked, sample_of(top, width) + tail, header.notes)
