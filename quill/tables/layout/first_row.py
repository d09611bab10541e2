"""Whether a first row that is all words is names or data, and a note where that is in doubt."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, groupby

from quill.tables.layout.rows import (
    ROWS_COMPARED,
    ascending,
    at,
    filled,
    heads_values,
    is_labels,
    kind,
    kinds_below,
)
from quill.tables.name_meaning import is_plain
from quill.tables.quoting import listed
from quill.tables.raw import Note, Row

_IF_DATA = ": if it is data, pass --header no"


def has_usual_names(row: Row, below: Sequence[Row]) -> bool:
    """Whether two cells are words that columns are named by, and are not among the values further down."""
    usual = [(i, cell) for i, cell in enumerate(row[:ROWS_COMPARED]) if len(cell) > 1 and is_plain(cell)]
    others = list(dropwhile(lambda other: other[:1] == row[:1], below[:ROWS_COMPARED]))
    unseen = [cell for i, cell in usual if all(at(other, i) != cell for other in others)]
    merged = len(others) < len(below[:ROWS_COMPARED]) and row[0] in unseen
    return bool(others) and not kinds_below([row]) and (len(unseen) > 1 or merged)


def is_proven(row: Row, below: Sequence[Row]) -> bool:
    """Words over numbers or dates can only be names. A year may be an amount, such as 2000."""
    return is_labels(row) and any(kind(at(row, i)) == "text" for i in kinds_below(below))


def _form(cell: str) -> str:
    """`Ann-Mari 12` gives `Aa-Aa 9`."""
    classes = ("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell[:100])
    return "".join(c for c, _ in groupby(classes))


def _likeness(names: Row, below: Sequence[Row]) -> tuple[list[str], list[str]]:
    """The cells of a row that show it to be data, and those that only have the form of the cells below.

    Names are often capitalised as the values are, but seldom recur, or share the form of a code or an address.
    """
    columns = [(name, {at(row, i) for row in below[:ROWS_COMPARED]}) for i, name in enumerate(names) if name]
    alike = [name for name, cells in columns if _form(name) in map(_form, cells)]
    signs = [name for name, cells in columns if name in cells]
    return signs + [name for name in alike if re.search(r"[\d@]|://", name)], alike


def is_record(row: Row, below: Sequence[Row]) -> bool:
    """Whether a first row of words is data: no cell of it is a usual name, and it is like the rows below."""
    if not below or row in below or not is_labels(row) or heads_values(row, below):
        return False
    signs, alike = _likeness(row, below)
    if any(is_plain(cell) for cell in row if cell not in signs and not cell.isdecimal()):
        return False
    if len(row) == 1 == max(map(len, below)):
        cases = Counter(_form(other[0])[:2] for other in below[:ROWS_COMPARED])
        return len(below) > 1 and "_" not in row[0] and cases[_form(row[0])[:2]] * 2 > cases.total()
    numbered = len({cell.rstrip("0123456789") for cell in signs}) == 1 < len(set(signs))
    return bool(signs) and not numbered and len(alike) * 3 >= filled(row) * 2 and not kinds_below([row])


def header_doubt(names: Row, below: Sequence[Row]) -> list[Note]:
    """Say so where the row taken as the header looks like data."""
    numbers = [name for name in names if kind(name) == "number"]
    years = [name for name in names if kind(name) == "year"]
    if not numbers and len(years) == 1 and not is_proven(names, below):
        numbers = years
    if numbers and not (len(numbers) > 2 and ascending(numbers)):
        return [Note(f"the row taken as the header holds numbers ({listed(numbers, 3)}){_IF_DATA}", True)]
    if heads_values(names, below):
        return []
    signs, alike = _likeness(names, below)
    if signs or len(alike) == filled(names) > 0:
        text = f"the row taken as the header looks like those below ({listed(dict.fromkeys(signs or alike))})"
        return [Note(text + _IF_DATA, matters=bool(signs) or not any(map(is_plain, names)))]
    return []
