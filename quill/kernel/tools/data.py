"""The model's ways to the tables."""

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from quill.checks.recording.recorder import Recorder
from quill.kernel.tools.matching import find_matches, only
from quill.tables import Catalog, TableError, profile_dataframe
from quill.tables.quoting import identifier

_READERS = ("read_csv", "read_table", "read_excel", "read_json", "read_parquet", "read_fwf")
_FILE_IN_SQL = re.compile(r"""(?:\bfrom|\bjoin|\bread_\w+\s*\(\s*\[?)\s*'([^']+)'""", re.IGNORECASE)
_DISPLAY = {"max_columns": 200, "width": 240, "max_rows": 60, "min_rows": 10, "max_colwidth": 80}


class DataTools:
    def __init__(self, catalog: Catalog, recorder: Recorder, namespace: dict[str, Any]) -> None:
        self._catalog, self._recorder, self._namespace = catalog, recorder, namespace
        for option, value in _DISPLAY.items():
            pd.set_option(f"display.{option}", value)
        pd.set_option("display.float_format", _float)
        np.set_printoptions(legacy="1.25", suppress=True)
        for reader in _READERS:
            setattr(pd, reader, self._steered(getattr(pd, reader)))

    def names(self) -> dict[str, object]:
        tools = (
            self.load_dataset,
            self.load_grid,
            self.sql,
            self.profile_dataframe,
            self.match,
            self.find_tables,
            self.read_text,
        )
        return {"pd": pd, "np": np, **{tool.__name__: tool for tool in tools}}

    def load_dataset(
        self,
        name: str,
        *,
        totals: bool = False,
        header: Any = None,
        dates: str | None = None,
        decimal: str | None = None,
    ) -> pd.DataFrame:
        """Return a whole table, with its types already right and without the rows that are totals of others.

        totals=True gives those too, with the column is_total. If the file was misread, read it again with
        header="yes", "no" or its row(s) in load_grid; dates="dmy" or "mdy"; decimal="point" or "comma".
        """
        frame = self._catalog.load_dataset(name, totals=totals, header=header, dates=dates, decimal=decimal)
        table = self._catalog.table_named(name).name
        self._recorder.saw_data(frame, {table}, None)
        self._recorder.saw_reading(
            table, {"totals": bool(totals) or None, "header": header, "dates": dates, "decimal": decimal}
        )
        return frame

    def load_grid(self, name: str, rows: tuple[int, int] | None = None) -> pd.DataFrame:
        """Return the sheet or file of a table as it is, with a row for each cell that is not empty.

        Its columns are row and column (from 1), value (if a number), text (as shown), bold, indent, merged and
        hidden. rows=(first, last) gives only those rows.
        """
        frame = self._catalog.load_grid(name, rows)
        self._recorder.saw_data(frame, {self._catalog.table_named(name).name}, None)
        return frame

    def sql(self, query: str) -> pd.DataFrame:
        """Run DuckDB SQL over the tables, at any size, and over your own DataFrames by name."""
        for path in _FILE_IN_SQL.findall(query):
            if loaded := self._catalog.table_for_path(path):
                raise TableError(
                    f"That file is already loaded, with the right types. Write FROM {loaded[0]}."
                )
        mentioned = {word: self._namespace.get(word) for word in re.findall(r"\w+", query)}
        frames = {name: value for name, value in mentioned.items() if isinstance(value, pd.DataFrame)}
        tables = self._catalog.tables_in(query)
        for word in () if self._recorder.guarding else mentioned:
            for table in (table for table in tables if table.lower() == word.lower()):
                self._refuse_namesake(table, {word, table})
        frame = self._catalog.sql(query, frames)
        self._recorder.saw_data(frame, tables, query, self._catalog.profile.tables)
        return frame

    def _refuse_namesake(self, table: str, variables: set[str]) -> None:
        """Stop a query that would read a stored table where its author may mean a changed DataFrame."""
        rows = next((one.rows for one in self._catalog.profile.tables if one.name == table), None)
        for name in variables:
            if not isinstance(frame := self._namespace.get(name), pd.DataFrame):
                continue
            stored = self._catalog.load_dataset(table) if len(frame) == rows else None
            if stored is None or not frame.loc[:, frame.columns.isin(stored.columns)].equals(stored):
                raise TableError(
                    f"{name} is both a stored table and a DataFrame of yours that differs from it. Give the "
                    f"DataFrame another name: `my_{name} = {name}; del {name}`. Then FROM my_{name} reads "
                    f"yours, and FROM {table} the stored table."
                )

    def profile_dataframe(self, df: pd.DataFrame | str) -> str:
        """Describe the columns of a DataFrame, or of the table with that name."""
        return self._catalog.profile_text(df) if isinstance(df, str) else profile_dataframe(df)

    def match(self, column: Any, text: object, every: bool = False) -> Any:
        """Return the value of a column that `text` names, as the data spells it: match(df["region"], "north").

        `column` may also be df.columns, or a column's name. With every=True, return a list of all that match.
        """
        if isinstance(column, str):
            column = self._column_values(column)
        found, is_loose = find_matches(pd.Series(column).dropna().unique(), text)
        result = found if every else only(found, text)
        if is_loose:
            self._recorder.assumed(", ".join(map(str, found)), f'the closest value in the data to "{text}"')
        return result

    def _column_values(self, name: str) -> list[Any]:
        tables = [t.name for t in self._catalog.profile.listed if any(c.name == name for c in t.columns)]
        if not tables:
            raise KeyError(name)
        queries = (f"SELECT DISTINCT {identifier(name)} FROM {identifier(table)}" for table in tables)
        return [value for query in queries for value in self._catalog.sql(query)[name]]

    def find_tables(self, query: str = "") -> str:
        """Search every table's name, columns, titles and values, and the text files. Print the result.

        It describes the best matches. With no query, it lists them all.
        """
        return self._catalog.find_tables(str(query))

    def read_text(self, name: str) -> str:
        """Return the whole text of one of the user's files, such as one that is no table."""
        name = self._catalog.text_named(str(name))
        text = self._catalog.read_text(name)
        self._recorder.saw_data(text, {name}, None)
        return text

    def _steered(self, reader: Callable[..., Any]) -> Callable[..., Any]:
        """pandas would read an input its own way, and misread many."""

        @wraps(reader)
        def read(*args: Any, **options: Any) -> Any:
            source = args[0] if args else next(iter(options.values()), None)
            source = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "")
            tables = self._catalog.table_for_path(str(source))
            if not tables:
                return reader(*args, **options)
            calls = " or ".join(f'load_dataset("{table}")' for table in tables[:5])
            if len(tables) > 1 or len(args) + len(options) > 1:
                raise TableError(f"That file is already loaded, with the right types. Use {calls}.")
            print(f"(Read as {calls}, which has the right types. Use that.)")
            return self.load_dataset(tables[0])

        return read


def _float(value: float) -> str:
    """pandas would show 1234567.89 as 1.234568e+06, and a model would retype that."""
    return f"{value:.2f}" if 1e4 <= abs(value) < 1e18 else f"{value:.6g}"
