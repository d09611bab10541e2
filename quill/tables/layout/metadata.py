"""Rows between a header and its data that describe the columns: units, frequencies, series codes."""

import re
from collections.abc import Sequence
from itertools import takewhile

from quill.tables.aggregates.labels import has_total_label
from quill.tables.aggregates.periods import period_of
from quill.tables.layout.rows import at, kind
from quill.tables.raw import Row

_MAX_ROWS = 30
_ATTRIBUTE = re.compile(
    r"(?i)(?:[\w ]+ )?(?:units?|code|identifier|id|frequency|source|type|scale|multiplier|currency|description)\W*"
    r"|series|ticker|unit of measure(?:ment)?\W*|einheit|unité|unidad"
)


def is_attribute(name: str) -> bool:
    return _ATTRIBUTE.fullmatch(name) is not None


def _is_key(cell: str) -> bool:
    return kind(cell) in ("date", "year", "number") or period_of(cell) is not None


def metadata_rows(below: Sequence[Row]) -> int:
    """How many of the rows under a header are metadata.

    Each is named in the first column, where the data has dates or numbers, and some have words over figures.
    """
    named = list(
        takewhile(
            lambda row: bool(row) and not (_is_key(row[0]) or has_total_label(row[:1])), below[:_MAX_ROWS]
        )
    )
    body = [row for row in below[len(named) :] if row][:10]
    if len(body) < 2 or sum(_is_key(row[0]) for row in body) * 5 < len(body) * 4:
        named = list(takewhile(lambda row: bool(row and is_attribute(row[0])), below[:_MAX_ROWS]))
        body = [row for row in below[len(named) :] if row][:10]
    while named and len(named[-1]) < 2 and named[-1][0].lower() not in ("date", "time"):
        named.pop()
    if not named:
        return 0
    figures = (
        [i for i in range(1, len(body[0])) if all(kind(at(row, i)) != "text" for row in body)] if body else []
    )
    wordy = [row for row in named if sum(kind(at(row, i)) == "text" for i in figures) * 2 > len(figures)]
    dated = [
        row
        for row in named[:1]
        if len(row) > 3 and len(set(row[1:])) == 1 and kind(row[1]) in ("year", "date")
    ]
    if dated and not wordy:
        return 1
    known = any(is_attribute(row[0]) for row in wordy)
    several = sum(bool(row[0]) for row in named) > 1
    # Rows of data above another table, or the lines of a form, are not all words over its figures.
    varied = sum(len({kind(at(row, i)) for i in figures} - {"blank"}) > 1 for row in named)
    return len(named) if wordy and (known or several) and varied * 5 <= len(named) <= 3 * len(wordy) else 0
