"""DuckDB, set up to fit the sandbox."""

import os
import shutil
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from duckdb.sqltypes import DuckDBPyType

from quill.contract.limits import MB
from quill.contract.tables import ColumnType
from quill.tables.quoting import identifier, literal

DATABASE = "tables.duckdb"
_WIDE_BYTES = 6400
_SPILL = 800 * MB
_LIBRARIES = 190 * MB
"""What Python, DuckDB, pandas and matplotlib take before they hold any data."""


def spare_memory(memory: int) -> int:
    """The bytes left for data, which DuckDB and the model's DataFrames share equally."""
    return max(memory - _LIBRARIES, 128 * MB)


def connect(memory: int, threads: int, scratch: Path | None = None) -> duckdb.DuckDBPyConnection:
    """Open an empty database in memory, to which the stored tables can be attached."""
    db = duckdb.connect(
        config={
            "memory_limit": f"{spare_memory(memory) // 2}B",
            # Each thread buffers a row group of its own.
            "threads": max(1, min(threads, spare_memory(memory) // (200 * MB))),
            "temp_directory": str(_spill_folder(scratch)) if scratch else "",
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,
        }
    )
    db.execute("SET TimeZone = 'UTC'")
    with suppress(duckdb.InvalidInputException):  # Jupyter without ipywidgets has no bar to turn off.
        db.execute("SET enable_progress_bar = false")
    return db


def _spill_folder(scratch: Path) -> Path:
    """One for each connection; what a killed process left is removed."""
    for folder in scratch.glob("spill-*-*"):
        try:
            os.kill(int(folder.name.split("-")[1]), 0)
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
    return scratch / f"spill-{os.getpid()}-{uuid.uuid4().hex[:8]}"


def attach(db: duckdb.DuckDBPyConnection, scratch: Path, *, writable: bool) -> None:
    """The database holds a view of each table's file, so that read-only means that none can be dropped."""
    how = "BLOCK_SIZE 16384, RECOVERY_MODE no_wal_writes" if writable else "READ_ONLY"
    db.execute(f"ATTACH {literal(scratch / DATABASE)} AS stored ({how})")
    if not writable:
        spill = _SPILL + sum(file.stat().st_size for file in scratch.glob("*.parquet"))
        db.execute(f"SET search_path = 'memory.main,stored.main'; SET max_temp_directory_size = '{spill}B'")


@contextmanager
def room_for(db: duckdb.DuckDBPyConnection, row_bytes: int, memory: int) -> Iterator[None]:
    """DuckDB holds 2,048 rows at once, so many columns or long texts borrow the DataFrames' share."""
    wide = row_bytes > _WIDE_BYTES
    if wide:
        db.execute(f"SET memory_limit = '{spare_memory(memory)}B'")
    try:
        yield
    finally:
        if wide:
            db.execute(f"SET memory_limit = '{spare_memory(memory) // 2}B'")


@contextmanager
def one_thread(db: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """To keep rows in order, several threads hold a block for each file that they read, however small it is."""
    [(threads,)] = db.execute("SELECT current_setting('threads')").fetchall()
    db.execute("SET threads = 1")
    try:
        yield
    finally:
        db.execute(f"SET threads = {threads}")


@contextmanager
def interrupting(interrupt: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call a connection's `interrupt` if the block is still running after `seconds`."""
    timer = threading.Timer(seconds, interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def stored(name: str) -> str:
    return f"stored.main.{identifier(name)}"


def column_type(kind: DuckDBPyType) -> ColumnType:
    if kind.id.endswith(("int", "integer")):
        return "integer"
    if kind.id.startswith("timestamp"):
        return "datetime"
    named: dict[str, ColumnType] = {
        "float": "number",
        "double": "number",
        "decimal": "number",
        "date": "date",
        "interval": "duration",
        "boolean": "boolean",
    }
    return named.get(kind.id, "text")


def union_all(queries: Sequence[str], how: str = "") -> str:
    """A balanced UNION ALL, since DuckDB limits the depth of a query."""
    if not (half := len(queries) // 2):
        return queries[0]
    return f"({union_all(queries[:half], how)}) UNION ALL {how} ({union_all(queries[half:], how)})"
