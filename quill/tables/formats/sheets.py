"""A program that writes each sheet of a workbook as CSV: `sheets.py WORKBOOK FOLDER MEMORY`.

calamine holds a sheet whole, blank cells included, and aborts when memory runs out. It therefore runs in a
process of its own, under a cap. This file imports nothing from Quill, so that it starts quickly.
"""

import csv
import json
import resource
import sys
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

Range = tuple[tuple[int, int], tuple[int, int]]


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\0", "")
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else repr(cell)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return cell.value if isinstance(cell, CellError) else str(cell)


def _sheet(book: CalamineWorkbook, index: int) -> tuple[CalamineSheet, list[Range]]:
    try:
        sheet = book.get_sheet_by_index(index, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        return book.get_sheet_by_index(index, load_merged_cells=False), []


def _write(sheet: CalamineSheet, ranges: list[Range], path: Path) -> dict[str, object]:
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in ranges:
        if bottom > top:
            merged.setdefault(top, []).append((left - (sheet.start or (0, 0))[1], bottom))
    running: dict[int, tuple[str, int]] = {}
    native: set[int] = set()
    copied = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        for index, cells in enumerate(rows):
            row = list(map(_text, cells))
            for column, cell in enumerate(cells):
                if type(cell) is float and cell % 1:
                    native.add(column)
            running = running and {column: held for column, held in running.items() if held[1] >= index}
            if running and not any(row):
                continue
            for column, (label, _) in running.items():
                row[column] = label
                copied += 1
            # A label merged down applies to each row; an amount would be counted again.
            for column, bottom in merged.get(index, []):
                if (
                    0 <= column < len(row)
                    and row[column]
                    and (column == 0 or not isinstance(cells[column], float))
                ):
                    running[column] = (row[column], bottom)
            writer.writerow(row)
    return {"native": sorted(native), "merged": copied}


def main(source: str, folder: str, memory: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (int(memory), int(memory)))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sheets = []
    try:
        with Path(source).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for index, about in enumerate(book.sheets_metadata):
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                sheet, ranges = _sheet(book, index)
                if sheet.start:
                    path = Path(folder, f"sheet{index}.csv")
                    hidden = about.visible != SheetVisibleEnum.Visible
                    sheets.append(
                        {"name": about.name, "path": str(path), "hidden": hidden}
                        | _write(sheet, ranges, path)
                    )
                del sheet
    except PasswordError:
        sys.exit("password")
    except CalamineError as error:
        sys.exit("MemoryError" if "limit exceeded" in str(error) else "damaged")
    json.dump(sheets, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
