"""Read each input into the database, and say how it was read."""

import csv
import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import duckdb

from quill.contract.limits import MB
from quill.contract.read_options import ReadOptions
from quill.contract.table_file import SIGNATURE
from quill.contract.tables import MAX_ROW_BYTES, Caveat, DataProfile, InputFile, ReadError, TableProfile
from quill.tables.engine import room_for, stored
from quill.tables.errors import NoTable, Unreadable
from quill.tables.formats.readers import GZIP, PARQUET, magic, read_tables
from quill.tables.formats.table_file import convert_table_file
from quill.tables.formats.text import unpacked
from quill.tables.joins import find_joins
from quill.tables.names import as_identifier, file_stems, unused
from quill.tables.profiling import profile_table
from quill.tables.progress import reporting
from quill.tables.quoting import identifier, listed, printable
from quill.tables.raw import Note, RawTable
from quill.tables.store import StoredTable, store_parquet, store_text

_ANNOUNCED_BYTES = 5 * MB


class Loader:
    def __init__(
        self, db: duckdb.DuckDBPyConnection, scratch: Path, options: ReadOptions, memory: int, head: int
    ) -> None:
        self._db, self._scratch, self._options, self._memory, self._head = db, scratch, options, memory, head
        keywords = "FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        self._reserved = {word for word, _ in db.execute(keywords).fetchall()}
        self._taken: set[str] = set()

    def load(self, files: Sequence[InputFile], progress: Callable[[str], None]) -> DataProfile:
        tables: list[TableProfile] = []
        errors: list[ReadError] = []
        skipped: list[ReadError] = []
        for file, stem in zip(files, file_stems([file.name for file in files]), strict=True):
            before = set(self._taken)
            try:
                tables += self._load_file(file, stem, progress)
            except Unreadable as error:
                for name in self._taken - before:
                    self._db.execute(f"DROP VIEW IF EXISTS {stored(name)}")
                self._taken = before
                report = ReadError(file=file.name, message=printable(f"Can't read {file.name}: {error}"))
                (skipped if file.scanned and isinstance(error, NoTable) else errors).append(report)
        return DataProfile(tables=tables, errors=errors, skipped=skipped, joins=find_joins(self._db, tables))

    def _load_file(self, file: InputFile, stem: str, progress: Callable[[str], None]) -> list[TableProfile]:
        try:
            size = Path(file.path).stat().st_size
            label = printable(f"Loading {file.name} ({size / MB:,.0f} MB)")
            with (
                tempfile.TemporaryDirectory(dir=self._scratch) as folder,
                reporting(label, progress, at_once=size > _ANNOUNCED_BYTES),
            ):
                tables = list(self._tables(file, stem, Path(folder)))
        except UnicodeError as error:
            encoding = getattr(error, "encoding", "text")
            raise Unreadable(f"it is not all valid {encoding}. Name its encoding with --encoding.") from None
        except (duckdb.OutOfMemoryException, MemoryError):
            raise Unreadable("reading it needs more memory. Raise --memory.") from None
        except RecursionError:
            raise Unreadable("its values are nested too deeply.") from None
        except OSError as error:
            raise Unreadable(f"{error.strerror or error}.") from None
        except (duckdb.Error, csv.Error) as error:
            if "line size" in str(error).lower() or "field limit" in str(error):
                raise Unreadable(
                    f"it has a row of over {MAX_ROW_BYTES // MB} MB, which is the limit."
                ) from None
            cause = str(error).splitlines()[0].replace(file.path, file.name)[:200]
            raise Unreadable(f"it is damaged, cut short or encrypted ({cause}). Export it again.") from None
        if not tables:
            raise NoTable("it is empty.")
        return tables

    def _tables(self, file: InputFile, stem: str, folder: Path) -> Iterator[TableProfile]:
        path = Path(file.path)
        if magic(path).startswith(GZIP):
            path = unpacked(path, folder)
        if magic(path).startswith(PARQUET):
            name = self._name(stem, "")
            yield self._profile(file, name, store_parquet(self._db, name, self._target(name), path))
        elif magic(path).startswith(SIGNATURE):
            name, typed = self._name(stem, ""), convert_table_file(self._db, path, folder)
            table = store_parquet(self._db, name, self._target(name), typed.parquet)
            table = replace(table, notes=typed.notes, column_notes=typed.column_notes | table.column_notes)
            context = [typed.comment, *(f"{column}: {label}" for column, label in typed.labels.items())]
            yield self._profile(file, name, table).model_copy(update={"context": list(filter(None, context))})
        elif magic(path):
            tables, notes = read_tables(self._db, file, path, folder, self._options, self._memory)
            for name, table in self._largest_first(list(self._store(stem, tables))):
                yield self._profile(file, name, replace(table, notes=notes + table.notes))

    def _largest_first(self, tables: list[tuple[str, str, StoredTable]]) -> Iterator[tuple[str, StoredTable]]:
        """Of tables stacked in one file or sheet, the longest takes its name: summaries often come first."""
        for _, group in groupby(tables, key=lambda item: item[0]):
            _, names, results = map(list, zip(*group, strict=True))
            sizes = [len(self._db.sql(f"FROM {stored(name)}")) for name in names] if names[1:] else [0]
            if main := sizes.index(max(sizes)):
                for old, new in ((names[0], " "), (names[main], names[0]), (" ", names[main])):
                    self._db.execute(f"ALTER VIEW {stored(old)} RENAME TO {identifier(new)}")
                results[0], results[main] = results[main], results[0]
            yield from zip(names, results, strict=True)

    def _store(self, stem: str, tables: Iterator[RawTable]) -> Iterator[tuple[str, str, StoredTable]]:
        for table in tables:
            name = self._name(stem, table.part)
            if result := self._stored(name, table):
                yield table.part, name, result
            elif table.careful:
                self._db.execute(f"DROP VIEW IF EXISTS {stored(name)}")
                self._taken.remove(name.lower())
                yield from self._store(stem, table.careful())

    def _stored(self, name: str, table: RawTable) -> StoredTable | None:
        """None if the table has a careful way to be read, and proves to need it."""
        try:
            with room_for(self._db, table.row_bytes, self._memory):
                result = store_text(self._db, name, self._target(name), table, self._options)
        except duckdb.Error as error:
            if table.careful is None or isinstance(error, duckdb.OutOfMemoryException):
                raise
            return None
        return result

    def _target(self, name: str) -> Path:
        return self._scratch.absolute() / f"table-{hashlib.sha256(name.encode()).hexdigest()[:16]}.parquet"

    def _name(self, stem: str, part: str) -> str:
        name = as_identifier(f"{stem}_{part}")
        name = unused(f"{name}_" if name.lower() in self._reserved else name, self._taken)
        self._taken.add(name.lower())
        return name

    def _profile(self, file: InputFile, name: str, table: StoredTable) -> TableProfile:
        columns_by_note: dict[Note, list[str]] = defaultdict(list)
        for column, notes in table.column_notes.items():
            for note in notes:
                columns_by_note[note].append(column)
        entries: list[tuple[Note, list[str]]] = [(note, []) for note in table.notes]
        entries += [(replace(n, text=f"{listed(c, 4, 60)}: {n.text}"), c) for n, c in columns_by_note.items()]
        return profile_table(self._db, stored(name), name, self._head, table.units).model_copy(
            update={
                **table.facts,
                "file": file.name,
                "notes": [note.text for note, _ in entries],
                "caveats": [
                    Caveat(text=note.text, columns=columns) for note, columns in entries if note.matters
                ],
            }
        )
