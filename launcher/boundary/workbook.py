"""Writes an Excel workbook from the sandbox's values, so that no formula, link or macro can be in it.

The sandbox sends JSON lines: a sheet's name as a string, then its header and its rows as arrays.
"""

import io
import tempfile
from datetime import datetime
from functools import cache
from typing import Annotated, Any

import xlsxwriter
from pydantic import AllowInfNan, Field, TypeAdapter, ValidationError

from launcher.boundary.text import clean
from launcher.column_formats import Hints, Value, formatted
from quill.contract.limits import ROW_CHARACTERS, WORKBOOK_CELLS, WORKBOOK_SHEETS

_Cell = bool | Annotated[int, Field(gt=-1e15, lt=1e15)] | Annotated[float, AllowInfNan(False)] | str | None
_LINE: TypeAdapter[str | list[_Cell]] = TypeAdapter(str | Annotated[list[_Cell], Field(min_length=1)])
_HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#17456B", "valign": "vcenter"}
_ALIGNED: dict[str, dict[str, object]] = {"left": {"align": "left"}, "right": {"align": "right", "indent": 1}}
_WIDEST = 60


def rewrite(data: bytes, hints: Hints | None = None) -> bytes:
    """Return the workbook. Raises `ValueError`."""
    sheets, out = _sheets(data), io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        try:
            with xlsxwriter.Workbook(out, {"constant_memory": True, "tmpdir": folder}) as book:
                for name, rows in sheets:
                    _fill(book, book.add_worksheet(name), rows, hints or Hints())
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


def _fill(book: Any, sheet: Any, rows: list[list[Value]], hints: Hints) -> None:
    header = [str(name) for name in rows[0]]
    columns = formatted(header, list(zip(*rows[1:], strict=True)) or [()] * len(header), hints)
    style = cache(
        lambda number_format, align: book.add_format({"num_format": number_format, **_ALIGNED[align]})
    )
    aligns = ["right" if form.kind == "number" else "left" for form, _ in columns]
    prose = book.add_format({"text_wrap": True, "valign": "top"})
    for index, (name, (form, values)) in enumerate(zip(header, columns, strict=True)):
        longest = max(map(len, map(form.text, values)), default=0)
        sheet.set_column(index, index, min(max(longest + 4, len(name) + 4), _WIDEST))
        _check(sheet.write_string(0, index, name, book.add_format(_HEADER | _ALIGNED[aligns[index]])))
    for row, cells in enumerate(zip(*(values for _, values in columns), strict=True), 1):
        for index, value in enumerate(cells):
            if isinstance(value, str):
                _check(sheet.write_string(row, index, value, prose if len(value) > _WIDEST else None))
            elif isinstance(value, bool):
                _check(sheet.write_boolean(row, index, value))
            elif value is not None:
                write = sheet.write_datetime if isinstance(value, datetime) else sheet.write_number
                _check(write(row, index, value, style(columns[index][0].for_excel(value), aligns[index])))
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.fit_to_pages(1, 0)


def _check(result: int) -> None:
    if result:
        raise ValueError("it has more rows or columns, or a longer text, than Excel allows")
