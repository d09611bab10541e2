"""SPSS, Stata and SAS files, with their variable and value labels."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pyreadstat
from duckdb import DuckDBPyConnection

from quill.tables.errors import Unreadable
from quill.tables.formats.converted import ParquetTable, new_file
from quill.tables.names import unused
from quill.tables.quoting import identifier, listed, literal, shown
from quill.tables.raw import MAX_COLUMNS, Note, path_literal

Labels = Mapping[Any, str]

_READERS: dict[str, Callable[..., Any]] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
_CELL_BYTES = 200
"""Of the memory, for each cell that is held at once."""


class _Column:
    """What the values of a column have shown so far. These formats store most whole numbers as floats."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.whole, self.all_labelled = labels, True, True
        self.kinds: set[type] = set()
        self.used: set[object] = set()

    def add(self, values: Sequence[Any]) -> None:
        present = {value for value in values if value is not None and value == value and value != ""}
        self.kinds.update(map(type, present))
        self.whole = self.whole and all(v % 1 == 0 and abs(v) < 2**53 for v in present if type(v) is float)
        self.used |= present & self.labels.keys()
        self.all_labelled = self.all_labelled and present <= self.labels.keys()

    def typed(self, cell: str, stored_as: str) -> str:
        if self.kinds - {int, float} or stored_as == "string":
            kinds: dict[type, str] = {date: "DATE", datetime: "TIMESTAMP"}
            return f"{cell}::{kinds.get(next(iter(self.kinds), str), 'VARCHAR')}"
        number = f"nullif({cell}, 'nan')::DOUBLE"
        if self.kinds and self.whole:
            return f"{number}::BIGINT"
        # Through its shortest text, a 32-bit 0.1 stays 0.1.
        return f"{number}::FLOAT::VARCHAR::DOUBLE" if stored_as == "float" else number

    def labelled(self, value: str) -> str:
        cases = (
            f"WHEN {literal(c) if isinstance(c, str) else c} THEN {literal(self.labels[c])}"
            for c in self.used
        )
        return f"CASE {value} {' '.join(cases)} END"


def read_statistical(
    db: DuckDBPyConnection,
    path: Path,
    suffix: str,
    folder: Path,
    *,
    catalogs: Sequence[Path],
    encoding: str | None,
    memory: int,
) -> ParquetTable:
    """`catalogs` are the files in which SAS keeps value labels."""

    def read(**options: object) -> Any:
        given = {"encoding": encoding} if encoding and suffix != ".por" else {}
        return _READERS[suffix](str(path), output_format="dict", **given, **options)

    staged = new_file(folder, ".csv")
    try:
        spss = suffix in (".sav", ".zsav")
        _, about = read(metadataonly=True, **({"user_missing": True} if spss else {}))
        if (width := len(about.column_names)) > MAX_COLUMNS:
            raise Unreadable(
                f"it has {width} columns, and the limit is {MAX_COLUMNS}. Keep those that you need."
            )
        labels = _value_labels(about, catalogs)
        columns = {name: _Column(labels.get(name, {})) for name in about.column_names}
        with staged.open("w", encoding="utf-8", errors="replace", newline="") as file:
            for chunk in _chunks(read, about.number_rows, max(memory // _CELL_BYTES // max(width, 1), 1)):
                for name, values in chunk.items():
                    columns[name].add(values)
                csv.writer(file).writerows(zip(*chunk.values(), strict=True))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        advice = "Name its encoding with --encoding" if "encoding" in str(error) else "Export it again"
        raise Unreadable(f"it is damaged, cut short or encrypted ({error}). {advice}.") from None
    return _convert(db, staged, columns, about)


def _chunks(read: Callable[..., Any], expected: int | None, size: int) -> Iterator[dict[str, list[Any]]]:
    done = 0
    while True:
        chunk, _ = read(row_offset=done, row_limit=size)
        done += (rows := len(next(iter(chunk.values()), ())))
        yield chunk
        if rows < size or done == expected:
            break
    if done < (expected or 0):
        raise Unreadable(f"it is cut short: it has {done:,} of its {expected:,} rows. Copy it again.")


def _value_labels(about: Any, catalogs: Sequence[Path]) -> dict[str, Labels]:
    formats: dict[str, Labels] = {}
    for catalog in catalogs:
        formats |= pyreadstat.read_sas7bcat(str(catalog), output_format="dict")[1].value_labels
    shared = {name: formats[used] for name, used in about.variable_to_label.items() if used in formats}
    return shared | dict(about.variable_value_labels)


def _convert(db: DuckDBPyConnection, staged: Path, columns: dict[str, _Column], about: Any) -> ParquetTable:
    """A column whose every value has a label holds the labels, as in pandas. Its other form goes beside it."""
    taken = {name.lower() for name in columns}
    values: dict[str, str] = {}
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    column_notes: dict[str, tuple[Note, ...]] = defaultdict(tuple)
    for position, (name, column) in enumerate(columns.items()):
        values[name] = value = column.typed(f"c{position}", about.readstat_variable_types[name])
        if not column.used:
            continue
        twin = unused(f"{name}_{'code' if column.all_labelled else 'label'}", taken)
        taken.add(twin.lower())
        if column.all_labelled:
            values |= {name: column.labelled(value), twin: value}
            column_notes[name] += (Note("value labels, with their codes in NAME_code"),)
        else:
            values[twin] = column.labelled(value)
            text = f"only some values have labels, in {shown(twin)}, and those may be codes, not amounts"
            column_notes[name] += (Note(text, matters=True),)
    for name, ranges in about.missing_ranges.items():
        codes = (
            " to ".join(dict.fromkeys(str(r[end]).removesuffix(".0") for end in ("lo", "hi"))) for r in ranges
        )
        column_notes[name] += (Note(f"{listed(codes)} read as missing, as the file declares", matters=True),)

    cells = ", ".join(f"c{position}: 'VARCHAR'" for position in range(len(columns)))
    dialect = r"""auto_detect=false, header=false, delim=',', quote='"', escape='"', new_line='\r\n'"""
    select = ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
    source = f"read_csv({path_literal(staged)}, columns={{{cells}}}, {dialect})"
    target = staged.with_suffix(".parquet")
    rows = max(2048, 1_000_000 // len(values))
    db.execute(
        f"COPY (SELECT {select} FROM {source}) TO {literal(target)} (FORMAT parquet, ROW_GROUP_SIZE {rows})"
    )
    staged.unlink()
    context = [about.file_label] if about.file_label else []
    return ParquetTable(
        target, labels=labels, context=context, column_notes=dict(column_notes), as_it_is=True
    )
