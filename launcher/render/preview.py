"""The part of a saved table that a report shows, with its cells written as an analyst would."""

import io
import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from launcher.boundary import spreadsheet
from launcher.boundary.text import one_line, shorten
from launcher.presentation.column_formats import Hints, Value, formatted
from launcher.render import wording
from quill.contract.limits import OUTPUT_BYTES

_WHOLE_ROWS = 30
"""A table of up to this many rows is shown whole; a longer one, only its first `_FIRST_ROWS`."""
_FIRST_ROWS = 15
_WHOLE_COLUMNS, _WHOLE_CHARACTERS = 14, 100
"""A year of months with a label and a total is shown whole, if its cells are short enough for a page."""
_FIRST_COLUMNS = 10
_CELL_CHARACTERS = 200
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:e[-+]\d\d?)?", re.ASCII)
_FORMULA_GUARD = re.compile(r"\A'(?=[-=+@])")
_SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)*")
_ACRONYMS = ("id", "sku", "usd", "eur", "gbp", "ci", "aov", "arr", "mrr", "kpi", "nps")


@dataclass(frozen=True)
class Preview:
    file: str
    title: str
    extent: str
    """What is left out, or why nothing is shown; empty for a whole table."""
    header: list[str] = field(default_factory=list)
    rows: list[tuple[str, ...]] = field(default_factory=list)
    numeric: set[int] = field(default_factory=set)


def previews(path: Path, hints: Hints) -> list[Preview]:
    """Return one for a CSV file, and one for each sheet of a workbook."""
    try:
        sheets = _read_workbook(path) if path.suffix == ".xlsx" else [_read_csv(path)]
    except ValueError as error:
        return [Preview(path.name, label(path.stem), f"Not shown: {error}")]
    return [_preview(path.name, name, rows, total, hints) for name, rows, total in sheets if rows]


def label(name: str) -> str:
    """Return `Order ID` for `order_id`. A name that is not in snake case stays as it was written."""
    if not _SNAKE_CASE.fullmatch(name):
        return shorten(one_line(name), _CELL_CHARACTERS)
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in name.split("_"))
    return text if re.match(r"[npt]\b", text) else text[0].upper() + text[1:]


def _read_csv(path: Path) -> tuple[str, list[list[Value]], int]:
    with path.open("rb") as file:
        data = file.read(OUTPUT_BYTES)
    table = spreadsheet.rows(io.TextIOWrapper(io.BytesIO(data), spreadsheet.ENCODING, newline=""))
    rows = [[_FORMULA_GUARD.sub("", cell) for cell in row] for row in islice(table, _WHOLE_ROWS + 2)]
    total = len(rows) if len(rows) < _WHOLE_ROWS + 2 else re.sub(rb'"[^"]*"', b"", data).count(b"\n")
    # CSV has no types, so one cell such as 00123 makes text of its whole column.
    text = {i for row in rows[1:] for i, cell in enumerate(row) if cell and not _NUMBER.fullmatch(cell)}
    typed: list[list[Value]] = [
        [float(cell) if number and cell and i not in text else cell for i, cell in enumerate(row)]
        for number, row in enumerate(rows)
    ]
    return path.stem, typed, total - 1


def _read_workbook(path: Path) -> list[tuple[str, list[list[Value]], int]]:
    from python_calamine import CalamineError, CalamineWorkbook  # Most answers have no workbook.

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
            return [
                (
                    sheet.name,
                    [list(map(_value, row)) for row in sheet.to_python(nrows=_WHOLE_ROWS + 1)],
                    sheet.height - 1,
                )
                for sheet in sheets
            ]
    except CalamineError as error:
        raise ValueError("it is not a readable workbook") from error


def _value(cell: object) -> Value:
    return cell if isinstance(cell, int | float | str) else str(cell)


def _preview(file: str, name: str, rows: list[list[Value]], total: int, hints: Hints) -> Preview:
    header, body = [str(cell) for cell in rows[0][:_WHOLE_COLUMNS]], rows[1:]
    body = body if total <= _WHOLE_ROWS else body[:_FIRST_ROWS]
    columns = formatted(
        header, [[row[i] if i < len(row) else None for row in body] for i in range(len(header))], hints
    )
    cells = [[shorten(one_line(form.text(v)), _CELL_CHARACTERS) for v in values] for form, values in columns]
    width = sum(max(map(len, column), default=0) for column in cells)
    if len(rows[0]) > _WHOLE_COLUMNS or width > _WHOLE_CHARACTERS:
        header, cells = header[:_FIRST_COLUMNS], cells[:_FIRST_COLUMNS]
    cut = [f"first {len(body)} of {wording.counted(total, 'row')}"] if total > len(body) else []
    cut += [f"first {len(header)} of {len(rows[0]):,} columns"] if len(rows[0]) > len(header) else []
    numeric = {
        i for i, (form, _) in enumerate(columns) if form.kind == "number" or (i and form.kind == "code")
    }
    extent = ", ".join(cut).capitalize() if body else "No rows"
    return Preview(
        file, label(name), extent, list(map(label, header)), list(zip(*cells, strict=True)), numeric
    )
