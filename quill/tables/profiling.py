"""Measure a table: missing counts, ranges, the values of small categories and the shapes of other text."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from duckdb import DuckDBPyConnection

from quill.contract.tables import Cell, ColumnProfile, TableProfile
from quill.tables.engine import column_type
from quill.tables.shapes import common_shapes

MAX_CATEGORY = 12
_MAX_RECURRING = 30
_MAX_VALUE = 200
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 4000
_EXACT_ROWS = 100_000
_BATCH = 50


def as_cell(value: object) -> Cell:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{round(seconds, 6):02g}"
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, int | str) else str(value)


def aggregates(db: DuckDBPyConnection, source: str, columns: Sequence[Sequence[str]]) -> Iterator[list[Any]]:
    """The values of each column's expressions. In batches, since each column that a query scans takes memory."""
    for start in range(0, len(columns), _BATCH):
        batch = columns[start : start + _BATCH]
        values = iter(db.execute(f"SELECT {', '.join(chain(*batch))} FROM {source}").fetchall()[0])
        yield from (list(islice(values, len(expressions))) for expressions in batch)


def profile_table(
    db: DuckDBPyConnection, source: str, name: str, head: int, units: Mapping[str, str | None]
) -> TableProfile:
    relation = db.sql(f"FROM {source}")
    names, types = relation.columns, list(map(column_type, relation.types))
    first = relation.limit(max(head, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names)), 20)).fetchall()

    measures = [
        [f"count(#{n})", f"approx_count_distinct(#{n})", f"any_value(#{n})"]
        if kind == "text"
        else [f"count(#{n})", f"min(#{n})", f"max(#{n})"]
        for n, kind in enumerate(types, 1)
    ]
    [rows], *measured = aggregates(db, source, [["count(*)"], *measures])
    facts: list[dict[str, Any]] = []
    wanted, samples, few_valued = {}, {}, []
    found: dict[int, dict[str, int] | int] = {}
    for i, (kind, (count, *others)) in enumerate(zip(types, measured, strict=True)):
        facts.append({"missing": rows - count})
        if kind != "text":
            facts[i] |= {"low": as_cell(others[0]), "high": as_cell(others[1])}
        elif count:
            samples[i] = [str(row[i]) for row in first if row[i] is not None] or [str(others[1])]
            if rows == len(first):
                found[i] = Counter(samples[i])
            elif others[0] <= 2 * _MAX_RECURRING:
                few_valued.append(i)
            elif rows * len(types) <= 10 * _EXACT_ROWS and rows <= _EXACT_ROWS:
                wanted[i] = [f"list_unique(list(hash(#{i + 1})) FILTER (#{i + 1} IS NOT NULL))"]
    distinct = aggregates(db, source, list(wanted.values()))
    found |= {i: count for i, [count] in zip(wanted, distinct, strict=True)}
    found |= _value_counts(db, source, few_valued)
    keys = {text for sample in samples.values() if _names_rows(sample) for text in sample}
    for i, sample in samples.items():
        facts[i] |= _text_facts(sample, found.get(i), keys)

    columns = [
        ColumnProfile(name=column, type=kind, unit=units.get(column), **measurements)
        for column, kind, measurements in zip(names, types, facts, strict=True)
    ]
    top = [list(map(as_cell, row)) for row in first[:head]]
    return TableProfile(name=name, file="", rows=rows, columns=columns, head=top)


def _value_counts(db: DuckDBPyConnection, source: str, positions: Sequence[int]) -> dict[int, dict[str, int]]:
    """Count each value of columns that have few. DuckDB's `histogram` would take megabytes for each column."""
    counts: dict[int, dict[str, int]] = {i: {} for i in positions}
    for start in range(0, len(positions), _BATCH):
        cells = ", ".join(f'#{i + 1}::VARCHAR AS "{i}"' for i in positions[start : start + _BATCH])
        for position, value, count in db.execute(
            f"SELECT place, cell, count(*) FROM (UNPIVOT (SELECT {cells} FROM {source}) "
            "ON COLUMNS(*) INTO NAME place VALUE cell) GROUP BY ALL ORDER BY ALL"
        ).fetchall():
            counts[int(position)][value] = count
    return counts


def _names_rows(sample: list[str]) -> bool:
    """Whether a column's values are too many, or recur too seldom, to be a category's."""
    return len(set(sample)) > min(_MAX_RECURRING, max(1, 0.8 * len(sample)))


def _text_facts(sample: list[str], found: dict[str, int] | int | None, keys: set[str]) -> dict[str, Any]:
    """`found` is each value's count, or else how many values there are. `keys` each name one row."""
    counts = Counter(found) if isinstance(found, dict) else Counter()
    common = [value for value, _ in counts.most_common()]
    examples = sorted(common) if 0 < len(common) <= MAX_CATEGORY else (common or [*dict.fromkeys(sample)])[:3]
    recurring = [value for value in common if counts[value] > 1]
    # A manager's name recurs, and is still the name of one row.
    is_category = (
        len(common) <= _MAX_RECURRING
        and 2 * sum(counts[value] for value in recurring) >= counts.total()
        and 2 * len(keys.intersection(recurring)) < len(recurring)
    )
    return {
        "distinct": len(counts) if isinstance(found, dict) else found,
        "values": [value[:_MAX_VALUE] for value in examples],
        "recurring": [value[:_MAX_VALUE] for value in recurring] if is_category else [],
        "shapes": common_shapes(sample + common),
    }
