"""Work out the formulas that a workbook has no results for."""

from pathlib import Path

from python_calamine import CalamineWorkbook, CellError

from quill.tables.sheets.markup import Markup, Place

_DATA_ERRORS = ("#DIV/0!", "#N/A")
"""Any other error may only mean that the library lacks a function."""


def computed(source: str, folder: str, sheets: dict[str, Markup]) -> dict[str, dict[Place, object]]:
    """By sheet, the results that IronCalc can give."""
    import ironcalc

    copy = Path(folder, "computed.xlsx")
    copy.unlink(missing_ok=True)
    model = ironcalc.load_from_xlsx(source)
    model.evaluate()
    # Read back from a file, so that a date is a date as it is in any other cell.
    model.save_to_xlsx(str(copy))
    del model
    results: dict[str, dict[Place, object]] = {}
    with CalamineWorkbook.from_path(copy) as book:
        for name, markup in sheets.items():
            if markup.unsaved:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                cells = (
                    ((r, c), rows[r][c]) for r, c in markup.unsaved if r < len(rows) and c < len(rows[r])
                )
                results[name] = {
                    place: cell
                    for place, cell in cells
                    if not isinstance(cell, CellError) or cell.value in _DATA_ERRORS
                }
    copy.unlink()
    return results
