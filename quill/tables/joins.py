"""Likely join keys: columns whose names or values suggest one, checked against the data."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from duckdb import DuckDBPyConnection

from quill.contract.tables import ColumnProfile, TableProfile
from quill.tables.engine import stored
from quill.tables.quoting import identifier, shown

_MAX_CHECKS = 40
_MAX_PER_PAIR = 3
_MAX_TABLES = 100
_ROWS_CHECKED = 200_000
_KEY_NAME = re.compile(r"(?i)(?:id|key|code|no|nr|number|sku|year|zip)$")

Side = tuple[TableProfile, ColumnProfile]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _refers(column: ColumnProfile, table: TableProfile, key: ColumnProfile) -> bool:
    """As `customer_id` or `cust` does to the `id` of `customers`."""
    stem = _KEY_NAME.sub("", _plain(column.name)).removesuffix("y")
    return _plain(key.name) in ("id", "key", "code") and len(stem) > 2 and stem in _plain(table.name)


def _keys(table: TableProfile) -> list[ColumnProfile]:
    return [c for c in table.columns[:40] if c.type in ("integer", "text", "date") and c.missing < table.rows]


def _pairs(left: TableProfile, right: TableProfile) -> Iterator[tuple[bool, Side, Side]]:
    """Yield candidates, each with whether its name marks it as a key."""
    others = [(b, _plain(b.name), set(b.values)) for b in _keys(right)]
    for a in _keys(left):
        name = _plain(a.name)
        for b, other_name, values in others:
            if name == other_name:
                if name not in ("id", "column1") and (a.type != "integer" or _KEY_NAME.search(name)):
                    yield bool(_KEY_NAME.search(name)), (left, a), (right, b)
                elif name == "id":
                    yield False, (left, a), (right, b)
            elif _refers(a, right, b) or _refers(b, left, a):
                yield True, (left, a), (right, b)
            elif values.intersection(a.values) and (a.distinct == left.rows or b.distinct == right.rows):
                yield False, (left, a), (right, b)


def _candidates(tables: Sequence[TableProfile]) -> Iterator[tuple[Side, Side]]:
    # Small lists of `id` and `name` are a family by their columns, but are joined one by one.
    lists = [
        t
        for t in tables
        if t.family and len(t.columns) <= 3 and any(c.name.lower() == "id" for c in t.columns)
    ]
    for left, right in combinations([*(t for t in tables if not t.family), *lists][:_MAX_TABLES], 2):
        related = left.name == right.family
        if not related and [c.name for c in left.columns] != [c.name for c in right.columns]:
            pairs = sorted(_pairs(left, right), key=lambda pair: not pair[0])
            keyed = bool(pairs) and pairs[0][0]
            yield from [(a, b) for named, a, b in pairs if named or not keyed][:_MAX_PER_PAIR]


def _check(db: DuckDBPyConnection, left: Side, right: Side) -> str | None:
    counts = [
        f"(SELECT k::VARCHAR AS k, count(*) AS n FROM (SELECT {identifier(column.name)} AS k "
        f"FROM {stored(table.name)} LIMIT {_ROWS_CHECKED}) WHERE k IS NOT NULL GROUP BY 1)"
        for table, column in (left, right)
    ]
    [(shared, *sides)] = db.execute(
        "SELECT count(a.n + b.n), count(a.n), count(b.n), max(a.n), max(b.n) "
        f"FROM {counts[0]} a FULL JOIN {counts[1]} b USING (k)"
    ).fetchall()
    if not shared or shared * 2 < min(sides[:2]):
        return None
    repeats = [most > 1 for most in sides[2:]]
    if repeats == [False, True]:
        left, right, repeats, sides = right, left, repeats[::-1], sides[1::-1]
    whole = all(table.rows <= _ROWS_CHECKED for table, _ in (left, right))
    remarks = []
    if all(repeats):
        remarks.append("repeats in both, so a join multiplies rows")
    elif whole or (repeats[0] and right[0].rows <= _ROWS_CHECKED):
        remarks.append("many to one" if repeats[0] else "one to one")
    if whole and shared < sides[0]:
        remarks.append(f"{sides[0] - shared} of {sides[0]} keys in {left[0].name} have no match")
    if left[1].type != right[1].type:
        remarks.append("types differ")
    names = [f"{t.name}.{c.name if c.name.isidentifier() else shown(c.name, 80)}" for t, c in (left, right)]
    return " = ".join(names) + (f" ({'; '.join(remarks)})" if remarks else "")


def find_joins(db: DuckDBPyConnection, tables: Sequence[TableProfile]) -> list[str]:
    checked = (_check(db, left, right) for left, right in islice(_candidates(tables), _MAX_CHECKS))
    return [line for line in checked if line]
