"""The corner of a saved table that the page shows."""

import re
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

from launcher.boundary import spreadsheet
from launcher.render import wording

_ROWS = 15
_COLUMNS = 10
_COUNTED_ROWS = 10_000
_FIGURE = re.compile(r"[-+]?[$€£¥]?[\d,.]+(?:[eE][-+]?\d+)?%?|")
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,11})(?:\.\d+)?", re.ASCII)


@dataclass(frozen=True)
class Preview:
    name: str
    extent: str
    header: list[str]
    rows: list[tuple[str, ...]]
    numeric: set[int]


def preview(path: Path) -> Preview:
    try:
        with path.open(encoding=spreadsheet.ENCODING, newline="") as file:
            table = spreadsheet.rows(file)
            header = next(table, [])
            rows = [row[:_COLUMNS] for row in islice(table, _ROWS)]
            total = len(rows) + sum(1 for _ in islice(table, _COUNTED_ROWS + 1 - len(rows)))
    except ValueError as error:
        return Preview(path.name, f"not shown: {error}", [], [], set())
    extent = f"over {_COUNTED_ROWS:,} rows" if total > _COUNTED_ROWS else wording.counted(total, "row")
    if total > len(rows):
        extent = f"first {len(rows)} of {extent}"
    if len(header) > _COLUMNS:
        extent += f", first {_COLUMNS} of {len(header):,} columns"
    columns = [_aligned(cells) for cells in zip_longest(*rows, fillvalue="")]
    numeric = {index for index, cells in enumerate(columns) if all(map(_FIGURE.fullmatch, cells))}
    return Preview(path.name, extent, header[:_COLUMNS], list(zip(*columns, strict=True)), numeric)


def _aligned(cells: tuple[str, ...]) -> tuple[str, ...]:
    """Give a column of decimals one precision. Whole numbers may be years or codes, and stay as they are."""
    filled = [cell for cell in cells if cell]
    if not all(map(_DECIMAL.fullmatch, filled)) or not any("." in cell for cell in filled):
        return cells
    smallest = min((abs(float(cell)) for cell in filled if float(cell)), default=1)
    if smallest < 0.001:
        return cells
    places = min(max(len(cell.partition(".")[2]) for cell in filled), 2 if smallest >= 100 else 4)
    return tuple(cell and f"{float(cell):,.{places}f}" for cell in cells)
