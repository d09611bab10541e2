"""Store a family's members together, so that all of their cells settle each column's type.

Members whose formats imply different readings, or whose cells prove that they differ, go into separate batches.
"""

import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import Any, TypeVar, cast

import duckdb

from quill.contract.folders import suffix_of
from quill.contract.read_options import ReadOptions
from quill.contract.tables import ColumnType
from quill.tables.engine import column_type, one_thread, room_for, union_all
from quill.tables.files import Part
from quill.tables.formats.converted import ParquetTable
from quill.tables.layout.rows import kind
from quill.tables.names import column_names
from quill.tables.quoting import identifier, literal
from quill.tables.raw import RawTable, Style, by_file, sample_of
from quill.tables.store import StoredTable, store_parquet, store_text
from quill.tables.typed import parquet

T = TypeVar("T")

_ONE_CSV = re.compile(r"read_csv\(('(?:[^']|'')*')(, .*)", re.DOTALL)
_COLUMNS_AT_ONCE = 50
_SMALL_BYTES = 256 * 1024


@dataclass(frozen=True)
class Measures:
    """Of one column in one member. `total` is None unless it holds numbers."""

    present: int = 0
    low: Any = None
    high: Any = None
    total: float | None = None


@dataclass(frozen=True)
class Batch:
    members: list[Part]
    stored: StoredTable
    types: dict[str, ColumnType]
    """By column, less the one that holds the members' labels."""
    rows: dict[Part, int]
    measures: dict[str, dict[Part, Measures]]


