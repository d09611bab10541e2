"""Read an input again for the model: in another way, or cell by cell."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, cast

from quill.contract.folders import suffix_of
from quill.contract.read_options import ReadOptions
from quill.contract.tables import DataProfile, InputFile, TableProfile
from quill.tables.cells.numbers import parse_number, shown_mark
from quill.tables.errors import TableError
from quill.tables.formats.delimited import is_markup, read_opening
from quill.tables.formats.dialect import Rows, sniff
from quill.tables.formats.lines import text_lines
from quill.tables.formats.readers import GZIP, is_workbook, magic
from quill.tables.formats.text import as_utf8, unpacked
from quill.tables.layout.header import Said
from quill.tables.raw import Mark, Row, csv_source, restage, staged_rows, staging

GRID_COLUMNS = {
    "row": "BIGINT",
    "column": "BIGINT",
    "value": "DOUBLE",
    "text": "VARCHAR",
    "bold": "BOOLEAN",
    "indent": "BIGINT",
    "merged": "BOOLEAN",
    "hidden": "BOOLEAN",
}
_SAMPLE_CELLS = 10_000
_CHOICES = {"dates": ("dmy", "mdy"), "decimal": ("point", "comma")}
_SPELLINGS = {".": "point", ",": "comma"}
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xls", ".html", ".htm")


def changed_options(given: ReadOptions, sheet: str, header: object, **others: object) -> ReadOptions:
    """The user's options with the model's over them. Readers also understand `sheet`, and rows as `header`."""
    options: dict[str, Any] = {**given, "sheet": sheet or None}
    for name, value in others.items():
        if value is not None:
            options[name] = _SPELLINGS.get(str(value), value)
            if options[name] not in _CHOICES[name]:
                raise TableError(f"{name} is {' or '.join(map(repr, _CHOICES[name]))}, not {value!r}.")
    if header is not None:
        options["header"] = _header(header)
    return cast(ReadOptions, options)


def _header(header: Any) -> Said:
    if isinstance(header, bool | str) and header in (True, False, "yes", "no"):
        return "yes" if header in (True, "yes") else "no"
    rows = list(header) if isinstance(header, list | tuple | range) else [header]
    if rows and all(hasattr(row, "__index__") and row > 0 for row in rows):
        return range(min(rows), max(rows) + 1)
    raise TableError(
        'header is "yes", "no", or the row or rows that hold the names, counted from 1 as in load_grid.'
    )


def counterpart(table: TableProfile, before: DataProfile, again: DataProfile) -> str:
    """The name that `table` has now that its files or its sheet have been read alone."""
    if again.errors or not again.tables:
        raise TableError(" ".join(error.message for error in again.errors) or "No table is there.")
    if members := {other.name for other in before.tables if other.family == table.name}:
        sizes = Counter(other.family for other in again.tables if other.family)
        if not sizes:
            raise TableError(f"Read that way, the files differ. Load each by itself, as {min(members)!r}.")
        return table.name if table.name in sizes else sizes.most_common(1)[0][0]
    siblings = [t.name for t in _own_tables(before) if (t.file, t.sheet) == (table.file, table.sheet)]
    found = [t.name for t in _own_tables(again)]
    index = siblings.index(table.name) if table.name in siblings else 0
    return found[index if index < len(found) else 0]


def _own_tables(profile: DataProfile) -> list[TableProfile]:
    families = {table.family for table in profile.tables}
    return [table for table in profile.tables if table.name not in families]


def grid_source(file: InputFile, sheet: str, folder: Path, options: ReadOptions, memory: int) -> str:
    """A relation with a row for each cell of the file or sheet that is not empty."""
    path, target = Path(file.path), folder / "cells.csv"
    if magic(path).startswith(GZIP):
        path = unpacked(path, folder)
    if is_workbook(path):
        from quill.tables.formats.workbooks import convert_workbook

        if not (sheets := convert_workbook(path, folder, memory, sheet, grid=True)["sheets"]):
            raise TableError("That sheet has no cells.")
        target = Path(sheets[0]["path"])
    elif suffix_of(file.name) not in _TEXT_SUFFIXES:
        raise TableError("That format has no layout: load_dataset(name, totals=True) gives every cell of it.")
    elif is_markup(opening := read_opening(path := as_utf8(path, folder, options.get("encoding"))[0])):
        from quill.tables.formats.html import html_sheets
        from quill.tables.sheets.grid import write_cells

        write_cells(html_sheets(path)[int(sheet) - 1], target)
    else:
        with staging(target) as write:
            for cell in _text_cells(path, opening):
                write(cell)
    if not is_workbook(path):
        _add_values(target, options.get("decimal"))
    values = [f'c{i}::{kind} AS "{name}"' for i, (name, kind) in enumerate(GRID_COLUMNS.items())]
    cells = csv_source(target, len(values), r"delim=',', new_line='\r\n'")
    return f"(SELECT {', '.join(values)} FROM {cells})"


def _add_values(path: Path, chosen: Mark | None) -> None:
    """Give each cell that spells a number its value, unless the file leaves its decimal mark in doubt."""
    first = filter(None, (parse_number(cell[3].strip()) for cell in islice(staged_rows(path), _SAMPLE_CELLS)))
    mark = chosen or shown_mark(list(first))

    def valued(cell: Row) -> Row:
        if number := parse_number(cell[3].strip()):
            readings = {number.value(own) for own in ([mark] if mark else number.marks)}
            cell[2] = repr(readings.pop() / (100 if number.unit == "%" else 1)) if len(readings) == 1 else ""
        return cell

    restage(path, map(valued, staged_rows(path)))


def _text_cells(path: Path, opening: str) -> Iterator[tuple[object, ...]]:
    for number, row in enumerate(Rows(text_lines(path), sniff(opening)), 1):
        for column, text in enumerate(row, 1):
            if text:
                yield number, column, None, text, False, len(text) - len(text.lstrip()), False, False
