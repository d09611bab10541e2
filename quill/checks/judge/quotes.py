"""The places that a typed number can be quoted from, other than a step's output."""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from quill.checks.judge.citations import Retrieved
from quill.checks.judge.record import Record
from quill.checks.numbers import Number, numbers_in
from quill.checks.trace import Fact, Origin, has_data, of_kind
from quill.contract.tables import DataProfile, TableProfile

PROFILE = "the profile of"
YEAR = re.compile(r"(?:19|20)\d\d(?![\d.])")
_SIGNIFICANCE_LEVELS = (0.1, 0.05, 0.01, 0.001, 0.0001)


class Place(NamedTuple):
    source: str
    step: int | None = None
    line: int | None = None


def states(number: Number, seen: Number) -> bool:
    """Whether the number repeats one that the model saw, at the precision that it states."""
    if seen.is_date:  # A date may be spelled out, as its day and its year.
        day = re.match(r"\d{4}\D\d\d\D(\d\d)", seen.text)
        return number.value == seen.value or (number.is_plain and bool(day and int(day[1]) == number.value))
    if number.is_percent and seen.is_plain and seen.digits < 2:
        return False
    return number.is_rounded(seen.value) or number.is_rounded(seen.value * seen.scale)


def stands_in(number: Number, text: str) -> bool:
    """Whether the number repeats one in a person's text, whose marks and scale words may be any language's."""
    return any(
        states(number, seen)
        or number.sizes & seen.sizes
        or (number.scale > 1 and seen.is_exactly(max(number.sizes)))
        for seen in numbers_in(text)
    )