class Store:
    def __init__(
        self, db: duckdb.DuckDBPyConnection, scratch: Path, options: ReadOptions, memory: int
    ) -> None:
        self._db, self._options, self._memory = db, options, memory
        self._latest = scratch.absolute() / "table.parquet"
        self._schemas: dict[Part, tuple[tuple[str, str], ...]] = {}

    def _new_target(self) -> Path:
        self._latest = self._latest.with_name(f"table-{uuid.uuid4().hex[:16]}.parquet")
        return self._latest

    def columns(self, part: Part) -> list[str]:
        names = part.table.names if isinstance(part.table, RawTable) else [n for n, _ in self._schema(part)]
        return column_names(names)[0]

    def _schema(self, part: Part) -> tuple[tuple[str, str], ...]:
        if part not in self._schemas:
            assert isinstance(part.table, ParquetTable)
            found = self._db.sql(f"FROM {parquet(part.table.path)}")
            self._schemas[part] = tuple(zip(found.columns, map(str, found.types), strict=True))
        return self._schemas[part]

    def alone(self, table: RawTable | ParquetTable, options: ReadOptions | None = None) -> StoredTable:
        if isinstance(table, ParquetTable):
            stored = store_parquet(self._db, self._new_target(), [table.path], as_it_is=table.as_it_is)
            return replace(
                stored,
                notes=table.notes + stored.notes,
                column_notes=table.column_notes | stored.column_notes,
                facts=stored.facts | {"context": table.context},
            )
        with room_for(self._db, table.row_bytes, self._memory):
            return store_text(self._db, self._new_target(), table, options or self._options)

    def together(self, labels: Mapping[Part, str], source: str) -> list[Batch]:
        """Store the members that are the keys of `labels`, with their labels in the last column, `source`."""

        def reading(part: Part) -> Hashable:
            if isinstance(table := part.table, ParquetTable):
                return self._schema(part), table.as_it_is
            units = frozenset((table.names[i].lower(), unit) for i, unit in table.units.items())
            return suffix_of(part.file.name), table.mark, units

        size = sum(Path(path).stat().st_size for path in {part.file.path for part in labels})
        with one_thread(self._db) if size < len(labels) * _SMALL_BYTES else nullcontext():
            groups = _split(labels, reading)
            return [
                batch for group in groups for batch in self._batches(group, labels, source, self._options)
            ]

    def _batches(
        self, members: list[Part], labels: Mapping[Part, str], source: str, options: ReadOptions
    ) -> Iterator[Batch]:
        own = [labels[member] for member in members]
        typed = isinstance(members[0].table, ParquetTable)
        if typed:
            tables = [cast(ParquetTable, member.table) for member in members]
            paths, as_it_is = [table.path for table in tables], tables[0].as_it_is
            stored = store_parquet(self._db, self._new_target(), paths, (source, own), as_it_is=as_it_is)
        else:
            stored = self.alone(self._stacked(members, own, source), options)
        batch = self._measured(members, own, stored, source)
        groups, settled = ([members], ReadOptions()) if typed else _disagreeing(batch)
        if len(groups) == 1:
            yield batch
            return
        self._latest.unlink()
        for group in groups:
            yield from self._batches(group, labels, source, settled | options)

    def _stacked(self, members: Sequence[Part], labels: Sequence[str], source: str) -> RawTable:
        """One table of the members' rows, with the first one's order of columns."""
        tables = [cast(RawTable, member.table) for member in members]
        names = [name.lower() for name in self.columns(members[0])]
        orders = []
        for member, table in zip(members, tables, strict=True):
            own = names if table.names == tables[0].names else [name.lower() for name in self.columns(member)]
            orders.append(list(range(len(names))) if own == names else list(map(own.index, names)))
        query = union_all(list(_selects(tables, orders, labels)))
        samples = (
            [[*(row[i] for i in order), label] for row in table.sample[: 2000 // len(tables) + 1]]
            for table, order, label in zip(tables, orders, labels, strict=True)
        )
        # A row from each member in turn.
        rows = sample_of(filter(None, chain.from_iterable(zip_longest(*samples))), len(names) + 1)
        return RawTable(
            [*tables[0].names, source],
            f"({query})",
            rows,
            mark=tables[0].mark,
            native=frozenset(o.index(i) for t, o in zip(tables, orders, strict=True) for i in t.native),
            styles=self._styles(tables, labels, query),
            units=tables[0].units,
            partition=len(names),
        )

    def _styles(self, tables: Sequence[RawTable], labels: Sequence[str], query: str) -> dict[int, Style]:
        if not any(table.styles for table in tables):
            return {}
        counting = f"SELECT c{len(tables[0].names)}, count(*) FROM ({query}) GROUP BY 1"
        sizes, start = dict(self._db.execute(counting).fetchall()), 0
        styles: dict[int, Style] = {}
        for table, label in zip(tables, labels, strict=True):
            if size := sizes.get(label, 0):
                styles |= {start + row % size: style for row, style in table.styles.items()}
            start += size
        return styles

    def _measured(
        self, members: list[Part], labels: Sequence[str], stored: StoredTable, source: str
    ) -> Batch:
        relation = self._db.sql(stored.query)
        types = {
            n: column_type(t) for n, t in zip(relation.columns, relation.types, strict=True) if n != source
        }
        rows, names = dict.fromkeys(members, 0), list(types)
        measures = {name: dict.fromkeys(members, Measures()) for name in names}
        member_of = dict(zip(labels, members, strict=True))
        for start in range(0, len(names), _COLUMNS_AT_ONCE):
            some = names[start : start + _COLUMNS_AT_ONCE]
            values = ", ".join(_measures(identifier(name), types[name]) for name in some)
            query = f"SELECT {identifier(source)}, count(*), {values} FROM ({stored.query}) GROUP BY 1"
            for label, size, *found in self._db.execute(query).fetchall():
                rows[member_of[label]] = size
                for i, name in enumerate(some):
                    measures[name][member_of[label]] = Measures(*found[4 * i : 4 * i + 4])
        return Batch(members, stored, types, rows, measures)


def _measures(column: str, kind: ColumnType) -> str:
    total = f"sum({column}::DOUBLE)" if kind in ("integer", "number") else "NULL"
    return f"count({column}), min({column}), max({column}), {total}"


def _selects(tables: Sequence[RawTable], orders: Sequence[list[int]], labels: Sequence[str]) -> Iterator[str]:
    """Neighbours that are read in the same way share a query, since DuckDB takes long to plan each."""
    matches = [_ONE_CSV.fullmatch(table.source) for table in tables]
    keys = [
        (match[2] if match else i, order)
        for i, (match, order) in enumerate(zip(matches, orders, strict=True))
    ]
    for (how, order), run in groupby(range(len(tables)), keys.__getitem__):
        members = list(run)
        source, label = tables[members[0]].source, literal(labels[members[0]])
        if members[1:]:
            source = f"read_csv([{', '.join(match[1] for i in members if (match := matches[i]))}]{how}"
            label = by_file(labels[i] for i in members)
        cells = ", ".join(f"t.c{own} AS c{i}" for i, own in enumerate(order))
        yield f"SELECT {cells}, {label} AS c{len(order)} FROM {source} t"


def _disagreeing(batch: Batch) -> tuple[list[list[Part]], ReadOptions]:
    """Split the members if one of them alone might give numbers or dates where together they give text.

    Also return what they all agree on about dates and decimals, which then holds for each.
    """
    looks: list[dict[Part, str]] = []
    for name in (name for name, own in batch.types.items() if own == "text"):
        kinds = {part: _look(found) for part, found in batch.measures[name].items() if found.present}
        doubted = any(note.matters for note in batch.stored.column_notes.get(name, ()))
        if (seen := set(kinds.values())) - {"text"} and (doubted or len(seen) > 1):
            looks.append(kinds)
    if not looks:
        return [batch.members], {}
    groups = _split(batch.members, lambda part: tuple(kinds.get(part) for kinds in looks))
    in_doubt = {{"date": "dates", "number": "decimal"}.get(k) for kinds in looks for k in kinds.values()}
    settled = cast(ReadOptions, {k: v for k, v in batch.stored.settled.items() if k not in in_doubt})
    return groups if groups[1:] else [[member] for member in batch.members], settled


def _look(found: Measures) -> str:
    """Digits sort together, so a column's first and last texts tell whether the others can be figures too."""
    kinds = {kind(found.low), kind(found.high)} - {"blank"}
    return "text" if "text" in kinds or not kinds else "date" if "date" in kinds else "number"


def _split(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
