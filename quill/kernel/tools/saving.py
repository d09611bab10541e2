"""Writes the model's tables, and keeps the outputs folder within its limits."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quill.contract.limits import CELL_CHARACTERS, MB, OUTPUT_BYTES, OUTPUT_FILES, ROW_CHARACTERS
from quill.kernel.tools.file_names import safe_name, unused_name
from quill.kernel.tools.sheets import sheet_lines

# Leaves room for the marks and line ends that the launcher adds to a table.
_USABLE_BYTES = OUTPUT_BYTES * 15 // 16
_CELLS_AT_ONCE = 50_000
_EXTENSION = re.compile(r"\.(?:[A-Za-z][A-Za-z0-9]{0,7}|7z)\Z")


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
        """Save a DataFrame for the user as name.csv or name.xlsx, and return the file's name.

        A dict of DataFrames gives a workbook with a sheet for each. The same name again replaces the file.
        """
        if isinstance(df, str):
            df, name = name, df
        stem, suffix = _split(str(name), default=".xlsx" if isinstance(df, Mapping) else ".csv")
        if suffix not in (".csv", ".xlsx"):
            raise ValueError(f"save_table can't write {suffix} files. End the name in .csv or .xlsx.")
        if isinstance(df, Mapping) and suffix == ".csv":
            raise ValueError(
                "A dict of tables needs a name that ends in .xlsx, and gives one sheet for each."
            )
        file = self._names.get(stem + suffix) or unused_name(safe_name(str(name), suffix), self.saved)
        if suffix == ".csv":
            store(self._folder / file, _csv(_flat(df)))
        else:
            sheets = df if isinstance(df, Mapping) else {Path(file).stem: df}
            store(self._folder / file, sheet_lines({str(key): _flat(table) for key, table in sheets.items()}))
        self._names[stem + suffix] = file
        return file

    def resolve(self, name: str) -> str:
        """The saved table that the code means by `name`; `name` itself if there is none."""
        if name in self.saved:
            return name
        meant = ("".join(_split(name, default)) for default in (".csv", ".xlsx"))
        return next((self._names[wanted] for wanted in meant if wanted in self._names), name)

    def check(self, named: list[str]) -> None:
        """Raise `ValueError` if an answer would promise a table that the reader will not get."""
        for name in named:
            if self.resolve(name) not in self.saved:
                raise ValueError(
                    f"No table {name!r} was saved for this question. Use what save_table() returns."
                )
        if strays := [path for path in self._folder.glob("*.xlsx") if path.name not in self.saved]:
            for path in strays:
                path.unlink()
            raise ValueError(
                f"Only save_table's files reach the user. Use save_table(df, {strays[0].name!r})."
            )


def _split(name: str, default: str) -> tuple[str, str]:
    extension = _EXTENSION.search(name)
    return (name[: extension.start()], extension[0].lower()) if extension else (name, default)


def _flat(table: object) -> pd.DataFrame:
    """One header row, with the index as columns unless it only numbers the rows."""
    if isinstance(table, pd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"save_table(df, name) takes a DataFrame or Series, not {type(table).__name__}.")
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
