"""A stored family as tables: one of all its rows, and one for each member."""

import math
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from duckdb import DuckDBPyConnection

from quill.contract.tables import ColumnProfile, TableProfile
from quill.tables.batches import Batch, Measures
from quill.tables.engine import stored as stored_name
from quill.tables.engine import union_all
from quill.tables.families import derived_columns
from quill.tables.files import Part
from quill.tables.names import column_names
from quill.tables.profiling import as_cell
from quill.tables.quoting import counted, identifier, listed, literal, shown
from quill.tables.raw import Note
from quill.tables.store import StoredTable

_OWN_FACTS = ("context", "header_in_doubt", "form", "sheet", "hidden_sheets")
_COMPATIBLE = ({"integer", "number"}, {"date", "datetime"})
_SAYS_TOTAL = re.compile(
    r"(?i)total|summ|combined|merged|overall|gesamt|(?<![a-z])(all|year|ytd)(?![a-z])|合计|汇总"
)
_BEYOND_CHANCE = 7
"""The significant digits of sums that match for a reason, whatever the member is called."""


@dataclass(frozen=True)
class Family:
    db: DuckDBPyConnection
    labels: Mapping[Part, str]
    source: str
    """The column of the labels."""
    batches: Sequence[Batch]

    def sum_of_others(self) -> Part | None:
        """The member that only repeats or adds up all the others, as a workbook's summary sheet does."""
        if len(self.labels) < 3:
            return None
        columns: dict[str, dict[Part, Measures]] = defaultdict(dict)
        for batch in self.batches:
            for name, measures in batch.measures.items():
                columns[name.lower()] |= {
                    p: m for p, m in measures.items() if m.total and math.isfinite(m.total)
                }
        digits: Counter[Part] = Counter()
        for found in (found for found in columns.values() if len(found) > 2):
            low, high = min(float(m.low) for m in found.values()), max(float(m.high) for m in found.values())
            half = sum(m.total or 0 for m in found.values()) / 2
            # A column of years adds up whenever the numbers of rows do.
            for part in found if high - low > 0.05 * abs(high) else ():
                if math.isclose(found[part].total or 0, half, rel_tol=1e-12):
                    digits[part] += len(re.sub(r"\D", "", f"{half:.12g}").strip("0"))
        named = [p for p in self.labels if _SAYS_TOTAL.search(p.table.part or p.file.name.rpartition("/")[2])]
        return next(
            (part for part, count in digits.items() if count >= _BEYOND_CHANCE or named == [part]), None
        )

    def whole(self) -> StoredTable:
        """Every member's rows. A column that they disagree on is text."""
        names = {name.lower(): name for batch in reversed(self.batches) for name in batch.types}
        order = dict.fromkeys(name.lower() for batch in self.batches for name in batch.types)
        columns = {names[key]: self._differences(key) for key in order}
        notes: dict[str, list[Note]] = defaultdict(list)
        units: dict[str, str | None] = {}
        for batch in self.batches:
            for name, own in batch.stored.column_notes.items():
                notes[names.get(name.lower(), name)] += own
            units |= {
                names[n.lower()]: unit for n, unit in batch.stored.units.items() if unit and n in batch.types
            }
        for member in self.labels:
            for name, own in getattr(member.table, "column_notes", {}).items():
                notes[names.get(name.lower(), name)] += own
        for name, difference in columns.items():
            if difference:
                notes[name].insert(
                    0, Note(f"kept as text: {difference}; each file's own table has its own", True)
                )
                units.pop(name, None)
        totals = sum(int(str(batch.stored.facts.get("totals", 0))) for batch in self.batches)
        query = self._union(columns, totals=False)
        members = list(self.labels)
        return StoredTable(
            [*self._repeats(query), *_gathered(members), *(n for b in self.batches for n in b.stored.notes)],
            {name: tuple(dict.fromkeys(own)) for name, own in notes.items()},
            units,
            {
                "totals": totals,
                "context": [
                    text for text in members[0].table.context if all(text in m.table.context for m in members)
                ],
                "header_in_doubt": all(getattr(member.table, "header_in_doubt", False) for member in members),
            },
            query,
            self._union(columns, totals=True) if totals else None,
        )

    def _differences(self, key: str) -> str | None:
        filled = [
            (b, name)
            for b in self.batches
            for name in b.types
            if name.lower() == key and _has_values(b, name)
        ]
        types = {batch.types[name] for batch, name in filled}
        units = {batch.stored.units.get(name) or "" for batch, name in filled}
        if len(types) > 1 and types not in _COMPATIBLE:
            return f"the files give it different types ({', '.join(sorted(types))})"
        if len(units - {""}) > 1 or (len(units) > 1 and "%" in units):
            return f"the files give it different units ({listed(sorted(units))}), which must not be added together"
        return None

    def _union(self, columns: Mapping[str, str | None], totals: bool) -> str:
        selects = []
        for batch in self.batches:
            own, values = {name.lower(): name for name in batch.types}, []
            for name, difference in columns.items():
                value = identifier(key := own.get(name.lower(), name))
                if key not in batch.types or (self.batches[1:] and not _has_values(batch, key)):
                    value = "NULL"
                elif difference and (unit := batch.stored.units.get(key)):
                    value = (
                        f"round(100 * {value}, 10) || '%'" if unit == "%" else f"{literal(unit)} || {value}"
                    )
                values.append(f"{value}{'::VARCHAR' * bool(difference)} AS {identifier(name)}")
            query = batch.stored.query
            if totals:
                query = batch.stored.with_totals or f"SELECT *, false AS is_total FROM ({query})"
                values += map(identifier, self._flags(batch) or ["is_total"])
            selects.append(f"SELECT {', '.join(values)}, {identifier(self.source)} FROM ({query})")
        taken = {name.lower() for name in columns}
        derived = derived_columns(list(self.labels), identifier(self.source))
        added = [f"{sql} AS {identifier(name)}" for name, sql in derived.items() if name.lower() not in taken]
        values = [f"* EXCLUDE ({identifier(self.source)})", *added, identifier(self.source)]
        return f"SELECT {', '.join(values)} FROM ({union_all(selects, 'BY NAME')})"

    def _flags(self, batch: Batch) -> list[str]:
        """The columns that only the rows with their totals have."""
        columns = self.db.sql(batch.stored.with_totals).columns if batch.stored.with_totals else []
        return [name for name in columns if name not in batch.types and name != self.source]

    def _repeats(self, query: str) -> list[Note]:
        """Count the rows that another member has too. Repeats within one member are its own affair."""
        apart = (self.source, "source_sheet")
        cells = ", ".join(identifier(name) for name in self.db.sql(query).columns if name not in apart)
        source = identifier(self.source)
        [(count, first, second)] = self.db.execute(
            f"""WITH hashed AS (SELECT hash({cells}) AS h, {source} AS member FROM ({query}))
                SELECT sum(extra), min(first), arg_min(last, first) FROM (
                    SELECT sum(n) - max(n) AS extra, min(member) AS first, max(member) AS last
                    FROM (SELECT h, member, count(*) AS n FROM hashed
                          WHERE h IN (SELECT h FROM hashed GROUP BY h HAVING count(*) > 1) GROUP BY ALL)
                    GROUP BY h HAVING count(*) > 1)"""
        ).fetchall()
        if not count:
            return []
        pair = listed([first, second], 2, 200)
        text = f"{counted(count, 'row')} repeated from one file or sheet to another, as in {pair}"
        return [
            Note(f"{text}: all were kept, so if the exports overlap, sums count them twice", matters=True)
        ]

    def members(self, batch: Batch) -> dict[Part, StoredTable]:
        """Each member's own rows and columns, as they were typed with the others'."""
        stored, source, flags = batch.stored, identifier(self.source), self._flags(batch)
        counting = f"SELECT {source}, count(*) FROM ({stored.with_totals}) GROUP BY 1"
        sizes = dict(self.db.execute(counting).fetchall()) if stored.with_totals else {}
        # Short queries, since DuckDB takes long to parse a thousand long ones.
        rows_of = stored_name(f"rows_{uuid.uuid4().hex}")
        own_rows = f"SELECT * EXCLUDE ({source}) FROM ({stored.query}) t WHERE t.{source} = quill_label"
        self.db.execute(f"CREATE MACRO {rows_of}(quill_label) AS TABLE {own_rows}")
        prefix = "with its like files: " if batch.members[1:] else ""
        shared = [replace(note, text=prefix + note.text) for note in stored.notes]
        tables = {}
        for part in batch.members:
            label, names = literal(self.labels[part]), _own_columns(part, batch)
            foreign = [shown(name) for name in batch.types if name not in names]
            values = [f"{identifier(name)} AS {identifier(own)}" for name, own in names.items()]
            select = "" if list(names.values()) == list(batch.types) else f"SELECT {', '.join(values)} "
            totals = sizes.get(self.labels[part], batch.rows[part]) - batch.rows[part]
            every = f"SELECT {', '.join([*values, *map(identifier, flags)])} FROM ({stored.with_totals})"
            facts = {name: getattr(part.table, name) for name in _OWN_FACTS if hasattr(part.table, name)}
            column_notes = {names[name]: own for name, own in stored.column_notes.items() if name in names}
            tables[part] = StoredTable(
                part.table.notes
                + [
                    note
                    for note in shared
                    if (totals or " totals row" not in note.text)
                    and not any(name in note.text for name in foreign)
                ],
                getattr(part.table, "column_notes", {}) | column_notes,
                {names[name]: unit for name, unit in stored.units.items() if name in names},
                {"totals": totals, **facts},
                f"{select}FROM {rows_of}({label})",
                f"{every} WHERE {source} = {label}" if totals else None,
            )
        return tables

    def outlines(self, batch: Batch, head: int, detailed: bool) -> dict[Part, TableProfile]:
        """Profile all of a batch's members from a query or two, where one each would take minutes."""
        heads = defaultdict(list)
        if head and detailed:
            source = identifier(self.source)
            cells = ", ".join(map(identifier, batch.types))
            for label, *row in self.db.execute(
                f"SELECT {source}, {cells} FROM ({batch.stored.query})"
                f" QUALIFY lag({source}, {head}) OVER () IS DISTINCT FROM {source}"
            ).fetchall():
                heads[label].append(dict(zip(batch.types, map(as_cell, row), strict=True)))
        profiles = {}
        for part in batch.members:
            names = _own_columns(part, batch) if detailed else {}
            columns = [_outline(batch, part, shared, own) for shared, own in names.items()]
            rows = [[row[name] for name in names] for row in heads[self.labels[part]]]
            profiles[part] = TableProfile(name="", file="", rows=batch.rows[part], columns=columns, head=rows)
        return profiles


