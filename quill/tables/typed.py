"""A table whose cells have their types and whose rows are all still there, totals and headings included."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from quill.contract.limits import MB
from quill.contract.tables import ColumnType
from quill.tables.cells.readings import MISSING_WORDS, escaped
from quill.tables.layout.rows import kind
from quill.tables.quoting import literal
from quill.tables.raw import Style, path_literal

HEAD = 1000
"""The rows from which the role of each column is judged."""
_MISSING = literal(rf"(?i):\s*(?:{'|'.join(map(escaped, sorted(MISSING_WORDS)))})\s*(?:\x00|$)")
WORDS_IN_MISFITS = f"regexp_replace(misfits, {_MISSING}, ':', 'g')"
_MAX_LABELS = 8
_MAX_MEASURES = 24
_GROUP_BYTES = 16 * MB
_KEY_NAME = re.compile(r"(?i)(?:^|[\W_])(?:id|code|no|nr|number|rank|serial|zip|fips)\.?$|^#$|序号")
_TIME_NAME = re.compile(r"(?i)(?:year|yr|jahr|ann[ée]e|año|ano|month|quarter|week|day|period|年|年份|月)$")


def write_parquet(db: DuckDBPyConnection, query: str, target: Path, row_bytes: int) -> None:
    """Parquet is a quarter quicker to write than DuckDB's own format. A row group is held in memory whole."""
    rows = max(2048, min(122_880, _GROUP_BYTES // row_bytes))
    db.execute(f"COPY ({query}) TO {literal(target)} (FORMAT parquet, ROW_GROUP_SIZE {rows})")


def parquet(path: Path) -> str:
    return f"read_parquet({path_literal(path)}, hive_partitioning=false)"


def row_set(db: DuckDBPyConnection, rows: Iterable[int], target: Path) -> str:
    """A subquery that gives `rows`. DuckDB's Python parameters would import pandas."""
    numbers = literal(",".join(map(str, sorted(rows))))
    write_parquet(db, f"SELECT unnest(string_split({numbers}, ','))::BIGINT AS n", target, 8)
    return f"(FROM {parquet(target)})"


@dataclass(frozen=True)
class Roles:
    labels: list[int]
    """The first columns that say what a row is about: text, dates, years and serial numbers."""
    times: list[int]
    """Those of the labels that are dates or years."""
    measures: list[int]


@dataclass(frozen=True)
class TypedTable:
    db: DuckDBPyConnection
    path: Path
    """A Parquet file with the columns c0, c1… and `misfits`: each cell that its column's type could not hold.

    Its last column, `withheld`, is true for a row that has a word such as `n/a` in place of a value.
    """
    names: Sequence[str]
    types: Sequence[ColumnType]
    row_bytes: int
    styles: Mapping[int, Style]
    partition: int | None = None
    figures: Mapping[int, str] = field(default_factory=dict)
    """For each column of text that is mostly numbers, the SQL of its likely values."""
    window: range | None = None
    """The rows of the file that are this table's, if it is one member of a family."""

    @property
    def source(self) -> str:
        """Its rows, numbered from 0 by `n`."""
        rows = f"SELECT *, file_row_number AS n FROM {parquet(self.path)}"
        if self.window:
            within = f"n >= {self.window.start} AND n < {self.window.stop}"
            rows = f"SELECT * REPLACE (n - {self.window.start} AS n) FROM ({rows}) WHERE {within}"
        return f"({rows})"

    @cached_property
    def members(self) -> list[range]:
        """The rows of each file of a family."""
        if self.partition is None or self.window:
            return [range(self.rows)]
        return [
            range(*ends)
            for ends in self.fetch("min(n), max(n) + 1", f"GROUP BY c{self.partition} ORDER BY 1")
        ]

    def member(self, rows: range) -> "TypedTable":
        styles = {row - rows.start: style for row, style in self.styles.items() if row in rows}
        return replace(self, window=rows, styles=styles)

    def fetch(self, values: str, rest: str = "") -> list[tuple[Any, ...]]:
        return self.db.execute(f"SELECT {values} FROM {self.source} {rest}").fetchall()

    @cached_property
    def rows(self) -> int:
        found = len(self.head["n"])
        return found if found < HEAD else int(self.fetch("count(*)")[0][0])

    @cached_property
    def head(self) -> dict[int | str, Sequence[Any]]:
        """The first values of the columns that may have a role, by index, and of `n` and `misfits`."""
        numeric = [
            i
            for i, own in enumerate(self.types)
            if own in ("integer", "number", "duration") or i in self.figures
        ]
        others = [
            i
            for i, own in enumerate(self.types)
            if own in ("text", "date", "datetime") and i not in self.figures
        ]
        keys: list[int | str] = ["n", "misfits", *others[:_MAX_LABELS], *numeric[: _MAX_MEASURES + 4]]
        rows = self.fetch(", ".join(map(self.value, keys)), f"LIMIT {HEAD}")
        return dict(zip(keys, zip(*rows, strict=True) if rows else [()] * len(keys), strict=True))

    def value(self, column: int | str) -> str:
        """The SQL that fetches a column: dates as text, and nothing too long or too large to compare."""
        if isinstance(column, str):
            return column
        if self.types[column] == "number" or column in self.figures:
            number = self.figures.get(column, f"c{column}::DOUBLE")
            return f"if(abs({number}) < 1e100, {number}, NULL)"
        if self.types[column] == "duration":
            return f"c{column} / 1e6"
        if self.types[column] == "text":
            return f"left(c{column}, 200)"
        return f"c{column}" if self.types[column] == "integer" else f"c{column}::VARCHAR"

    @cached_property
    def roles(self) -> Roles:
        labels, times = [], []
        measures: list[int] = []
        for i in sorted(key for key in self.head if isinstance(key, int)):
            values = [value for value in self.head[i] if value is not None]
            if i == self.partition or (not values and self.types[i] == "text"):
                continue
            whole = self.types[i] == "integer" and bool(values)
            years = whole and not measures and all(1800 <= value <= 2100 for value in values)
            serial = whole and i == 0 and len(values) > 3 and values == list(range(1, len(values) + 1))
            if self.types[i] in ("date", "datetime") or years or (whole and _TIME_NAME.match(self.names[i])):
                times.append(i)
                labels.append(i)
            elif (
                (self.types[i] == "text" and i not in self.figures)
                or serial
                or (whole and i < 2 and _KEY_NAME.search(self.names[i]))
            ):
                labels.append(i)
            else:
                measures.append(i)
        if not measures:
            # A list's only figures may look like years or be called "Number".
            measures = [i for i in labels if self.types[i] == "integer" and i][-1:]
        labels = [i for i in labels if i not in measures]
        return Roles(labels, [i for i in times if i in labels], measures[:_MAX_MEASURES])

    def style(self, row: int) -> Style:
        return self.styles.get(row) or self.styles.get(row - self.rows) or Style()


def stray_words(misfits: str | None) -> list[str]:
    """The words that one row has in columns of numbers or dates, other than those for a missing value."""
    cells = (misfit.partition(":")[2].strip() for misfit in misfits.split("\0")) if misfits else ()
    return [cell for cell in cells if any(map(str.isalpha, cell)) and kind(cell) == "text"]
