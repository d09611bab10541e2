"""A table whose layout is settled and whose cells are still text: what every format is read into."""

import csv
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from quill.contract.limits import MB
from quill.contract.tables import MAX_ROW_BYTES
from quill.tables.errors import Unreadable
from quill.tables.quoting import literal

MAX_COLUMNS = 2000
MAX_TABLES_IN_FILE = 200
SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 40_000
_SAMPLE_BYTES = 8 * MB

Row = list[str]
Mark = Literal["point", "comma"]

csv.field_size_limit(MAX_ROW_BYTES)


@dataclass(frozen=True)
class Note:
    text: str
    matters: bool = False
    """It can change an answer, so it belongs in the caveats of a report that used the table or column."""


class Style(NamedTuple):
    """What a row's looks say of its place in the table."""

    bold: bool = False
    indent: int = 0
    sums: bool = False
    """It has formulas that add up their own columns."""
    spans: bool = False
    """It has a cell that is merged across columns."""
    hidden: bool = False
    apart: bool = False
    """It is below the table, after an empty row."""


@dataclass(frozen=True)
class RawTable:
    names: list[str]
    """As in the file: perhaps blank or repeated."""
    source: str
    """A SQL relation with the text columns c0, c1…"""
    sample: list[Row]
    notes: list[Note] = field(default_factory=list)
    part: str = ""
    """The sheet's or table's name, where the file has several."""
    sheet: str = ""
    hidden_sheets: list[str] = field(default_factory=list)
    """Those of its workbook, which only its first table names."""
    mark: Mark | None = None
    """The decimal mark that the format implies, where the numbers themselves don't show it."""
    native: frozenset[int] = frozenset()
    """Columns whose fractions were stored as numbers, so that their point is a decimal point."""
    careful: Callable[[], Iterator["RawTable"]] | None = None
    """Reads the file again row by row, should `source` prove less regular than its two ends."""
    styles: Mapping[int, Style] = field(default_factory=dict)
    """By row, where one has any. A negative row counts from the end."""
    units: Mapping[int, str] = field(default_factory=dict)
    """The currency that a column's cell format shows."""
    partition: int | None = None
    """The column that names each row's file, in a family of files."""
    context: list[str] = field(default_factory=list)
    """The titles, descriptions and footnotes around it."""
    header_in_doubt: bool = False
    form: bool = False
    """Its cells are laid out as a form, and rows and columns are a poor reading of them."""

    @property
    def row_bytes(self) -> int:
        """About what a row takes in DuckDB's memory."""
        return 16 * len(self.names) + sum(len("".join(row)) for row in self.sample) // (len(self.sample) + 1)


def csv_source(path: Path, width: int, dialect: str) -> str:
    if width > MAX_COLUMNS:
        raise Unreadable(f"it has {width} columns, and the limit is {MAX_COLUMNS}. Keep those that you need.")
    columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(width))
    return (
        f"read_csv({path_literal(path)}, columns={{{columns}}}, auto_detect=false, header=false, {dialect}, "
        """quote='"', escape='"', compression='none', hive_partitioning=false, """
        f"max_line_size={MAX_ROW_BYTES}, buffer_size={2 * MAX_ROW_BYTES})"
    )


def path_literal(path: Path) -> str:
    """DuckDB takes a path as a glob, so `sales[1].csv` would name `sales1.csv`."""
    return literal("".join(f"[{c}]" if c in "*?[" else c for c in str(path.absolute())))


def by_file(labels: Iterable[str]) -> str:
    """The SQL for the label of a row's file, in a query that reads several."""
    # DuckDB copies a whole list for each file, so the lists are short.
    texts = list(map(literal, labels))
    lists = (", ".join(texts[start : start + 50]) for start in range(0, len(texts), 50))
    cases = (
        f"WHEN {number} THEN [{items}][file_index::BIGINT % 50 + 1]" for number, items in enumerate(lists)
    )
    return f"CASE file_index::BIGINT // 50 {' '.join(cases)} END"


def staging_path(folder: Path) -> Path:
    return folder / f"rows-{uuid.uuid4().hex}.csv"


@contextmanager
def staging(path: Path) -> Iterator[Callable[[Iterable[object]], object]]:
    """Give a function that adds a row to a file in the one dialect that `staged_table` reads."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        yield csv.writer(file).writerow


def staged_rows(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.reader(file)


def restage(path: Path, rows: Iterable[Row]) -> None:
    """Replace a staged file by `rows`, which may be read from it."""
    with staging(new := path.with_suffix(".new")) as write:
        for row in rows:
            write(row)
    new.replace(path)


def sample_of(rows: Iterable[Row], width: int) -> list[Row]:
    sample, size = [], 0
    for row in islice(rows, min(SAMPLE_ROWS, _SAMPLE_CELLS // width)):
        sample.append(row)
        if (size := size + len("".join(row))) > _SAMPLE_BYTES:
            break
    return sample


def staged_table(path: Path, names: list[str], notes: list[Note]) -> RawTable:
    source = csv_source(path, len(names), r"delim=',', new_line='\r\n'")
    return RawTable(names, source, sample_of(staged_rows(path), len(names)), notes)
