"""What a cell and a row look like, and whether a row names the columns of those below."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from quill.tables.cells.dates import parse_date
from quill.tables.cells.dress import is_missing, undressed
from quill.tables.cells.durations import is_duration
from quill.tables.cells.numbers import parse_number
from quill.tables.raw import Row

Kind = Literal["blank", "text", "year", "number", "date"]

COMMENT = re.compile("#+ ")
_is_decimal = re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+").fullmatch
HEAD_ROWS = 200
ROWS_COMPARED = 20
_COLUMNS_COMPARED = 100


def kind(cell: str) -> Kind:
    cell = cell.strip()
    if not cell or is_missing(cell):
        return "blank"
    if cell.isascii() and cell.isdigit():
        return "year" if len(cell) == 4 and "1800" <= cell <= "2100" else "number"
    if _is_decimal(cell):
        return "number"
    if not any(map(str.isdigit, cell[:24])):
        return "text"
    if parse_number(cell):
        return "number"
    if parse_date(cell):
        return "date"
    bare = undressed(cell) if len(cell) < 30 else cell
    return kind(bare) if bare != cell else "number" if is_duration(cell) else "text"


def trimmed(row: Row) -> Row:
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def filled(row: Row) -> int:
    return len(row) - row.count("")


def at(row: Row, index: int) -> str:
    return row[index] if index < len(row) else ""


def kinds_below(rows: Sequence[Row]) -> dict[int, set[Kind]]:
    """The kinds in each column that mostly holds numbers or dates."""
    rows = [row for row in rows if row]
    rows = ([row for row in rows if filled(row) > 1] or rows)[:ROWS_COMPARED]
    typed = {}
    for index in range(max(map(len, rows), default=0)):
        kinds = Counter(map(kind, [row[index] for row in rows if index < len(row)]))
        del kinds["blank"]
        if kinds.pop("text", 0) * 2 <= kinds.total() and kinds:
            typed[index] = set(kinds)
    return typed


def is_labels(row: Row) -> bool:
    return all(kind(cell) != "number" for cell in row)


def _narrowed(row: Row, below: Sequence[Row]) -> tuple[Row, Sequence[Row]]:
    """The first columns of a very wide table say as much of its header as all of them."""
    if len(row) <= _COLUMNS_COMPARED:
        return row, below
    return row[:_COLUMNS_COMPARED], [other[:_COLUMNS_COMPARED] for other in below]


def heads(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` names the columns of the rows below, rather than being one of them."""
    row, below = _narrowed(row, below)
    kinds = [kind(cell) for cell in row]
    if not {"number", "year", "date"} & set(kinds):
        if any(at(row, i) for i in kinds_below(below)):
            return True
        others = [other for other in below if other != row]
        return 2 * sum(any(at(o, i) == cell for o in others) for i, cell in enumerate(row) if cell) < filled(
            row
        )
    typed = kinds_below(below)
    over = [(kinds[i], under) for i, under in typed.items() if i < len(row)]
    words = sum(own == "text" for own, _ in over)
    if words and (words * 4 >= kinds.count("number") or ascending(row)):
        return True
    years = [int(cell) for cell in row[1:] if len(cell) == 4 and cell.isdecimal()]
    if (
        len(row) - 1 == len(years) > 7
        and all(0 < b - a <= 100 for a, b in pairwise(years))
        and years[-1] <= 2100
    ):
        return True
    if any(own == "date" and "date" not in under for own, under in over):
        return True
    if "number" not in kinds and "date" not in kinds:
        unders = [under for own, under in over if own == "year"]
        return all("year" not in u for u in unders) or (ascending(row) and any("number" in u for u in unders))
    numbers = [cell for cell in row if kind(cell) == "number"]
    counting = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    return counting and (not row[0] or len(numbers) >= 5)


def ascending(row: Row) -> bool:
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 10]
    return len(numbers) > 1 and len({b - a for a, b in pairwise(numbers)} - {0}) == 1


def heads_values(row: Row, below: Sequence[Row]) -> bool:
    row, below = _narrowed(row, below)
    return heads(row, below) and any(kind(at(row, i)) != "blank" for i in kinds_below(below))
