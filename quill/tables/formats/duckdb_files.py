"""DuckDB databases: every table and view, with their comments."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from quill.tables.engine import interrupting
from quill.tables.errors import Unreadable
from quill.tables.formats.converted import (
    VIEW_ROWS,
    VIEW_SECONDS,
    VIEW_TOO_LARGE,
    ParquetTable,
    SkippedView,
    new_file,
)
from quill.tables.quoting import identifier, literal

_LISTING = """
    SELECT false, schema_name, table_name, comment, estimated_size FROM duckdb_tables() WHERE database_name = 'given'
    UNION ALL SELECT true, schema_name, view_name, comment, 0 FROM duckdb_views() WHERE database_name = 'given'
    ORDER BY ALL"""
_COMMENTS = """
    SELECT column_name, comment FROM duckdb_columns()
    WHERE database_name = 'given' AND schema_name = {} AND table_name = {} AND comment != ''"""


def read_duckdb(
    db: duckdb.DuckDBPyConnection, path: Path, folder: Path
) -> Iterator[ParquetTable | SkippedView]:
    try:
        db.execute(f"ATTACH {literal(path)} AS given (READ_ONLY, TYPE duckdb)")
    except duckdb.IOException as error:
        if "lock" not in str(error).lower().split():
            raise
        raise Unreadable("another program has it open for writing. Close that, or pass a copy.") from None
    try:
        listing = db.execute(_LISTING).fetchall()
        most = VIEW_ROWS + sum(rows for *_, rows in listing)
        for is_view, schema, name, comment, _ in listing:
            part = name if schema == "main" else f"{schema}.{name}"
            source, target = f"given.{identifier(schema)}.{identifier(name)}", new_file(folder, ".parquet")
            if not is_view:
                _copy(db, source, target, "")
            elif fault := _copy_view(db, source, target, most):
                yield SkippedView(part, fault)
                continue
            labels = dict(db.execute(_COMMENTS.format(literal(schema), literal(name))).fetchall())
            context = [comment] if comment else []
            yield ParquetTable(target, part if listing[1:] else "", [], labels, context, as_it_is=True)
    finally:
        db.execute("DETACH given")


def _copy(db: duckdb.DuckDBPyConnection, source: str, target: Path, limit: str) -> int:
    """Parquet has no 128-bit integer, which is the type of every sum, and DuckDB would round it to a float."""
    relation = db.sql(f"FROM {source}")
    values = [
        f"#{n}{'::DECIMAL(38, 0)' * kind.id.endswith('hugeint')} AS {identifier(name)}"
        for n, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1)
    ]
    query = f"SELECT {', '.join(values)} FROM {source} {limit}"
    return int(db.execute(f"COPY ({query}) TO {literal(target)} (FORMAT parquet)").fetchall()[0][0])


def _copy_view(db: duckdb.DuckDBPyConnection, source: str, target: Path, most: int) -> str | None:
    """Return why it could not be copied, if it could not."""
    try:
        with interrupting(db.interrupt, VIEW_SECONDS):
            return VIEW_TOO_LARGE if _copy(db, source, target, f"LIMIT {most + 1}") > most else None
    except (duckdb.InterruptException, duckdb.OutOfMemoryException):
        return VIEW_TOO_LARGE
    except duckdb.Error:
        return "it fails, perhaps for want of a file or an extension"
