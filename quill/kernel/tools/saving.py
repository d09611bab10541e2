"""Writes the model's tables, and keeps the outputs folder within its limits."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quill.contract import names
from quill.contract.limits import CELL_CHARACTERS, MB, OUTPUT_BYTES, OUTPUT_FILES, ROW_CHARACTERS

# Leaves room for the marks and line ends that the launcher adds to a table.
_USABLE_BYTES = OUTPUT_BYTES * 15 // 16
_CELLS_AT_ONCE = 50_000


def store(path: Path, pieces: Iterator[bytes]) -> None:
    """Write an output whole or not at all, and refuse one that the launcher would refuse."""
    others = [other.stat().st_size for other in path.parent.iterdir() if other != path and other.is_file()]
    if len(others) >= OUTPUT_FILES:
        raise ValueError(f"An answer may have at most {OUTPUT_FILES} charts and tables. Combine some.")
    room = _USABLE_BYTES - sum(others)
    partial = path.with_name(".partial")
    try:
        with partial.open("wb") as file:
            for piece in pieces:
                if file.tell() + len(piece) > room:
                    raise ValueError(
                        f"{path.name} would take the outputs past their limit of {OUTPUT_BYTES // MB} MB. "
                        "Save a summary, or fewer rows or columns."
                    )
                file.write(piece)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class Tables:
    def __init__(self, folder: Path) -> None:
        self._folder = Path(folder)
        self._names: dict[str, str] = {}

    @property
    def saved(self) -> list[str]:
        """This question's tables, in the order they were first saved."""
        return list(self._names.values())

    def begin(self) -> None:
        """Start a question. The last one's files have been collected, and would count against the limits."""
        for name in self.saved:
            (self._folder / name).unlink(missing_ok=True)
        self._names.clear()

    def save_table(self, df: Any, name: Any) -> str:
        """Save a DataFrame or Series as CSV and return the file's name. The same name again replaces it."""
        if isinstance(df, str):
            df, name = name, df
        if not isinstance(df, pd.DataFrame | pd.Series):
            raise TypeError(f"save_table(df, name) takes a DataFrame or Series, not {type(df).__name__}.")
        wanted = str(name).removesuffix(".csv")
        file = self._names.get(wanted) or names.unused_name(names.safe_name(str(name), ".csv"), self.saved)
        store(self._folder / file, _csv(_flat(df)))
        self._names[wanted] = file
        return file


def _flat(table: "pd.DataFrame | pd.Series[Any]") -> pd.DataFrame:
    """One header row, with the index as columns unless it only numbers the rows."""
    if isinstance(table, pd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    if isinstance(table.columns, pd.MultiIndex):
        table = table.set_axis([" ".join(map(str, parts)).strip() for parts in table.columns], axis="columns")
    return table if _index_numbers_rows(table) else table.reset_index(allow_duplicates=True)


def _index_numbers_rows(table: pd.DataFrame) -> bool:
    """Unnamed integers are row numbers, unless they are years or a lone column's keys."""
    index = table.index
    if index.names != [None] or not pd.api.types.is_integer_dtype(index):
        return False
    if index.empty or (index.min(), index.max()) == (0, len(index) - 1):
        return True
    return table.shape[1] > 1 and not 1900 <= index.min() <= index.max() <= 2100


def _csv(table: pd.DataFrame) -> Iterator[bytes]:
    step = max(_CELLS_AT_ONCE // max(table.shape[1], 1), 1)
    for start in range(0, max(len(table), 1), step):
        rows = table.iloc[start : start + step]
        text = rows.to_csv(index=False, header=start == 0, lineterminator="\r\n", float_format=_number)
        if len(text) > CELL_CHARACTERS:
            _check_lengths(rows)
        yield text.encode(errors="replace")


def _number(value: Any) -> str:
    """Drop the noise of binary fractions (0.30000000000000004), but no digit of a whole number."""
    if isinstance(value, np.float32):
        return str(value)
    return f"{value:.0f}" if 1e15 <= abs(value) < 1e19 else f"{value:.15g}"


def _check_lengths(rows: pd.DataFrame) -> None:
    lengths = rows.select_dtypes(exclude=["number", "datetime", "bool"]).map(lambda cell: len(str(cell)))
    if (lengths > CELL_CHARACTERS).any(axis=None) or lengths.sum(axis="columns").max() > ROW_CHARACTERS // 2:
        raise ValueError(
            f"A cell or row is too long to save. Cut its text to {CELL_CHARACTERS:,} characters."
        )