def _own_columns(part: Part, batch: Batch) -> dict[str, str]:
    """The batch's names for a member's columns, with the member's own, in its order."""
    given, first = (getattr(member.table, "names", None) for member in (part, batch.members[0]))
    # A column that the reader added for other members, such as `section`, is not this one's.
    added = list(batch.types)[len(first) :] if first else []
    kept = [name for name in batch.types if name not in added or batch.measures[name][part].present]
    if given == first:
        return {name: name for name in kept}
    shared = {name.lower(): name for name in batch.types}
    names = {shared[own.lower()]: own for own in column_names(given or [])[0] if own.lower() in shared}
    return names | {name: name for name in kept if name not in names}


def _outline(batch: Batch, part: Part, shared: str, own: str) -> ColumnProfile:
    found, kind = batch.measures[shared][part], batch.types[shared]
    low, high = (None, None) if kind == "text" else (as_cell(found.low), as_cell(found.high))
    missing, unit = batch.rows[part] - found.present, batch.stored.units.get(shared)
    # pydantic would take longer to copy the defaults than to do all else.
    empty: dict[str, Any] = {"values": [], "recurring": [], "shapes": []}
    return ColumnProfile(name=own, type=kind, missing=missing, low=low, high=high, unit=unit, **empty)


def _has_values(batch: Batch, name: str) -> bool:
    return any(found.present for found in batch.measures[name].values())


def _gathered(members: Sequence[Part]) -> list[Note]:
    """The members' own notes: one of each kind, with how many have it."""
    kinds: dict[tuple[str, bool], list[tuple[Part, Note]]] = defaultdict(list)
    for member in members:
        for note in member.table.notes:
            kinds[re.sub(r'"(?:[^"\\]|\\.)*"|\d+|s\b|[,… ]', "", note.text), note.matters].append(
                (member, note)
            )
    notes = []
    for (member, note), *others in kinds.values():
        where = listed([member.table.part or member.file.name], 1, 200)
        alike = f", and likewise in {len(others)} more" * bool(others)
        same = len(others) + 1 == len(members) and all(other == note for _, other in others)
        notes.append(note if same else replace(note, text=f"in {where}{alike}: {note.text}"))
    return notes
