"""Writes an Excel workbook from the sandbox's values, so that no formula, link or macro can be in it.

The sandbox sends JSON lines: a sheet's name as a string, then its header and its rows as arrays.
"""

import io
import tempfile
from datetime import datetime
from typing import Annotated, Any

import xlsxwriter
from pydantic import AllowInfNan, Field, TypeAdapter, ValidationError

from launcher.boundary.text import clean
from launcher.presentation.column_formats import Hints, Value
from launcher.presentation.sheet_layout import SheetLayout
from quill.contract.limits import ROW_CHARACTERS, WORKBOOK_CELLS, WORKBOOK_SHEETS

_Cell = bool | Annotated[int, Field(gt=-1e15, lt=1e15)] | Annotated[float, AllowInfNan(False)] | str | None
_LINE: TypeAdapter[str | list[_Cell]] = TypeAdapter(str | Annotated[list[_Cell], Field(min_length=1)])


def rewrite(data: bytes, hints: Hints | None = None) -> bytes:
    """Return the workbook. Raises `ValueError`."""
    sheets, out = _sheets(data), io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        try:
            with xlsxwriter.Workbook(out, {"constant_memory": True, "tmpdir": folder}) as book:
                for name, rows in sheets:
                    _fill(book.add_worksheet(name), SheetLayout(rows, hints or Hints(), book.add_format))
        except xlsxwriter.exceptions.XlsxWriterException as error:
            raise ValueError("Excel does not allow a sheet's name") from error
    return out.getvalue()


def _sheets(data: bytes) -> list[tuple[str, list[list[Value]]]]:
    sheets: list[tuple[str, list[list[Value]]]] = []
    cells, file = 0, io.BytesIO(data)
    while line := file.readline(4 * ROW_CHARACTERS):
        try:
            item = _LINE.validate_json(line, strict=True)
        except ValidationError as error:
            raise ValueError("it is not a list of sheets and rows") from error
        if isinstance(item, str):
            sheets.append((clean(item), []))
        elif sheets:
            sheets[-1][1].append([clean(cell) if isinstance(cell, str) else cell for cell in item])
        cells += len(item)
        if not 0 < len(sheets) <= WORKBOOK_SHEETS or cells > WORKBOOK_CELLS + 31 * WORKBOOK_SHEETS:
            raise ValueError("it has no sheet, or too many sheets or cells")
    if any(len({len(row) for row in rows}) != 1 for _, rows in sheets):
        raise ValueError("a sheet's rows differ in length")
    return sheets


def _fill(sheet: Any, layout: SheetLayout) -> None:
    """Write each cell by its type. The library's general `write` would turn some texts into formulas and links."""
    writers = {str: sheet.write_string, bool: sheet.write_boolean, datetime: sheet.write_datetime}
    for column, width in enumerate(layout.widths()):
        sheet.set_column(column, column, width)
    for row, cells in enumerate(layout.rows()):
        for column, value in enumerate(cells):
            write = writers.get(type(value), sheet.write_number)
            if value is not None and write(row, column, value, layout.style(row, column, value)):
                raise ValueError("it has more rows or columns, or a longer text, than Excel allows")
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.fit_to_pages(1, 0)
