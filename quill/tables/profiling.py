"""Measure a table: missing counts, ranges, and the values of small categories."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from duckdb import DuckDBPyConnection

from quill.contract.tables import Cell, ColumnProfile, TableProfile
from quill.tables.engine import column_type

MAX_CATEGORY = 12
_MAX_VALUE = 200
_EXACT_ROWS = 100_000
_BATCH = 50


def _cell(value: object) -> Cell:
    if isinstance(value, date):
        return value.isoformat()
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
    result = db.execute(f"FROM {source} LIMIT {max(head, 20)}")
    names = [column[0] for column in result.description]
    types = [column_type(column[1]) for column in result.description]
    first = [list(map(_cell, row)) for row in result.fetchall()]

    measures = [
        [
            f"count(#{n})",
            *([f"approx_count_distinct(#{n})"] if kind == "text" else [f"min(#{n})", f"max(#{n})"]),
        ]
        for n, kind in enumerate(types, 1)
    ]
    [rows], *measured = aggregates(db, source, [["count(*)"], *measures])
    facts: list[dict[str, Any]] = []
    wanted = {}
    for i, (kind, (count, *others)) in enumerate(zip(types, measured, strict=True)):
        facts.append({"missing": rows - count})
        if kind != "text":
            facts[i] |= {"low": _cell(others[0]), "high": _cell(others[1])}
        elif others[0] <= 2 * MAX_CATEGORY:
            wanted[i] = [f"approx_top_k(#{i + 1}::VARCHAR, {6 * MAX_CATEGORY})"]
        elif rows * len(types) <= 10 * _EXACT_ROWS and rows <= _EXACT_ROWS:
            wanted[i] = [f"list_unique(list(hash(#{i + 1})) FILTER (#{i + 1} IS NOT NULL))"]
    for i, [found] in zip(wanted, aggregates(db, source, list(wanted.values())), strict=True):
        if isinstance(found, int):
            facts[i]["distinct"] = found
        elif found:
            common = [value for value in found if value is not None]
            facts[i] |= {
                "distinct": len(common),
                "values": sorted(common) if len(common) <= MAX_CATEGORY else common[:3],
            }

    columns = []
    for i, (column, kind) in enumerate(zip(names, types, strict=True)):
        if kind == "text":
            examples = list(dict.fromkeys(str(row[i]) for row in first if row[i] is not None))[:3]
            facts[i]["values"] = [value[:_MAX_VALUE] for value in facts[i].get("values", examples)]
        columns.append(ColumnProfile(name=column, type=kind, unit=units.get(column), **facts[i]))
    return TableProfile(name=name, file="", rows=rows, columns=columns, head=first[:head])
