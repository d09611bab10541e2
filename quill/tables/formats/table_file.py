"""The launcher's copy of a frame or a database's table. Its types are stated, so none is guessed."""

import csv
from collections.abc import Iterator
from pathlib import Path

from duckdb import DuckDBPyConnection

from quill.contract.table_file import FieldType, Schema
from quill.tables.errors import Unreadable
from quill.tables.formats.converted import ParquetTable
from quill.tables.names import column_names
from quill.tables.quoting import counted, identifier, listed, literal, shown
from quill.tables.raw import Note, csv_source

_DIALECT = r"delim=',', new_line='\n', skip=1, allow_quoted_nulls=false"
_SQL_TYPES: dict[FieldType, str] = {
    "integer": "BIGINT",
    "float": "DOUBLE",
    "seconds": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "utc": "TIMESTAMPTZ",
}
_TIMES = ("date", "datetime", "utc")
_NOTES: dict[FieldType, Note] = {
    "seconds": Note("durations in seconds"),
    "json": Note("JSON text"),
    "binary": Note("binary, as hexadecimal; a long value gives only its size"),
}
_MOST_DIGITS, _MOST_DECIMALS = 38, 18
"""DuckDB's limit, and a scale that leaves room for the product of two columns."""
_GROUP_BYTES = 8 << 20


def convert_table_file(db: DuckDBPyConnection, path: Path, folder: Path) -> ParquetTable:
    rows, schema = _first_row(path)
    names, notes = column_names([column.name for column in schema.columns])
    source = csv_source(path, len(names), _DIALECT)
    kinds = [column.type for column in schema.columns]
    measures = ", ".join(f"[{', '.join(_measures(f'c{i}', kind))}]::BIGINT[]" for i, kind in enumerate(kinds))
    [(found, *measured)] = db.execute(f"SELECT count(*), {measures} FROM {source}").fetchall()
    if found != rows:
        raise Unreadable(f"it has {found:,} of its {rows:,} rows. Copy it again.")
    values, column_notes = [], {}
    for i, (name, kind, figures) in enumerate(zip(names, kinds, measured, strict=True)):
        value, column_notes[name] = _conversion(f"c{i}", kind, [figure or 0 for figure in figures])
        values.append(f"{value} AS {identifier(name)}")
    target = folder / "typed.parquet"
    group = max(2048, min(122_880, _GROUP_BYTES * rows // path.stat().st_size))
    db.execute(
        f"COPY (SELECT {', '.join(values)} FROM {source}) TO {literal(target)} (FORMAT parquet, ROW_GROUP_SIZE {group})"
    )
    labels = {
        name: column.comment for name, column in zip(names, schema.columns, strict=True) if column.comment
    }
    context = [schema.comment] if schema.comment else []
    return ParquetTable(
        target, "", [*notes, *_schema_notes(schema)], labels, context, column_notes, as_it_is=True
    )


def _first_row(path: Path) -> tuple[int, Schema]:
    try:
        with path.open(encoding="utf-8", newline="") as file:
            _, rows, schema = next(csv.reader(file))
        return int(rows), Schema.model_validate_json(schema)
    except ValueError:
        raise Unreadable("its first row is damaged. Copy it again.") from None


def _measures(cell: str, kind: FieldType) -> list[str]:
    """Count the values that have no counterpart here; for exact numbers, also the digits before and after the point."""
    if kind in _TIMES:
        return [f"count({cell}) - count({_time(cell, kind)})"]
    if kind == "decimal":
        number = f"if({cell} IN ('NaN', 'Infinity', '-Infinity'), NULL, ltrim({cell}, '-'))"
        return [
            f"count_if({cell} IN ('Infinity', '-Infinity'))",
            *(f"max(strlen(split_part({number}, '.', {part})))" for part in (1, 2)),
            f"count({cell}) - count(if({cell} = 'NaN', 0, TRY_CAST({cell} AS BIGINT)))",
            f"count({cell}) - count(if({cell} = 'NaN', 0, TRY_CAST({cell} AS UBIGINT)))",
        ]
    return []


def _time(cell: str, kind: FieldType) -> str:
    # Without `trim`, DuckDB 2.0 moves the cast into its CSV reader, where it raises.
    value = f"TRY_CAST(trim({cell}) AS {_SQL_TYPES[kind]})"
    return f"if(isfinite({value}), {value}, NULL)"


def _conversion(cell: str, kind: FieldType, figures: list[int]) -> tuple[str, tuple[Note, ...]]:
    if kind == "decimal":
        return _exact_number(f"nullif({cell}, 'NaN')", *figures)
    if kind in _TIMES:
        lost = (
            f"{counted(figures[0], 'date')} off the calendar, such as infinity or all zeros, read as missing"
        )
        return _time(cell, kind), (Note(lost, matters=True),) if figures[0] else ()
    return f"{cell}::{_SQL_TYPES.get(kind, 'VARCHAR')}", (_NOTES[kind],) if kind in _NOTES else ()


def _exact_number(
    cell: str, infinite: int, whole: int, decimals: int, beyond_signed: int, beyond_unsigned: int
) -> tuple[str, tuple[Note, ...]]:
    """Choose the narrowest type that holds every value exactly."""
    if infinite or decimals > _MOST_DECIMALS or whole + decimals > _MOST_DIGITS:
        return f"{cell}::DOUBLE", (Note("rounded to about 15 significant digits"),)
    if not decimals and not (beyond_signed and beyond_unsigned):
        return f"{cell}::{'UBIGINT' if beyond_signed else 'BIGINT'}", ()
    return f"{cell}::DECIMAL({18 if whole + decimals <= 18 else _MOST_DIGITS}, {decimals})", ()


def _schema_notes(schema: Schema) -> Iterator[Note]:
    if schema.unreadable:
        names = listed(schema.unreadable, 10, 80)
        yield Note(f"not copied, since the database's user may not read them: {names}", matters=True)
    if schema.primary_key:
        yield Note(f"primary key: {listed(schema.primary_key, 32, 80)}")
    for key in schema.foreign_keys:
        own, other = listed(key.columns, 32, 80), listed(key.references, 32, 80)
        yield Note(f"foreign key: {own} refers to {other} in {shown(key.table, 130)}")
