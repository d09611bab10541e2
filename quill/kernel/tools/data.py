"""The model's ways to the tables."""

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from quill.checks.watch.witness import Witness
from quill.tables import Catalog, TableError, profile_dataframe

_READERS = ("read_csv", "read_table", "read_excel", "read_json", "read_parquet", "read_fwf")
_FILE_IN_SQL = re.compile(r"""(?:\bfrom|\bjoin|\bread_\w+\s*\(\s*\[?)\s*'([^']+)'""", re.IGNORECASE)
_DISPLAY = {"max_columns": 200, "width": 240, "max_rows": 60, "min_rows": 10, "max_colwidth": 80}


class DataTools:
    def __init__(self, catalog: Catalog, witness: Witness, namespace: dict[str, Any]) -> None:
        self._catalog, self._witness, self._namespace = catalog, witness, namespace
        for option, value in _DISPLAY.items():
            pd.set_option(f"display.{option}", value)
        pd.set_option("display.float_format", _float)
        np.set_printoptions(legacy="1.25", suppress=True)
        for reader in _READERS:
            setattr(pd, reader, self._steered(getattr(pd, reader)))

    def names(self) -> dict[str, object]:
        tools = (self.load_dataset, self.sql, self.profile_dataframe)
        return {"pd": pd, "np": np, **{tool.__name__: tool for tool in tools}}

    def load_dataset(self, name: str) -> pd.DataFrame:
        frame = self._catalog.load_dataset(name)
        self._witness.saw_data(frame, {self._catalog.resolve(name)}, None)
        return frame

    def sql(self, query: str) -> pd.DataFrame:
        for path in _FILE_IN_SQL.findall(query):
            if tables := self._catalog.table_for_path(path):
                raise TableError(
                    f"That file is already loaded, with the right types. Write FROM {tables[0]}."
                )
        mentioned = {word: self._namespace.get(word) for word in re.findall(r"\w+", query)}
        frames = {name: value for name, value in mentioned.items() if isinstance(value, pd.DataFrame)}
        frame = self._catalog.sql(query, frames)
        self._witness.saw_data(frame, self._catalog.tables_in(query), query)
        return frame

    def profile_dataframe(self, df: pd.DataFrame | str) -> str:
        return self._catalog.profile_text(df) if isinstance(df, str) else profile_dataframe(df)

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
