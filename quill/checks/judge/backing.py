"""Looks for a typed figure in earlier output, the questions, the profiles and the sources."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from quill.checks.figures import Figure, Pool
from quill.checks.judge.english import ending_in
from quill.checks.judge.knowledge import Knowledge
from quill.checks.judge.record import Entry

_ROUGHLY = ending_in(
    r"\b(?:about|around|roughly|approx(?:imately|\.)?|nearly|almost|some|close to|circa)|[~≈]"
)
_OVER = ending_in(r"\b(?:over|above|more than|at least|exceed(?:s|ed|ing)?)|[>≥]")
_UNDER = ending_in(r"\b(?:under|below|less than|fewer than|at most)|[<≤]")
_SCALED = re.compile(r"thousand|million|billion|000s|[_( $€£](?:k|m|mn|bn|b|musd|meur)\b", re.IGNORECASE)
_NUMBERED_ROWS = re.compile(r"^(?: +[^\d\s].*\n|(?=0  ))(?:(?:\d+|\.\.+) +\S.*\n?)+", re.MULTILINE)
"""A printed table or series whose index has no name, and so only numbers the rows."""


class Backing:
    def __init__(self, known: Knowledge) -> None:
        self._known = known
        self._asked = Pool.of(known.questions)

    def step_showing(self, figure: Figure, text: str) -> Entry | None:
        """The latest step whose output holds the figure, or that worked it out from such figures."""
        for entry in reversed(self._known.entries):
            scaled = figure.scale > 1 and self._speaks_in_units(figure, entry.trace.shown)
            if _matches(figure, text, Pool(entry.trace.worked_out), scaled) or (
                entry is not self._known.last and _matches(figure, text, _values(entry.trace.shown), scaled)
            ):
                return entry
        return None

    def is_given(self, figure: Figure) -> bool:
        """Whether it stands in a question or a profile. A cell may be rounded, to no fewer than three digits."""
        if self._asked.holds_exactly(figure):
            return True
        if figure.percent:
            return self._cells.holds_exactly(figure)
        size = abs(figure.value)
        rounding = figure.unit / 2 if size >= 100 * figure.unit else 0
        return self._cells.near(size, rounding) or (not figure.currency and self._counts.near(size))

    def _speaks_in_units(self, figure: Figure, shown: str) -> bool:
        """Whether 1.2 may have meant 1.2M: the code divided by a million, or something speaks of millions."""
        words = [shown, *self._known.questions, *(column.name for column in self._known.columns)]
        return self._known.settings.near(figure.scale) or any(map(_SCALED.search, words))

    @cached_property
    def _cells(self) -> Pool:
        return Pool.of(self._known.profiled)

    @cached_property
    def _counts(self) -> Pool:
        tables = self._known.profile.tables
        sizes = [size for table in tables for size in (table.rows, len(table.columns))]
        counts = [count for column in self._known.columns for count in (column.missing, column.distinct)]
        return Pool(count for count in (len(tables), *sizes, *counts) if count is not None)


def is_quoted(figure: Figure, text: str, sources: Iterable[str]) -> bool:
    return any(_matches(figure, text, _quoted(source), scaled=False) for source in sources)


@lru_cache(maxsize=256)
def _values(shown: str) -> Pool:
    return Pool.of([_NUMBERED_ROWS.sub(lambda rows: re.sub(r"(?m)^\d+", "", rows[0]), shown)])


@lru_cache(maxsize=256)
def _quoted(source: str) -> Pool:
    return Pool.of([source])


def _matches(figure: Figure, text: str, values: Pool, scaled: bool) -> bool:
    """Whether a value rounds to the figure. After "about" or "over", its trailing zeros are not digits."""
    before = text[max(0, figure.start - 20) : figure.start]
    digits = str(round(abs(figure.value) / figure.unit))
    zeros = len(digits) - len(digits.rstrip("0") or "0")
    for size, unit in figure.readings():
        if figure.scale > 1 and size < abs(figure.value) and not scaled:
            continue
        loose = max(unit, min(unit * 10**zeros, size / 5))
        if (
            values.near(size, unit / 2)
            or (_ROUGHLY.search(before) and values.near(size, loose / 2))
            or (_OVER.search(before) and values.near(size + loose / 2, loose / 2))
            or (_UNDER.search(before) and values.near(size - loose / 2, loose / 2))
        ):
            return True
    return False
