"""Choose a file's reader. The content decides where it can: many an `.xls` export is really text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from statistics import median
from typing import cast

from duckdb import DuckDBPyConnection

from quill.contract.folders import is_document, suffix_of
from quill.contract.read_options import ReadOptions
from quill.contract.table_file import SIGNATURE
from quill.contract.tables import InputFile
from quill.tables.errors import NoTable
from quill.tables.formats.converted import ParquetTable, SkippedView
from quill.tables.formats.delimited import read_delimited
from quill.tables.formats.json_files import read_json
from quill.tables.formats.lookalikes import Lookalikes
from quill.tables.formats.text import LikeFiles, as_utf8, unpacked
from quill.tables.raw import Note, RawTable

Found = RawTable | ParquetTable | SkippedView

GZIP = b"\x1f\x8b"
SAS_CATALOG = ".sas7bcat"
_PARQUET = (b"PAR1\x15", b"PAR1\x19")
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ARROW = (".arrow", ".arrows", ".feather", ".ipc")
_STATISTICAL = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
_BINARY_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".ods"), "a workbook"),
    **dict.fromkeys((".sqlite", ".sqlite3", ".db"), "a SQLite database"),
    **dict.fromkeys((".duckdb", ".ddb"), "a DuckDB database"),
    ".parquet": "a Parquet file",
}
_PLAIN_TEXT = (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat")
_LIST_BYTES = 8192


def magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def is_workbook(path: Path) -> bool:
    return magic(path).startswith((_ZIP, _OLD_EXCEL))


@dataclass(frozen=True)
class Readers:
    """Reads the files of one load. A format's library is imported only when it is needed."""

    db: DuckDBPyConnection
    options: ReadOptions
    memory: int
    files: Sequence[InputFile]
    lookalikes: Lookalikes = field(default_factory=Lookalikes)

    @cached_property
    def _like_files(self) -> LikeFiles:
        return LikeFiles([Path(file.path) for file in self.files if file.name.lower().endswith(_PLAIN_TEXT)])

    @property
    def _sheet(self) -> str | None:
        """The one sheet to read, which only `rereading` asks for."""
        return cast(str | None, self.options.get("sheet"))

    def read(self, file: InputFile, folder: Path) -> Iterable[Found]:
        """Stage the file's tables in `folder`."""
        path, suffix = Path(file.path), suffix_of(file.name)
        if (start := magic(path)).startswith(GZIP):
            start = magic(path := unpacked(path, folder))
        if not start:
            return []
        if start.startswith(_PARQUET):
            return [ParquetTable(path)]
        if start.startswith(SIGNATURE):
            from quill.tables.formats.table_file import convert_table_file

            return [convert_table_file(self.db, path, folder)]
        if is_workbook(path):
            from quill.tables.formats.workbooks import read_workbook

            said, zipped = self.options.get("header"), start.startswith(_ZIP)
            return read_workbook(path, folder, said, self.memory, zipped=zipped, only=self._sheet)
        if start == b"SQLite format 3\0":
            from quill.tables.formats.sqlite import read_sqlite

            return read_sqlite(path, folder)
        if start[8:12] == b"DUCK" and b"\0" in start:
            from quill.tables.formats.duckdb_files import read_duckdb

            return read_duckdb(self.db, path, folder)
        if suffix in _ARROW:
            from quill.tables.formats.arrow import read_arrow

            return [read_arrow(path, folder, start)]
        if suffix in _STATISTICAL:
            return [self._statistical(file, path, folder)]
        if suffix in _BINARY_FORMATS:
            raise NoTable(
                f"it is not {_BINARY_FORMATS[suffix]}, or it is damaged or encrypted. Export it again."
            )
        return self._text(file, path, folder)

    def _statistical(self, file: InputFile, path: Path, folder: Path) -> ParquetTable:
        from quill.tables.formats.statistical import read_statistical

        place = PurePosixPath(file.name).parent
        found = (other for other in self.files if other.name.lower().endswith(SAS_CATALOG))
        catalogs = [Path(other.path) for other in found if PurePosixPath(other.name).parent == place]
        encoding, suffix = self.options.get("encoding"), suffix_of(file.name)
        return read_statistical(
            self.db, path, suffix, folder, catalogs=catalogs, encoding=encoding, memory=self.memory
        )

    def _text(self, file: InputFile, path: Path, folder: Path) -> Iterator[RawTable]:
        suffix = suffix_of(file.name)
        path, notes = as_utf8(path, folder, self.options.get("encoding"), self._like_files)
        if suffix in (".json", ".jsonl", ".ndjson"):
            tables = list(read_json(path, folder, lines=suffix != ".json"))
        elif table := self.lookalikes.read(path):
            tables = [table]
        else:
            doubted = suffix == ".dat" or (suffix == ".txt" and file.scanned)
            prose = doubted and (is_document(file.name) or not _is_list(path))
            tables = list(
                read_delimited(self.db, path, folder, self.options.get("header"), may_be_prose=prose)
            )
            if len(tables) == 1:
                self.lookalikes.learn(path, tables[0])
        return _noted((table for table in tables if self._sheet in (None, table.sheet)), notes)


def _noted(tables: Iterable[RawTable], notes: list[Note]) -> Iterator[RawTable]:
    """Add the notes on the file to each table, however it is read in the end."""
    for table in tables:
        again = partial(_again, table.careful, notes) if table.careful else None
        yield replace(table, notes=notes + table.notes, careful=again)


def _again(read: Callable[[], Iterator[RawTable]], notes: list[Note]) -> Iterator[RawTable]:
    return _noted(read(), notes)


def _is_list(path: Path) -> bool:
    """Whether the lines are short values, such as names or numbers, and not sentences or paragraphs."""
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = [line.strip() for line in file.read(_LIST_BYTES).strip().splitlines()]
    sentences = sum(len(line.split()) > 2 and line.endswith((".", "!", "?", ":")) for line in lines)
    return (
        len(lines) > 1
        and all(lines)
        and median(len(line.split()) for line in lines) <= 4
        and sentences * 4 < len(lines)
    )
