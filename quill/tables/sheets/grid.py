"""A sheet's cells, one to a row, for `load_grid`."""

import csv
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from quill.tables.sheets.markup import Format
from quill.tables.sheets.shown import Sheet, in_format


def write_cells(sheet: Sheet, path: Path) -> None:
    """As CSV: row, column, value, text, bold, indent, merged, hidden. A value under a merge is hidden."""
    markup, plain, formatter = sheet.markup, Format(), _formatter()
    formats = dict(markup.formatted(lambda _: True))
    active: list[tuple[int, int, int, int]] = []
    waiting = sorted(
        ((top, left, bottom, right) for (top, left), (bottom, right) in markup.merges), reverse=True
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        write = csv.writer(file).writerow
        for row, cells in enumerate(sheet.cells()):
            while waiting and waiting[-1][0] <= row:
                active.append(waiting.pop())
            active = [merge for merge in active if merge[2] >= row]
            for column, cell in enumerate(cells, sheet.left):
                if cell == "":
                    continue
                look = formats.get((row, column), plain)
                number = type(cell) in (int, float)
                styled = number and look.code != plain.code and not look.digits
                text = (styled and formatter(cell, look.code)) or in_format(cell, look)
                merge = next((merge for merge in active if merge[1] <= column <= merge[3]), None)
                covered = merge is not None and merge[:2] != (row, column)
                hidden = covered or row in markup.hidden_rows or column in markup.hidden_columns
                write(
                    (
                        row + 1,
                        column + 1,
                        cell if number else "",
                        text,
                        look.bold,
                        look.indent,
                        bool(merge),
                        hidden,
                    )
                )


def _formatter() -> Callable[[float, str], str]:
    """A function that writes a number in a format of Excel's, or gives nothing if IronCalc does not know it."""
    import ironcalc

    model = ironcalc.create("formats")

    @lru_cache(maxsize=1)
    def use(code: str) -> None:
        style = model.get_cell_style(0, 1, 1)
        style["num_fmt"] = code
        model.set_cell_style(0, 1, 1, style)

    def formatted(value: float, code: str) -> str:
        use(code)
        model.update_cell_with_number(0, 1, 1, value)
        text = model.get_formatted_cell_value(0, 1, 1).strip()
        return "" if text.startswith("#") else text

    return formatted
