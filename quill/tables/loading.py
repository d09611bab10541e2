"""Read the inputs into the database, name their tables, and say how each was read."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import duckdb

from quill.contract.read_options import ReadOptions
from quill.contract.tables import Caveat, DataProfile, InputFile, TableProfile
from quill.tables import families
from quill.tables.batches import Store
from quill.tables.files import Files, Part
from quill.tables.joins import find_joins
from quill.tables.names import as_identifier, file_stems, unused
from quill.tables.profiling import profile_table
from quill.tables.progress import LoadProgress
from quill.tables.quoting import listed
from quill.tables.raw import Note, RawTable
from quill.tables.store import StoredTable
from quill.tables.views import create_views

_PROFILED_MEMBERS = 24
"""In a larger family, a member's profile has no more than its types, ranges and first rows."""
_MEMBER_COLUMNS = 20_000
"""Past this many in all, members have no columns or notes, since the profile must fit in one message."""


@dataclass(frozen=True)
class _Loaded:
    """A table that is stored and measured, but not yet named."""

    members: Sequence[Part]
    """Those whose rows it has: one, unless it is a family."""
    stored: StoredTable
    profile: TableProfile


class Loader:
    def __init__(
        self, db: duckdb.DuckDBPyConnection, scratch: Path, options: ReadOptions, memory: int, head: int
    ) -> None:
        self._db, self._scratch, self._head = db, scratch, head
        self.files = Files(db, options, memory)
        self._store = Store(db, scratch, options, memory)
        keywords = "FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        self._reserved = {word for word, _ in db.execute(keywords).fetchall()}
        self._taken: set[str] = set()
        self._columns: dict[Part, list[str]] = {}
        self._own: list[_Loaded] = []
        self._families: list[_Loaded] = []
        self._columns_left = _MEMBER_COLUMNS

    def load(self, given: Sequence[InputFile], report: Callable[[str], None]) -> DataProfile:
        with tempfile.TemporaryDirectory(dir=self._scratch) as staging, LoadProgress(report) as progress:
            self.files.unpack(given, self._scratch, progress.at)
            parts = self.files.read(Path(staging), progress.at)
            groups = self._grouped(parts)
            if any(_careful(part) for members in groups if members[1:] for part in members):
                # Such a part may yet prove to be several tables, which a family can't wait for.
                related = {part for members in groups if members[1:] for part in members}
                parts = [p for part in parts for p in (self._verified(part) if part in related else [part])]
                groups = self._grouped(parts)
            for members in groups:
                progress.at(members[0].file)
                self._load_group(members)
        tables = self._named(parts)
        profile = self.files.profile.model_copy(update={"tables": tables})
        return profile.model_copy(update={"joins": find_joins(self._db, tables)})

    def _grouped(self, parts: Sequence[Part]) -> list[list[Part]]:
        self._columns = {}
        for part in parts:
            with self.files.blaming(part.file):
                self._columns[part] = self._store.columns(part)
        return families.group(self._columns)

    def _verified(self, part: Part) -> list[Part]:
        if not (careful := _careful(part)):
            return [part]
        assert isinstance(part.table, RawTable)
        with self.files.blaming(part.file):
            try:
                self._db.execute(f"SELECT count(COLUMNS(*)) FROM {part.table.source}").fetchall()
            except duckdb.Error:
                return [Part(part.file, table) for table in careful()]
        return [part]

    def _load_group(self, members: list[Part]) -> None:
        if members[1:] or families.hive_keys(members[0]):
            try:
                self._load_family(members)
                return
            except duckdb.Error as error:
                failure, before = error, self.files.failures
        else:
            failure = None
        for part in members:
            with self.files.blaming(part.file):
                self._load_alone(part)
        # Each was tried alone to find the one at fault.
        if failure and self.files.failures == before:
            with self.files.blaming(members[0].file.model_copy(update={"name": families.pattern(members)})):
                raise failure

    def _load_alone(self, part: Part) -> None:
        try:
            stored = self._store.alone(part.table)
        except duckdb.Error as error:
            if not (careful := _careful(part)) or isinstance(error, duckdb.OutOfMemoryException):
                raise
            for table in careful():
                self._load_alone(Part(part.file, table))
            return
        self._own.append(self._measured([part], stored))

    def _load_family(self, members: list[Part], notes: Sequence[Note] = ()) -> None:
        from quill.tables.family_tables import Family

        labels = families.labels(members)
        source = unused("source_file", {name.lower() for name in self._columns[members[0]]})
        family = Family(self._db, labels, source, self._store.together(labels, source))
        if summary := family.sum_of_others():
            text = f"{listed([labels[summary]], 1, 200)} has these columns too, but only adds up the others: left out"
            self._load_family([part for part in members if part is not summary], [*notes, Note(text, True)])
            self._load_alone(summary)
            return
        if strays := families.labels(families.strays(members, self._columns)):
            text = f"not in this table, for having other columns, though named alike: {listed(strays.values(), 3, 200)}"
            notes = [*notes, Note(text, matters=True)]
        own = []
        for batch in family.batches:
            tables = family.members(batch)
            if len(members) <= _PROFILED_MEMBERS:
                own += [self._measured([part], stored) for part, stored in tables.items()]
                continue
            size = len(batch.members) * len(batch.types)
            detailed = size <= self._columns_left
            self._columns_left -= size * detailed
            outlines = family.outlines(batch, self._head, detailed)
            if not detailed:
                tables = {part: replace(stored, notes=[], column_notes={}) for part, stored in tables.items()}
            own += [_Loaded([part], stored, outlines[part]) for part, stored in tables.items()]
        whole = family.whole()
        self._families.append(self._measured(members, replace(whole, notes=[*notes, *whole.notes])))
        self._own += own

    def _measured(self, members: Sequence[Part], stored: StoredTable) -> _Loaded:
        return _Loaded(
            members, stored, profile_table(self._db, f"({stored.query})", "", self._head, stored.units)
        )

    def _named(self, parts: Sequence[Part]) -> list[TableProfile]:
        """Give each table its view. Files' own tables choose their names first, and a family follows its members."""
        failed = self.files.failures
        files = {name: i for i, name in enumerate(dict.fromkeys(part.file.name for part in parts))}
        stems = dict(zip(files, file_stems(list(files)), strict=True))
        order = {part: i for i, part in enumerate(parts)}
        own = sorted(
            (table for table in self._own if table.members[0].file.name not in failed),
            key=lambda table: (files[table.members[0].file.name], order.get(table.members[0], 0)),
        )
        own = list(_largest_first(own))
        names = {
            table.members[0]: self._name(f"{stems[table.members[0].file.name]}_{table.members[0].table.part}")
            for table in own
        }
        after = {}
        family_of: dict[Part, str] = {}
        for table in self._families:
            if all(member in names for member in table.members):
                wanted = families.family_name(table.members)
                name = self._name(f"{wanted}_all" if as_identifier(wanted).lower() in self._taken else wanted)
                after[table.members[-1]] = name, table
                family_of |= dict.fromkeys(table.members, name)
        profiles, views = [], {}
        for table in own:
            part = table.members[0]
            facts = {"name": names[part], "file": part.file.name, "family": family_of.get(part, "")}
            views[names[part]] = table.stored
            profiles.append(_with_notes(table, facts))
            if part in after:
                name, family = after[part]
                views[name] = family.stored
                profiles.append(_with_notes(family, {"name": name, "file": families.pattern(family.members)}))
        create_views(self._db, views)
        return profiles

    def _name(self, wanted: str) -> str:
        name = as_identifier(wanted)
        name = unused(f"{name}_" if name.lower() in self._reserved else name, self._taken)
        self._taken.add(name.lower())
        return name


