"""Between DuckDB and pandas: frames that ordinary code handles, and none that would not fit in memory."""

from typing import TYPE_CHECKING, Any

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from quill.contract.limits import MB
from quill.tables.describe import describe_table
from quill.tables.engine import column_type, connect
from quill.tables.errors import TableError
from quill.tables.names import column_names
from quill.tables.profiling import aggregates, profile_table
from quill.tables.quoting import identifier, literal

if TYPE_CHECKING:
    import pandas as pd

_POINTER = 8
_STRING = 60
"""The bytes of a Python string, less its text."""
_MAX_SHARED = 20_000
_EXACT_FLOAT = 2**53
_HUGE = 2**63


def most_rows(columns: int, budget: int) -> int:
    return budget // (_POINTER * columns)


def too_large(what: str, budget: int) -> TableError:
    return TableError(
        f"{what} won't fit in memory as a DataFrame (the limit is {budget // MB} MB). Use sql(...), which "
        "works at any size, to aggregate, filter or pick columns first, as in "
        "sql('SELECT a, sum(b) FROM t GROUP BY a'). The user can raise the limit with --memory."
    )


def to_frame(db: DuckDBPyConnection, table: str, what: str, budget: int) -> "pd.DataFrame":
    """Whole numbers come as int64; with gaps as float64, as pandas has them, unless that would round them."""
    relation = db.sql(f"FROM {table}")
    rows, names, types = len(relation), relation.columns, relation.types
    if rows > most_rows(len(names), budget):
        raise too_large(what, budget)
    size = rows * len(names) * _POINTER
    values, huge = [], []
    measured = aggregates(db, table, list(map(_measures, names, types)))
    for name, kind, (count, a, b) in zip(names, types, measured, strict=True):
        value = identifier(name)
        size += _object_bytes(kind, rows, count, a, b)
        if column_type(kind) == "integer":
            largest = max(abs(a or 0), abs(b or 0))
            if largest >= _HUGE:
                huge.append(name)
            value += (
                "::VARCHAR"
                if name in huge
                else "::DOUBLE"
                if count < rows and largest < _EXACT_FLOAT
                else "::BIGINT"
            )
        elif _is_shared(kind, count, b):
            # As an enum, each distinct text becomes one Python string rather than one for each row.
            texts = db.execute(f"SELECT DISTINCT {value} FROM {table} WHERE {value} IS NOT NULL").fetchall()
            value += f"::ENUM({', '.join(literal(text) for (text,) in texts)})"
        values.append(f"{value} AS {identifier(name)}")
    if size > budget:
        raise too_large(what, budget)
    frame = db.execute(f"SELECT {', '.join(values)} FROM {table}").df()
    for name, kind in zip(names, types, strict=True):
        if name in huge:
            frame[name] = frame[name].astype(object).map(int, na_action="ignore").astype(object)
        elif kind.id in ("varchar", "enum") and frame[name].dtype != "str":
            frame[name] = frame[name].astype("str")
    return frame


def fits(db: DuckDBPyConnection, table: str, rows: int, budget: int) -> bool:
    """Whether `to_frame` would give the table. Only columns that may become Python objects are read."""
    relation = db.sql(f"FROM {table}")
    if rows > most_rows(len(relation.columns), budget):
        return False
    objects = {
        name: kind
        for name, kind in zip(relation.columns, relation.types, strict=True)
        if column_type(kind) == "text" or kind.id in ("ubigint", "hugeint", "uhugeint")
    }
    measured = aggregates(db, table, list(map(_measures, objects, objects.values())))
    sizes = (
        _object_bytes(kind, rows, *found) for kind, found in zip(objects.values(), measured, strict=True)
    )
    return rows * len(relation.columns) * _POINTER + sum(sizes) <= budget


def _is_shared(kind: DuckDBPyType, count: int, distinct: int) -> bool:
    return kind.id == "varchar" and count > _MAX_SHARED > distinct * 2


def _object_bytes(kind: DuckDBPyType, rows: int, count: int, a: Any, b: Any) -> int:
    """What a column's Python objects take, from its `_measures`."""
    if column_type(kind) == "integer":
        return rows * _STRING if max(abs(a or 0), abs(b or 0)) >= _HUGE else 0
    if column_type(kind) == "text" and not _is_shared(kind, count, b):
        return count * _STRING + int(a or 0) * (1 if kind.id == "varchar" else 8)
    return 0


def _measures(name: str, kind: DuckDBPyType) -> list[str]:
    """A column's count, with its range if it is whole numbers, or its bytes and variety if text."""
    column = identifier(name)
    pairs = {
        "integer": [f"min({column})", f"max({column})"],
        "text": [f"sum(strlen({column}::VARCHAR))", f"approx_count_distinct({column})"],
    }
    return [f"count({column})", *pairs.get(column_type(kind), ["0", "0"])]


def queryable(frame: "pd.DataFrame | pd.Series") -> "pd.DataFrame":
    """The frame as DuckDB can scan it: a named index as columns, plain names, periods as text."""
    import pandas as pd

    frame = frame.to_frame() if isinstance(frame, pd.Series) else frame.copy(deep=False)
    labels = ["_".join(filter(None, map(str, c))) if isinstance(c, tuple) else str(c) for c in frame.columns]
    frame.columns = pd.Index(column_names(labels)[0])
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(level=levels)
    for name, kind in frame.dtypes.items():
        if isinstance(kind, pd.PeriodDtype | pd.IntervalDtype | pd.CategoricalDtype):
            numeric = isinstance(kind, pd.CategoricalDtype) and kind.categories.dtype.kind in "iuf"
            frame[name] = frame[name].astype("float64" if numeric else "str")
    return frame


def profile_dataframe(df: "pd.DataFrame | pd.Series") -> str:
    """Describe a DataFrame in the words that the first prompt uses for a table."""
    if not hasattr(df, "dtypes"):
        raise TableError(f"profile_dataframe takes a DataFrame, not a {type(df).__name__}.")
    frame = queryable(df)
    if frame.columns.empty:
        return f"DataFrame: {len(frame)} rows, no columns"
    for name, kind in frame.dtypes.items():
        if getattr(kind, "tz", None):
            frame[name] = frame[name].dt.tz_localize(None)
    with connect(0, threads=1) as db:
        db.register("frame", frame)
        return describe_table(profile_table(db, "frame", "DataFrame", 0, {}))
