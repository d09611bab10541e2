"""A large CSV file that is regular between its titles and its footnotes, for DuckDB to read in one pass.

Whatever `layout` would treat in another way, here or at any row between, sends the file to `layout` instead.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import duckdb

from quill.contract.limits import MB
from quill.tables.formats.dialect import Dialect, Rows
from quill.tables.formats.lines import text_lines
from quill.tables.layout.blocks import side_by_side
from quill.tables.layout.body import INDENT, Body
from quill.tables.layout.header import Said, find_header
from quill.tables.layout.rows import HEAD_ROWS, filled, is_labels, trimmed
from quill.tables.quoting import literal
from quill.tables.raw import SAMPLE_ROWS, RawTable, Row, csv_source, sample_of, staging_path

_END_BYTES = 128 * 1024
_LEAST_BYTES = 4 * _END_BYTES
_TAIL_ROWS = 100
_GAP = re.compile(rb"\n\r?\n(?:\r?\n)*")


def read_directly(
    db: duckdb.DuckDBPyConnection, path: Path, folder: Path, dialect: Dialect, said: Said
) -> RawTable | None:
    """None unless both ends are regular. Its source raises at an irregular row between them."""
    plain = dialect.quote == '"' and dialect.separator and not (dialect.escape or dialect.spaced)
    if not plain or isinstance(said, range) or path.stat().st_size <= _LEAST_BYTES:
        return None
    rows = iter(Rows(text_lines(path), dialect))
    head = list(islice(rows, HEAD_ROWS + 1))
    if not any(map(trimmed, head)) or side_by_side(head):
        return None
    header = find_header(head, said)
    width = len(header.names)
    top = [row for row in head[header.end :] + sample_of(islice(rows, SAMPLE_ROWS - HEAD_ROWS), width) if row]
    if not top or any(len(row) != width for row in top):
        return None
    kept: list[Row] = []
    body = Body(header, kept.append, dialect.separator)
    if not _is_regular(tail := _tail(path, dialect), width):
        if not (cut := _less_footer(path, folder, dialect, body, kept)):
            return None
        path, tail = cut, kept
    if (blanks := _blank_lines(path, dialect, header.end)) is None:
        return None
    body.add_blank_rows(blanks)
    source = csv_source(path, width, f"delim={literal(dialect.delimiter)}, skip={header.end}")
    try:
        first = db.execute(f"FROM {source} LIMIT 1").fetchall()
    except duckdb.Error:
        return None
    if [[cell or "" for cell in row] for row in first] != top[:1]:
        return None
    irregular = f"coalesce({', '.join(f'c{i}' for i in range(width))}) IS NULL"
    irregular += f" OR (c{width - 1} IS NULL AND starts_with(c0, '#'))"
    if 0 not in header.typed:
        irregular += "".join(f" OR starts_with(c0, {literal(space)})" for space in INDENT)
    for row in header.rows:
        index = next(i for i, cell in enumerate(row) if cell)
        irregular += f" OR c{index} = {literal(row[index])}"
    checked = f"(FROM {source} WHERE CASE WHEN {irregular} THEN error('irregular') ELSE true END)"
    table = body.described(
        RawTable(header.names, checked, sample_of(top, width) + tail, header.notes + body.notes())
    )
    return replace(table, styles={row - len(kept): style for row, style in table.styles.items()})


def _is_regular(rows: list[Row], width: int) -> bool:
    """`rows` end the file, where a remark would be."""
    if not rows or any(len(row) != width for row in rows):
        return False
    return all(filled(row) >= min(3, width) and row[0] for row in rows[-2:])


def _ending(path: Path) -> bytes:
    """The last whole lines."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return file.read().partition(b"\n")[2]


def _rows(data: bytes, dialect: Dialect) -> Iterator[Row]:
    text = io.StringIO(data.decode(errors="replace"), newline="")
    return iter(Rows(text, replace(dialect, hinted=False)))


def _tail(path: Path, dialect: Dialect) -> list[Row]:
    """The first of the ending's rows may have begun inside a quoted value."""
    rows = list(_rows(_ending(path).rstrip(b"\r\n") + b"\n", dialect))
    return rows[len(rows) // 2 :][-_TAIL_ROWS:]


def _less_footer(path: Path, folder: Path, dialect: Dialect, body: Body, kept: list[Row]) -> Path | None:
    """The file without its footnotes. `body` reads its last lines, and adds those that are data to `kept`."""
    lines = _ending(path).splitlines(keepends=True)[-_TAIL_ROWS:]
    rows = list(_rows(b"".join(lines).removesuffix(b"\n") + b"\n", dialect))
    while rows and not (rows[0] and all(rows[0][:3])):
        del rows[0], lines[:1]
    if len(rows) != len(lines) or body.take(enumerate(rows)) or not kept or not body.only_footnotes:
        return None
    if kept == rows:
        return path
    end, copy = path.stat().st_size - sum(map(len, lines)), staging_path(folder)
    with path.open("rb") as file, copy.open("wb") as out:
        while out.tell() < end:
            out.write(file.read(min(MB, end - out.tell())))
    with copy.open("a", encoding="utf-8", newline="") as text:
        ending = "\r\n" if lines[0].endswith(b"\r\n") else "\n"
        csv.writer(text, delimiter=dialect.delimiter, lineterminator=ending).writerows(kept)
    return copy


def _blank_lines(path: Path, dialect: Dialect, skip: int) -> int | None:
    """How many there are between rows, where DuckDB passes over them. None if a table may start after one."""
    count = quotes = 0
    with path.open("rb") as file:
        for _ in range(skip):
            file.readline()
        while block := file.read(MB) + file.readline():
            while block[-3:].endswith((b"\n\n", b"\n\r\n")) and (line := file.readline()):
                block += line
            block, seen = b"\n" + block, 0
            for gap in _GAP.finditer(block):
                quotes, seen = quotes + block.count(b'"', seen, gap.start()), gap.start()
                if quotes % 2 or gap.end() == len(block):
                    continue
                count += gap[0].count(b"\n") - 1
                row = next((row for row in _lines_at(block, gap.end(), dialect) if filled(row) > 1), [])
                if is_labels(row):
                    return None
            quotes += block.count(b'"', seen) if b'"' in block else 0
    return count


def _lines_at(block: bytes, start: int, dialect: Dialect) -> Iterator[Row]:
    for _ in range(3):
        end = block.find(b"\n", start) + 1 or len(block)
        yield next(dialect.reader([block[start:end].decode(errors="replace")], strict=False), [])
        start = end
