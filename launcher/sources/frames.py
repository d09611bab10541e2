"""pandas and Polars frames. They are read through their own methods, so the launcher needs neither library."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from launcher.errors import UsageError
from launcher.sources.table_files import LONGEST_BINARY, Chunk, Writer, csv_chunk
from quill.contract.table_file import Column, FieldType, Schema

_CHUNK_CELLS = 200_000
_LOCAL = "Local times, in {}"
_TYPES: dict[type | tuple[type, ...], FieldType] = {
    bool: "boolean",
    Integral: "decimal",
    Decimal: "decimal",
    Real: "float",
    datetime: "datetime",
    date: "date",
    timedelta: "seconds",
    (list, tuple, dict): "json",
    bytes: "binary",
    object: "text",
}
"""The first that fits a Python value gives its type."""
_PANDAS_KINDS: dict[str, FieldType] = {
    "b": "boolean",
    "i": "integer",
    "u": "decimal",
    "f": "float",
    "m": "seconds",
    "M": "datetime",
}
_TEXTS: dict[FieldType, Callable[[Any], str]] = {
    "utc": lambda moment: str(moment.astimezone(UTC)),
    "seconds": lambda duration: str(duration.total_seconds()),
    "decimal": lambda number: format(number, "f") if isinstance(number, Decimal) else str(number),
    "json": lambda value: json.dumps(value, ensure_ascii=False, default=_for_json),
    "binary": lambda data: data.hex() if len(data) <= LONGEST_BINARY else f"({len(data)} bytes)",
}


@dataclass(frozen=True)
class _Series:
    column: Column
    values: Callable[[slice], list[Any]]
    """Those of some rows, with None where one is missing. One that is text is written as it is."""


def copy_frame(name: object, frame: Any, writer: Writer) -> None:
    if not isinstance(name, str) or not name.strip() or not _library(frame):
        raise UsageError(
            f"The entry {name!r} of `data` holds a {type(frame).__name__}. Give names with pandas or Polars"
            ' frames, and any files beside them: data=[{"sales": df}, "costs.csv"]'
        )
    frame = frame.collect() if hasattr(type(frame), "collect") else frame
    frame = frame.to_frame() if hasattr(type(frame), "to_frame") else frame
    series = list((_pandas_series if _library(frame) == "pandas" else _polars_series)(frame))
    if not series:
        raise UsageError(f"The frame {name!r} has no columns.")
    schema = Schema(columns=[one.column for one in series])
    writer.table([name], schema, _chunks(series, len(frame)), "Pass fewer rows or columns")


def _library(value: object) -> str | None:
    classes = (c for c in type(value).__mro__ if c.__name__ in ("DataFrame", "LazyFrame", "Series"))
    return next((name for c in classes if (name := c.__module__.split(".")[0]) in ("pandas", "polars")), None)


def _chunks(series: list[_Series], rows: int) -> Iterator[Chunk]:
    step = _CHUNK_CELLS // len(series) + 1
    for start in range(0, rows, step):
        yield csv_chunk(_texts(one, slice(start, start + step)) for one in series)


def _texts(series: _Series, rows: slice) -> list[str | None]:
    text = _TEXTS.get(series.column.type, str)
    return [v if v is None or isinstance(v, str) else text(v) for v in series.values(rows)]


def _type_of(kind: type) -> FieldType:
    return next(found for classes, found in _TYPES.items() if issubclass(kind, classes))


def _plain(value: Any) -> Any:
    """Return a NumPy array or scalar as Python's own."""
    return value.tolist() if type(value).__module__ == "numpy" else value


def _for_json(value: Any) -> Any:
    return str(value) if (plain := _plain(value)) is value else plain


def _pandas_series(frame: Any) -> Iterator[_Series]:
    """Yield the index, unless it only numbers the rows, and then the columns."""
    for position, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(position).to_series()
        namesakes = (series for label, series in frame.items() if label == name)
        repeats_a_column = any(series.array.equals(level.array) for series in namesakes)
        if (name is not None or level.dtype.kind not in "iu") and not repeats_a_column and len(frame.columns):
            yield _from_pandas("index" if name is None else name, level)
    for label, series in frame.items():
        yield _from_pandas(label, series)


def _from_pandas(label: object, series: Any) -> _Series:
    name = " ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
    dtype, comment = series.dtype, ""
    if dtype.name == "category":
        comment = _order(dtype.categories) if dtype.ordered else ""
        series = series.astype(object)
    elif zone := getattr(dtype, "tz", None):
        comment, series = _LOCAL.format(zone), series.dt.tz_localize(None)

    is_times = series.dtype.kind == "M"

    def values(rows: slice) -> list[Any]:
        part = series.iloc[rows]
        # pandas writes a column of times far sooner than it makes an object of each.
        found = (part.astype(str) if is_times else part).astype(object).where(part.notna(), None).tolist()
        return list(map(_plain, found)) if part.dtype.name == "object" else found

    kind = _PANDAS_KINDS.get(series.dtype.kind) or _inferred(values, len(series))
    return _Series(Column(name=name, type=kind, comment=comment), values)


def _inferred(values: Callable[[slice], list[Any]], rows: int) -> FieldType:
    """Return the type that holds for every value, or else text."""
    kinds: set[tuple[type, bool]] = set()
    for start in range(0, rows, _CHUNK_CELLS):
        chunk = values(slice(start, start + _CHUNK_CELLS))
        kinds |= {(type(v), isinstance(v, datetime) and v.tzinfo is not None) for v in chunk if v is not None}
    found: set[FieldType] = {"utc" if has_zone else _type_of(kind) for kind, has_zone in kinds}
    if found == {"decimal", "float"}:
        return "float"
    if found == {"date", "datetime"}:
        return "datetime"
    return found.pop() if len(found) == 1 else "text"


def _polars_series(frame: Any) -> Iterator[_Series]:
    return map(_from_polars, frame.get_columns())


def _from_polars(series: Any) -> _Series:
    dtype, kind, comment = series.dtype, _type_of(series.dtype.to_python()), ""
    if zone := getattr(dtype, "time_zone", None):
        comment, series = _LOCAL.format(zone), series.dt.replace_time_zone(None)
    elif type(dtype).__name__ == "Enum":
        comment = _order(dtype.categories)
    return _Series(Column(name=series.name, type=kind, comment=comment), lambda rows: series[rows].to_list())


def _order(categories: Any) -> str:
    """The values are quoted, which is how the description knows what to withhold."""
    return "In order: " + " < ".join(json.dumps(str(value), ensure_ascii=False) for value in categories)
