"""Write a workbook's sheets as CSV files. The order comes as JSON on standard input, and so goes the reply.

calamine holds a sheet whole, blank cells included, and aborts when memory runs out. It therefore runs in a
process of its own, under a cap.
"""

import json
import resource
import sys
import zipfile
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from quill.tables.sheets.markup import Markup
from quill.tables.sheets.shown import Sheet, SheetWriter


def _markup(source: str, *, every: bool) -> dict[str, Markup]:
    kind = "xls"
    if zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            kind = "ods" if "content.xml" in archive.namelist() else "xlsx"
    found: dict[str, Markup] = import_module(f"{__package__}.{kind}").read_markup(source, every=every)
    return found


def _sheet(book: CalamineWorkbook, index: int, markup: Markup) -> Sheet | None:
    try:
        sheet = book.get_sheet_by_index(index, load_merged_cells=True)
        markup.merges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_index(index, load_merged_cells=False)
    return (
        Sheet(partial(sheet.iter_rows, preserve_errors=True), markup, sheet.start[1]) if sheet.start else None
    )


def convert(source: str, folder: str, only: str | None, *, grid: bool, calculate: bool) -> dict[str, Any]:
    """Every visible sheet, or else `only` that one. A very hidden sheet is never read."""
    sheets, hidden, results = [], [], {}
    with Path(source).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        try:
            markups, styled = _markup(source, every=grid), True
        except MemoryError:
            raise
        except Exception:
            markups, styled = {}, False
        if calculate and any(markup.unsaved for markup in markups.values()):
            from quill.tables.sheets.formulas import computed

            print("calculating", file=sys.stderr, flush=True)
            results = computed(source, folder, markups)
        for index, about in enumerate(book.sheets_metadata):
            if about.typ != SheetTypeEnum.WorkSheet or about.visible == SheetVisibleEnum.VeryHidden:
                continue
            if only is None and about.visible == SheetVisibleEnum.Hidden:
                hidden.append(about.name)
            elif only in (None, about.name) and (
                sheet := _sheet(book, index, markups.pop(about.name, Markup()))
            ):
                sheet.results, path = results.get(about.name, {}), Path(folder, f"sheet{index}.csv")
                if grid:
                    from quill.tables.sheets.grid import write_cells

                    write_cells(sheet, path)
                looks = {} if grid else SheetWriter(sheet).write(path)
                sheets.append({"name": about.name, "path": str(path), "looks": looks})
                del sheet
    return {"sheets": sheets, "hidden": hidden, "styled": styled}


def main() -> None:
    order = json.load(sys.stdin)
    memory = order.pop("memory")
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        print(json.dumps(convert(**order)))
    except PasswordError:
        sys.exit("password")
    except CalamineError as error:
        sys.exit("MemoryError" if "limit exceeded" in str(error) else "damaged")


if __name__ == "__main__":
    main()