class Quotes:
    def __init__(self, record: Record, profile: DataProfile, cited: Sequence[Retrieved]) -> None:
        self._record, self._profile, self._cited = record, profile, cited
        *earlier, question = record.questions
        self._written = [(question, "the question"), *record.quotable]
        self._written += [(text, "an earlier question") for text in earlier]
        self._last = record.entries[-1].trace
        traces = [entry.trace for entry in record.entries]
        self.code_facts = self._last.answer.union(
            *(trace.printed for trace in traces[:-1]),
            *(series for entry in record.current for series in entry.trace.plotted),
        )
        """The facts of the code behind the answer, its charts and the output that the model saw."""

    def written(self, number: Number) -> Place | None:
        return next((Place(where) for text, where in self._written if stands_in(number, text)), None)

    def passage(self, number: Number, passages: Iterable[Retrieved]) -> Place | None:
        return next((Place(one.source.title) for one in passages if stands_in(number, one.text)), None)

    def given_for_code(self, value: float) -> Place | None:
        """Find a number that the code calculates with in the person's words or a cited passage, as 1.19 is in "19%"."""
        texts = [*self._written, *((item.text, item.source.title) for item in self._cited)]
        return next((Place(where) for text, where in texts if is_coded_in(value, text)), None)

    def threshold(self, number: Number, text: str, origin: Origin) -> Place | None:
        """Find the number among those that steered the code. A range such as 30-49 may end just short of one."""
        in_range = number.is_plain and re.search("[-–]", text[max(number.start - 1, 0) : number.end + 1])
        # A value that was typed into the data is no threshold, even if the code then filtered by its column.
        planted = {fact[1:4] for fact in of_kind(origin.facts, "value") if has_data(origin.facts)}
        for fact in (fact for fact in self._latest_first("threshold") if fact[1:4] not in planted):
            for seen in numbers_in(fact.value):
                if states(number, seen) if seen.is_date else number.is_coded_as(seen.value):
                    return _in_code("a threshold", fact)
                if number.is_plain and number.value == _last_day(seen):
                    return _in_code("a threshold", fact)
                if in_range and abs(number.value - seen.value) == 1:
                    return _in_code("a threshold", fact)
        return None

    def setting(self, number: Number, text: str) -> Place | None:
        """Find the number among the code's row counts, positions and units, or its tests' conventional levels."""
        # "2nd" and "#2" count from 1, and the code from 0.
        is_rank = text[number.end : number.end + 1].isalpha() or text[: number.start].endswith("#")
        for fact in self._latest_first("count"):
            value = float(fact.value)
            if number.is_percent and (value >= 1 and value != 100):
                matches = (number.value, value) in ((90, 1.645), (95, 1.96), (99, 2.576))
            else:
                matches = value in number.sizes or (is_rank and number.value == value + 1)
            if matches:
                return _in_code("a setting", fact)
        level = next((level for level in _SIGNIFICANCE_LEVELS if level in number.sizes), None)
        if not of_kind(self.code_facts, "statistics") or not (
            level or (number.is_percent and number.value == 95)
        ):
            return None
        if level and text[: number.start].rstrip().endswith(("<", "≤", "<=")) and self._smallest_p > level:
            return None
        return Place("the usual level for the test that the code ran")

    def profiled(self, number: Number) -> Place | None:
        for table, where, seen in self._profiled:
            is_count = seen.is_plain and not number.is_date
            if states(number, seen) and not (
                is_count and (number.is_percent or number.value != seen.value) and seen.digits < 4
            ):
                return Place(f"{PROFILE} {table}{where}")
        for table, first, last in self._years:
            if (number.is_plain or number.is_date) and first - 1 <= number.value <= last + 1:
                return Place(f"the dates of {table}")
        return Place("the number of tables") if number.text == str(len(self._profile.tables)) else None

    def _latest_first(self, kind: str) -> list[Fact]:
        return sorted(of_kind(self.code_facts, kind), key=lambda fact: -fact.step)

    @cached_property
    def _smallest_p(self) -> float:
        traces = [entry.trace for entry in self._record.entries]
        parts = [
            part for trace in traces for parts in (trace.output, *trace.texts.values()) for part in parts
        ]
        results = (
            part.text for part in parts if part.is_computed and of_kind(part.origin.facts, "statistics")
        )
        shown = (seen.value for text in results for seen in numbers_in(text) if not seen.is_plain)
        return min([*(trace.p_value for trace in traces), *shown])

    @cached_property
    def _tables(self) -> list[TableProfile]:
        """The tables that the conversation has read, or else all."""
        read = {name for entry in self._record.entries for name in entry.trace.tables}
        return [table for table in self._profile.tables if table.name in read or not read]

    @cached_property
    def _profiled(self) -> list[tuple[str, str, Number]]:
        return [
            (table.name, where, seen)
            for table in self._tables
            for where, cell in _cells(table)
            for seen in numbers_in(str(cell))
        ]

    @cached_property
    def _years(self) -> list[tuple[str, int, int]]:
        """Each column's first and last year. The years next to them are those that an answer compares or forecasts."""
        spans = []
        for name, column in ((table.name, column) for table in self._tables for column in table.columns):
            cells = (column.low, column.high, *column.values)
            if years := [int(year[0]) for cell in cells if (year := YEAR.match(str(cell)))]:
                spans += [(name, min(years), max(years))] * (column.type != "integer" or len(years) > 1)
        return spans


def is_coded_in(value: float, text: str) -> bool:
    return any(number.is_coded_as(value) for number in numbers_in(text))


def _last_day(month: Number) -> int | None:
    """Return the day on which a period ends if the code ends it with a month, such as 2025-06."""
    parts = re.fullmatch(r"(\d{4})\D(0[1-9]|1[0-2])", month.text)
    return monthrange(int(parts[1]), int(parts[2]))[1] if parts and month.is_date else None


def _in_code(what: str, fact: Fact) -> Place:
    return Place(f"{what} in the code", fact.step or None, fact.line or None)


def _cells(table: TableProfile) -> Iterator[tuple[str, object]]:
    yield from (("", cell) for cell in (table.name, table.rows, len(table.columns), *table.notes))
    for column in table.columns:
        distinct = None if column.type == "number" else column.distinct
        # A few examples of a column's many values, such as identifiers, say nothing of the table.
        values = column.values if len(column.values) == column.distinct else column.recurring
        for cell in (column.name, column.low, column.high, column.missing, distinct, *values):
            yield f", column {column.name}", cell
