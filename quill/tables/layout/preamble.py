"""Check a header from below: the data starts where rows first repeat a pattern, whatever stands above them.

An instrument writes its settings over its readings, and they can pass for a header and rows.
"""

import re
from collections.abc import Sequence

from quill.tables.layout.metadata import is_attribute, metadata_rows
from quill.tables.layout.rows import at, filled, is_labels, kind
from quill.tables.raw import Row

_COLUMNS_SEEN = 30
_SHORT_RUN, _LONG_RUN = 3, 12
_MAX_DESCRIPTIONS = 12
_CODE = re.compile(r"[A-Z\d_.]*\d[A-Z\d_.]*")
_TIME = re.compile(r"(?i)date|time|year")


def _figures(row: Row) -> frozenset[int]:
    kinds = list(map(kind, row[:_COLUMNS_SEEN]))
    if "number" not in kinds and kinds.count("year") > 1:
        return frozenset()
    return frozenset(i for i, own in enumerate(kinds) if own in ("number", "year", "date"))


def _first_run(rows: Sequence[Row], header: range) -> tuple[int, frozenset[int]] | None:
    """The first row of data, and its columns of figures. One such column may be the values of some settings."""
    first, shared, length = 0, frozenset[int](), 0
    top = next((n for n in range(header.stop, len(rows)) if filled(rows[n]) > 1), None)
    for n in range(header.stop, len(rows)):
        if filled(rows[n]) < 2:
            continue
        own = _figures(rows[n])
        if len(own & shared) * 2 > max(len(own), len(shared)):
            shared, length = own & shared, length + 1
        else:
            first, shared, length = n, own, 1
        if shared and length >= (_SHORT_RUN if len(shared) > 1 or first == top else _LONG_RUN):
            return first, shared
    return None


def moved_header(rows: Sequence[Row], header: range) -> range | None:
    """Where the header starts if the one found from above is not that of the data, or the data if it has none."""
    if not (run := _first_run(rows, header)):
        return None
    first, figures = run
    between = [n for n in range(header.stop, first) if rows[n]]
    over = [n for n in between if any(kind(at(rows[n], i)) == "text" for i in figures)]
    if not over:
        return None
    last = over[-1]
    if (
        any(filled(rows[n]) > 1 and not is_labels(rows[n]) for n in between if n >= last)
        or filled(rows[last]) < 2
    ):
        settings = len(between) > _SHORT_RUN and len(figures) == len(rows[first])
        bare = settings and all(kind(rows[n][0]) == "text" for n in between)
        named = header and (len(figures) > 2 or not (stub := rows[header.start][0]) or _TIME.search(stub))
        return range(first, first) if bare and not (named and metadata_rows(rows[header.stop :])) else None
    width = len(rows[first])
    if (
        last - 1 in over
        and _are_units(rows[last])
        and len(rows[last - 1]) == width
        and is_labels(rows[last - 1])
    ):
        last -= 1
    names = rows[last]
    if not header:
        return range(last, last + 1)
    complete = len(set(names) - {""}) == len(names) >= width and all(
        kind(at(names, i)) == "text" for i in figures
    )
    apart = filled(rows[last - 1]) < 2
    same_width = len(names) == max(len(rows[n]) for n in header)
    codes = sum(bool(_CODE.fullmatch(cell)) for cell in names[1:]) == len(names) - 1 and not _TIME.search(
        names[0]
    )
    if not complete or is_attribute(names[0]) or (same_width and (codes or (len(figures) < 2 and not apart))):
        return None
    # A small table of its own may end above an empty row.
    ended = not all(rows[max(last - 2, 0) : last]) and any(_figures(rows[n]) for n in between[:1] if n < last)
    return None if ended else range(last, last + 1)


def _are_units(row: Row) -> bool:
    return all(len(cell) < 5 or cell[0] in "([" for cell in row)


def further_header_rows(rows: Sequence[Row], header: range) -> int:
    """How many rows between a header and its data only repeat or number the names, as in other languages."""
    below = rows[header.stop :]
    if len(below) > 1 and _numbers_columns(below[0], below[1:4]):
        return 1
    if not (run := _first_run(rows, header)) or len(run[1]) < _SHORT_RUN:
        return 0
    first, figures = run
    between = [n for n in range(header.stop, first) if filled(rows[n]) > 1]
    over = [n for n in between if sum(kind(at(rows[n], i)) == "text" for i in figures) > 1]
    if len(over) < 2 or len(between) > _MAX_DESCRIPTIONS or any(_figures(rows[n]) for n in between):
        return 0
    return between[-1] + 1 - header.stop


def _numbers_columns(row: Row, below: Sequence[Row]) -> bool:
    """Statistics offices number the columns, so that a note can refer to them."""
    cells = [(i, cell) for i, cell in enumerate(row) if cell]
    numbers = [int(bare) for _, cell in cells if (bare := cell.strip("()[]-")).isdecimal() and len(bare) < 4]
    if len(numbers) < max(len(cells) - 1, 3) or numbers[0] > 2:
        return False
    counting = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    over_words = any(
        cell.isdecimal() and below[1:] and all(kind(at(other, i)) in ("text", "blank") for other in below)
        for i, cell in cells
    )
    return counting and (
        (over_words and len(numbers) > 3) or not cells[-1][1].isdecimal() or len(numbers) > 7
    )
