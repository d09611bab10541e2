"""Categories that are totals of others, where each has a row for every year, sex or other key.

Their rows are not adjacent, so the table is pivoted: a line for each category, with the figures of the first few
keys side by side. What holds there holds for the category's every row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from quill.tables.aggregates.evidence import Line
from quill.tables.aggregates.lines import LineReader
from quill.tables.aggregates.periods import are_mixed, period_of
from quill.tables.quoting import literal
from quill.tables.typed import HEAD

_MAX_FIGURES = 24
_MAX_KEYS = 6
_MAX_ROWS = 30_000
_CYCLE = 8


@dataclass(frozen=True)
class Pivot:
    column: int
    lines: list[Line]
    """Numbered in the order in which the categories first appear."""
    values: list[Any]
    units: list[float]
    periods: bool

    def holds(self, lines: Sequence[Line]) -> str:
        """SQL that is true for the rows of these categories."""
        values = ", ".join(literal(_text(self.values[line.row])) for line in lines)
        return f"coalesce(c{self.column}, '') IN ({values})"


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _equals(column: int, value: object) -> str:
    return f"c{column} IS NULL" if value is None else f"c{column} = {literal(value)}"


def _cycles(values: Sequence[Any]) -> bool:
    """Whether the values soon start over, as the inner key of a cross table does."""
    values = [value for i, value in enumerate(values) if not i or value != values[i - 1]]
    again = (i for i in range(2, len(values) - 1) if values[i] == values[0])
    return any(values[i : i + _CYCLE] == values[: len(values[i : i + _CYCLE])] for i in list(again)[:1])


def pivots(reader: LineReader, aside: set[int], *, suspect: bool) -> Iterator[Pivot]:
    """One for each column of categories. `aside` may grow meanwhile; `suspect` means that a mark is unexplained."""
    table = reader.table
    kept = [n for n in table.head["n"] if n not in aside]
    head = {i: [table.head[i][n] for n in kept] for i in table.roles.labels}
    crossed = len(head) > 1 and (suspect or any(map(_cycles, head.values())))
    for column, values in head.items():
        if table.types[column] != "text":
            continue
        periods = _has_mixed_periods(reader, column, values)
        # A code or a parent of the category is no key.
        keys = [i for i in head if len(set(zip(values, head[i], strict=True))) > len(set(values))]
        if len(set(values)) == 1 and table.rows > HEAD:
            keys = [i for i in head if i != column and len(set(head[i])) > 1]
        rows = list(zip(values, *(head[i] for i in keys), strict=True))
        if (periods or (crossed and keys)) and len(set(rows)) * 10 >= len(rows) * 9 > 0:
            first = list(dict.fromkeys(row[1:] for row in rows))
            first = first[: max(2, min(_MAX_KEYS, _MAX_FIGURES // len(reader.units)))]
            if pivot := _pivot(reader, column, keys, first, aside):
                yield replace(pivot, periods=periods)


def _has_mixed_periods(reader: LineReader, column: int, values: Sequence[str | None]) -> bool:
    labels = [value for value in dict.fromkeys(values) if value]
    if reader.table.rows > HEAD and labels and all(map(period_of, labels[:20])):
        found = reader.table.fetch(f"DISTINCT c{column}", f"WHERE c{column} IS NOT NULL LIMIT {_MAX_ROWS}")
        labels = [label for (label,) in found]
    return sum(bool(period_of(label)) for label in labels[:20]) > 1 and are_mixed(labels)


def _pivot(
    reader: LineReader, column: int, keys: list[int], first: list[tuple[Any, ...]], aside: set[int]
) -> Pivot | None:
    table, width = reader.table, len(reader.units)
    tests = " OR ".join(" AND ".join(map(_equals, keys, key)) or "true" for key in first)
    rows = table.fetch(reader.values, f"WHERE n < {table.members[0].stop} AND ({tests}) LIMIT {_MAX_ROWS}")
    places = [reader.keys.index(i) for i in keys]
    at, series = reader.keys.index(column), {key: n for n, key in enumerate(first)}
    lines: dict[Any, Line] = {}
    figures: dict[Any, list[float]] = {}
    seen = set()
    for row, line in zip(rows, reader.lines(rows), strict=True):
        category, n = row[at], series.get(tuple(row[place] for place in places))
        if line.row in aside or line.ignored or n is None:
            continue
        if (category, n) in seen:
            return None
        seen.add((category, n))
        if category not in lines:
            figures[category] = [0.0] * (width * len(first))
            support = reader.support_of(category, line)
            lines[category] = Line(len(lines), figures[category], label=_text(category), support=support)
        figures[category][n * width : (n + 1) * width] = line.values
    # In a cross table most categories have every key. In a list of records, each has its own.
    dense = len(seen) * 5 >= len(lines) * len(first) * 3
    enough = len(lines) > 2 and dense and len(rows) < _MAX_ROWS
    return (
        Pivot(column, list(lines.values()), list(lines), reader.units * len(first), False) if enough else None
    )
