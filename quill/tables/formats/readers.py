"""Choose a file's reader. The content decides where it can: many an `.xls` export is really text."""

from collections.abc import Iterator
from pathlib import Path

from duckdb import DuckDBPyConnection

from quill.contract.read_options import ReadOptions
from quill.contract.tables import InputFile
from quill.tables.errors import NoTable
from quill.tables.formats.delimited import read_delimited
from quill.tables.formats.json_files import read_json
from quill.tables.formats.text import as_utf8
from quill.tables.names import split_suffix
from quill.tables.raw import Note, RawTable

GZIP = b"\x1f\x8b"
PARQUET = (b"PAR1\x15", b"PAR1\x19")
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BINARY_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".ods"), "a workbook"),
    **dict.fromkeys((".sqlite", ".sqlite3", ".db"), "a SQLite database"),
    ".parquet": "a Parquet file",
}


def magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def read_tables(
    db: DuckDBPyConnection, file: InputFile, path: Path, folder: Path, options: ReadOptions, memory: int
) -> tuple[Iterator[RawTable], list[Note]]:
    """`path` is the file, unpacked. The notes are about all of its tables."""
    start, suffix = magic(path), split_suffix(file.name)[1]
    if start.startswith((_ZIP, _OLD_EXCEL)):
        from quill.tables.formats.workbooks import read_workbook

        return read_workbook(path, folder, options.get("header"), memory, zipped=start.startswith(_ZIP)), []
    if start == b"SQLite format 3\0":
        from quill.tables.formats.sqlite import read_sqlite

        return read_sqlite(path, folder), []
    if suffix in _BINARY_FORMATS:
        raise NoTable(f"it is not {_BINARY_FORMATS[suffix]}, or it is damaged or encrypted. Export it again.")
    path, notes = as_utf8(path, folder, options.get("encoding"))
    if suffix in (".json", ".jsonl", ".ndjson"):
        return read_json(path, folder, lines=suffix != ".json", scanned=file.scanned), notes
    may_be_prose = file.scanned and suffix == ".txt"
    return read_delimited(db, path, folder, options.get("header"), may_be_prose=may_be_prose), notes
