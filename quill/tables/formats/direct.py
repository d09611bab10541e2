"""A large CSV file that is regular between its titles and its footnotes, for DuckDB to read in one pass."""

import io
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import duckdb

from quill.contract.limits import MB
from quill.contract.read_options import HasHeader
from quill.tables.formats.dialect import Dialect, Rows
from quill.tables.formats.lines import text_lines
from quill.tables.layout.body import Body
from quill.tables.layout.header import Header, find_header
from quill.tables.layout.rows import HEAD_ROWS, filled, trimmed
from quill.tables.layout.totals import label_at
from quill.tables.quoting import literal
from quill.tables.raw import SAMPLE_ROWS, Note, RawTable, Row, csv_source, sample_of

_END_BYTES = 128 * 1024
_LEAST_BYTES = 4 * _END_BYTES
_TAIL_ROWS = 100
_BLANK_LINE = re.compile(rb"\n\r?\n")


def read_directly(
    db: duckdb.DuckDBPyConnection, path: Path, folder: Path, dialect: Dialect, said: HasHeader | None
) -> RawTable | None:
    """None unless both ends are regular. Its source raises at an irregular row between them."""
    plain = dialect.quote == '"' and dialect.separator and not (dialect.escape or dialect.spaced)
    if not plain or path.stat().st_size <= _LEAST_BYTES:
        return None
    rows = iter(Rows(text_lines(path), dialect))
    head = list(islice(rows, HEAD_ROWS))
    if not any(map(trimmed, head)):
        return None
    header = find_header(head, said)
    width = len(header.names)
    top = head[header.end :] + sample_of(islice(rows, SAMPLE_ROWS - HEAD_ROWS), width)
    if not _is_regular(top[::-1], width):
        return None
    notes, must_have = header.notes, range(width)
    if not _is_regular(tail := _tail(path, dialect), width):
        if not (cut := _less_footer(path, folder, dialect, header)):
            return None
        # A report that has footnotes may have headings too: rows with only a first cell.
        path, notes, must_have = cut[0], notes + cut[1], range(1, width)
        if not _is_regular(tail := _tail(path, dialect), width):
            return None
    source = csv_source(path, width, f"delim={literal(dialect.delimiter)}, skip={header.end}")
    try:
        first = db.execute(f"FROM {source} LIMIT 1").fetchall()
    except duckdb.Error:
        return None
    if [[cell or "" for cell in row] for row in first] != top[:1]:
        return None
    irregular = f"coalesce({', '.join(f'c{i}' for i in must_have)}) IS NULL"
    for row in header.rows:
        index = next(i for i, cell in enumerate(row) if cell)
        irregular += f" OR c{index} = {literal(row[index])}"
    checked = f"(FROM {source} WHERE CASE WHEN {irregular} THEN error('irregular') ELSE true END)"
    return RawTable(header.names, checked, sample_of(top, width) + tail, notes)


def _is_regular(rows: list[Row], width: int) -> bool:
    """`rows` end at an edge of the table, where a total or a remark would be."""
    if not rows or any(len(row) != width for row in rows):
        return False
    edge = rows[-1]
    return label_at(edge) is None and filled(edge) >= min(3, width) and bool(edge[0])


def _ending(path: Path) -> bytes:
    """The last whole lines."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return file.read().partition(b"\n")[2]


def _rows(data: bytes, dialect: Dialect) -> list[Row]:
    text = io.StringIO(data.decode(errors="replace"), newline="")
    return list(Rows(text, replace(dialect, hinted=False)))


def _tail(path: Path, dialect: Dialect) -> list[Row]:
    """The first of the ending's rows may have begun inside a quoted value."""
    rows = _rows(_ending(path).rstrip(b"\r\n") + b"\n", dialect)
    return rows[len(rows) // 2 :][-_TAIL_ROWS:]


def _less_footer(
    path: Path, folder: Path, dialect: Dialect, header: Header
) -> tuple[Path, list[Note]] | None:
    """A copy of the file without its footnotes, and the notes on them."""
    lines = _ending(path).splitlines(keepends=True)[-_TAIL_ROWS:]
    rows = _rows(b"".join(lines).removesuffix(b"\n") + b"\n", dialect)
    kept: list[Row] = []
    body = Body(header, kept.append, dialect.separator)
    next_table = body.take(enumerate(rows))
    if next_table or len(rows) != len(lines) or not 0 < len(kept) < len(rows) or kept != rows[: len(kept)]:
        return None
    if len(header.names) < 2 or not _is_regular(kept, len(header.names)):
        return None
    end, copy = path.stat().st_size - sum(map(len, lines[len(kept) :])), folder / "body.csv"
    with path.open("rb") as file, copy.open("wb") as out:
        out.writelines(islice(file, header.end))
        while file.tell() < end:
            block = (file.read(MB) + file.readline())[: end - out.tell()]
            # DuckDB passes over blank lines, and another table may start after one.
            if _BLANK_LINE.search(b"\n" + block):
                return None
            out.write(block)
    return copy, body.notes()
