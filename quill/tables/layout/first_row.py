"""Whether a first row that is all words is names or data, and a note where that is in doubt."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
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
from quill.tables.layout.usual_names import is_usual_name
from quill.tables.name_meaning import is_plain, words
from quill.tables.quoting import listed
from quill.tables.raw import Note, Row

_IF_DATA = ": if it is data, pass --header no"
_is_code = re.compile(r"[\d@]|://").search
_TRAITS: tuple[Callable[[str], object], ...] = (
    _is_code,
    str.islower,
    str.isupper,
    re.compile("[\u0370-\u1dff\u3040-\ud7ff]").search,
    re.compile("^[^\u0370-\u1dff\u3040-\ud7ff]*$").search,
)
"""What a column's values may all be, and its name not: codes, in one case, in another script than Latin or not."""
_STYLES: tuple[Callable[[str], bool], ...] = (str.islower, str.isupper, lambda cell: "_" in cell)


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
    if len(columns) > 1 and any(_is_variant(names, row) for row in below[:2]):
        varied = sum(_is_variant(names, row) for row in below[:ROWS_COMPARED])
        if varied * 2 < len(below[:ROWS_COMPARED]):
            return [name for name, _ in columns], [name for name, _ in columns]
    return signs + [name for name in alike if _is_code(name)], alike


def _is_variant(row: Row, other: Row) -> bool:
    """`Tel,Phone` and `Tel2,Phone 2` are two entries of one list."""
    return row != other and all(at(other, i).startswith(cell) for i, cell in enumerate(row))


def _columns(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    cells = enumerate(row[:ROWS_COMPARED])
    return [(name, [cell for other in below if (cell := at(other, i))]) for i, name in cells if name]


def _stands_out(name: str, cells: list[str]) -> bool:
    """Whether the cells are all of a kind that `name` is not, or a few values that recur."""
    if name in cells:
        return False
    once = sum(count == 1 for count in Counter(cells).values())
    return (
        (len(cells) > 3 and once * 20 <= len(cells))
        or all(len(cell) > max(2 * len(name), 15) for cell in cells)
        or (len(cells) > 1 and any(not trait(name) and all(map(trait, cells)) for trait in _TRAITS))
    )


def _looks_like_names(row: Row, below: Sequence[Row]) -> bool:
    """Over text alone, a header must show itself: by its style, or in a third of its cells."""
    columns = _columns(row, below)
    for style in _STYLES:
        if all(style(name) for name, _ in columns) and any(not any(map(style, own)) for _, own in columns):
            return True
    votes = sum(is_usual_name(name) or _stands_out(name, cells) for name, cells in columns)
    # A title such as `X-Men` may be made of usual words, so a phrase like those below outweighs it.
    if not any(name.isalpha() and is_usual_name(name) for name, _ in columns):
        votes -= _is_phrase_like_others(row, below)
    return 3 * votes >= len(columns)


def _is_phrase_like_others(row: Row, below: Sequence[Row]) -> bool:
    """Whether a cell has several words, none of them usual in names, in the form of the cells below."""
    return any(
        " " in name and _form(name) in map(_form, cells) and sum(" " in c for c in cells) * 2 > len(cells)
        for name, cells in _columns(row, below[:ROWS_COMPARED])
        if not any(len(word) > 3 and is_usual_name(word) for word in words(name))
    )


def is_record(row: Row, below: Sequence[Row]) -> bool:
    """Whether a first row of words is data: no cell of it is a usual name, and it is like the rows below."""
    if not below or row in below or not is_labels(row) or heads_values(row, below):
        return False
    signs, alike = _likeness(row, below)
    if any(is_plain(cell) for cell in row if cell not in signs and not cell.isdecimal()):
        return False
    if len(row) == 1 == max(map(len, below)):
        cases = Counter(_form(other[0])[:2] for other in below[:ROWS_COMPARED])
        named = "_" in row[0] or (is_usual_name(row[0]) and not signs)
        return len(below) > 1 and not named and cases[_form(row[0])[:2]] * 2 > cases.total()
    unnamed = not (kinds_below([row]) or any(map(is_usual_name, row)))
    if unnamed and _is_phrase_like_others(row, below) and not _looks_like_names(row, below):
        return True
    numbered = len({cell.rstrip("0123456789") for cell in signs}) == 1 < len(set(signs))
    return bool(signs) and not numbered and len(alike) * 3 >= filled(row) * 2 and not kinds_below([row])


def header_doubt(names: Row, below: Sequence[Row], *, set_off: bool) -> list[Note]:
    """Say so where the row taken as the header could be data. `set_off` means that its layout shows a header."""
    numbers = [name for name in names if kind(name) == "number"]
    years = [name for name in names if kind(name) == "year"]
    if not numbers and len(years) == 1 and not is_proven(names, below):
        numbers = years
    if numbers and not (len(numbers) > 2 and ascending(numbers)):
        return [Note(f"the row taken as the header holds numbers ({listed(numbers, 3)}){_IF_DATA}", True)]
    if heads_values(names, below):
        return []
    signs, alike = _likeness(names, below)
    shown = set_off or bool(numbers or years) or _looks_like_names(names, below)
    if signs or len(alike) == filled(names) > 0:
        text = f"the row taken as the header looks like those below ({listed(dict.fromkeys(signs or alike))})"
        return [Note(text + _IF_DATA, matters=bool(signs) or not shown)]
    text = f"nothing tells the row taken as the header from those below ({listed(filter(None, names), 3)})"
    return [] if shown else [Note(text + _IF_DATA, matters=True)]