def _careful(part: Part) -> Callable[[], Iterator[RawTable]] | None:
    return part.table.careful if isinstance(part.table, RawTable) else None


def _largest_first(tables: Sequence[_Loaded]) -> Iterator[_Loaded]:
    """Of tables stacked in one file or sheet, the longest takes its name: summaries often come first."""
    for _, group in groupby(tables, key=lambda t: (t.members[0].file.name, t.members[0].table.part)):
        stacked = list(group)
        main = max(range(len(stacked)), key=lambda i: stacked[i].profile.rows)
        stacked[0], stacked[main] = stacked[main], stacked[0]
        yield from stacked


def _with_notes(table: _Loaded, facts: dict[str, str]) -> TableProfile:
    stored = table.stored
    columns_by_note: dict[Note, list[str]] = defaultdict(list)
    for column, notes in stored.column_notes.items():
        for note in notes:
            columns_by_note[note].append(column)
    entries: list[tuple[Note, list[str]]] = [(n, []) for n in stored.notes]
    entries += [(replace(n, text=f"{listed(c, 4, 60)}: {n.text}"), c) for n, c in columns_by_note.items()]
    labels = getattr(table.members[0].table, "labels", {})
    return table.profile.model_copy(
        update={
            **stored.facts,
            **facts,
            "columns": [
                c.model_copy(update={"label": labels[c.name]}) if c.name in labels else c
                for c in table.profile.columns
            ],
            "notes": [note.text for note, _ in entries],
            "caveats": [Caveat(text=note.text, columns=columns) for note, columns in entries if note.matters],
        }
    )
