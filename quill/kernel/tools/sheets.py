"""A workbook's values, in the form that the launcher writes an Excel file from."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from quill.contract.limits import WORKBOOK_CELLS, WORKBOOK_SHEETS

_ROWS, _COLUMNS, _CHARACTERS, _NAME_LENGTH = 1_048_576, 16_384, 32_767, 31
"""Excel's own limits."""
_CELLS_AT_ONCE = 50_000


def sheet_lines(tables: Mapping[str, pd.DataFrame]) -> Iterator[bytes]:
    """Yield JSON lines: for each sheet its name, its header and its rows."""
    _check_size(tables)
    taken: set[str] = set()
    for wanted, table in tables.items():
        name = _sheet_name(wanted, taken)
        taken.add(name.lower())
        yield _lines([name, [_cell(str(column)) for column in table.columns]])
        step = _CELLS_AT_ONCE // table.shape[1]
        for start in range(0, len(table), step):
            columns = [_cells(column) for _, column in table.iloc[start : start + step].items()]
            yield _lines(list(zip(*columns, strict=True)))


def _check_size(tables: Mapping[str, pd.DataFrame]) -> None:
    if not 0 < len(tables) <= WORKBOOK_SHEETS:
        raise ValueError(f"A workbook takes from 1 to {WORKBOOK_SHEETS} tables.")
    if not all(0 < table.shape[1] <= _COLUMNS and len(table) < _ROWS for table in tables.values()):
        raise ValueError(
            f"A sheet takes 1 to {_COLUMNS:,} columns and under {_ROWS:,} rows. Save it as .csv."
        )
    if sum((len(table) + 1) * table.shape[1] for table in tables.values()) > WORKBOOK_CELLS:
        raise ValueError(f"A workbook takes at most {WORKBOOK_CELLS:,} cells. Save it as .csv.")


def _sheet_name(wanted: str, taken: set[str]) -> str:
    name = " ".join(
        "".join(c if c.isprintable() else " " for c in re.sub(r"[][:*?/\\]", " ", wanted)).split()
    )
    name = name[:_NAME_LENGTH].strip("' ") or "Sheet"
    others = (f"{name[: _NAME_LENGTH - 4]} {number}" for number in count(2))
    return next(other for other in others if other.lower() not in taken) if name.lower() in taken else name


def _lines(items: list[Any]) -> bytes:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    return "".join(f"{encode(item)}\n" for item in items).encode(errors="replace")


def _cells(column: "pd.Series[Any]") -> list[object]:
    if column.dtype == np.float32:  # As a double, 0.1 would be 0.10000000149.
        column = column.astype(str).astype(float)
    return [_cell(value) for value in column.tolist()]


def _cell(value: object) -> object:
    if isinstance(value, str):
        if len(value) > _CHARACTERS:
            raise ValueError(f"A cell is too long for Excel. Cut its text to {_CHARACTERS:,} characters.")
        return value
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, int):  # Excel keeps 15 digits, so a longer code would change.
        return value if abs(value) < 10**15 else str(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, datetime):  # Excel has no time zones.
        return datetime.isoformat(value.replace(tzinfo=None))
    return value.isoformat() if isinstance(value, date) else _cell(str(value))
