"""What a Parquet file's writer knew and its own types can't say: time zones, durations, periods and an index."""

import base64
import json
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from quill.tables.cells.durations import DURATION_NOTE
from quill.tables.engine import column_type
from quill.tables.quoting import listed, literal
from quill.tables.raw import Note, path_literal

_TIMESTAMP, _DURATION = 10, 18
"""Their numbers in Arrow's schema."""
_MICROSECONDS = ("* 1000000", "* 1000", "", "// 1000")
"""From each of Arrow's units of time."""
_PERIODS = {
    "Y-DEC": "(1970 + {0})::VARCHAR",
    "A-DEC": "(1970 + {0})::VARCHAR",
    "Q-DEC": "(7880 + {0}) // 4 || 'Q' || (7880 + {0}) % 4 + 1",
    "M": "strftime(DATE '1970-01-01' + to_months({0}::INT), '%Y-%m')",
    "W-SUN": "DATE '1969-12-22' + 7 * {0}::INT",
    "D": "DATE '1970-01-01' + {0}::INT",
    "h": "TIMESTAMP '1970-01-01' + to_hours({0})",
    "min": "TIMESTAMP '1970-01-01' + to_minutes({0})",
    "s": "TIMESTAMP '1970-01-01' + to_seconds({0})",
}
"""pandas stores a period as a count from 1970."""


@dataclass
class Origin:
    """By the column's name in the file."""

    zones: dict[str, str] = field(default_factory=dict)
    durations: dict[str, int] = field(default_factory=dict)
    periods: dict[str, str] = field(default_factory=dict)
    index: list[str] = field(default_factory=list)
    counter: tuple[str, int, int] | None = None
    """The name, start and step of an index that is a range, which pandas does not store."""

    def name(self, column: str) -> str:
        return "index" if column in self.index and column.startswith("__index_level_") else column

    def value(self, column: str, kind: DuckDBPyType, cell: str) -> tuple[str, Note | None]:
        """The SQL that converts a column whose type has no counterpart here."""
        if kind.id in ("list", "array", "struct", "map", "union"):
            return f"to_json({cell})::VARCHAR", Note("nested values kept as JSON text")
        if kind.id.startswith("timestamp") and kind.id.endswith(("time zone", "tz_ns")):
            return _local(cell, self.zones.get(column, "UTC"))
        if kind.id == "bigint" and column in self.durations:
            return f"{cell} {_MICROSECONDS[self.durations[column]]}", DURATION_NOTE
        if kind.id == "interval":
            return f"(epoch({cell}) * 1e6)::BIGINT", DURATION_NOTE
        if kind.id == "bigint" and (frequency := self.periods.get(column)):
            if frequency in _PERIODS:
                return _PERIODS[frequency].format(cell), None
            return cell, Note(
                f"pandas periods of {listed([frequency])}, kept as counts from 1970", matters=True
            )
        if column_type(kind) == "text":
            return f"{cell}::VARCHAR", None
        if kind.id in ("float", "double"):
            return f"nullif({cell}::DOUBLE, 'NaN'::DOUBLE)", None
        whole = column_type(kind) == "integer" and kind.id not in ("ubigint", "hugeint", "uhugeint")
        return f"{cell}::BIGINT" if whole else cell, None


def _local(cell: str, zone: str) -> tuple[str, Note]:
    note = Note("times are in UTC" if zone == "UTC" else f"local times, in {listed([zone])}")
    if zone[0] in "+-":
        return f"{cell}::TIMESTAMP {zone[0]} {literal(zone[1:])}::INTERVAL", note
    return f"{cell}::TIMESTAMP" if zone == "UTC" else f"timezone({literal(zone)}, {cell}::TIMESTAMPTZ)", note


def read_origin(db: DuckDBPyConnection, path: Path) -> Origin:
    """Metadata that can't be understood is passed over, and the file's own types stand."""
    pairs = dict(db.execute(f"SELECT key, value FROM parquet_kv_metadata({path_literal(path)})").fetchall())
    origin = Origin()
    with suppress(ValueError, LookupError, struct.error):
        for name, kind, about in _arrow_fields(base64.b64decode(pairs[b"ARROW:schema"])):
            if kind == _TIMESTAMP and (zone := about.text(1)):
                origin.zones[name] = zone
            elif kind == _DURATION:
                origin.durations[name] = about.number(0, "<h", default=1) % 4
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        _add_pandas(origin, json.loads(pairs[b"pandas"]))
    return origin


def _add_pandas(origin: Origin, about: dict[str, Any]) -> None:
    for column in about["columns"]:
        name, kind = column["field_name"], column["numpy_type"]
        if kind.startswith("period["):
            origin.periods[name] = kind[7:-1]
        elif column["pandas_type"] == "datetimetz":
            origin.zones[name] = str(column["metadata"]["timezone"])
    for index in about["index_columns"]:
        if isinstance(index, str):
            origin.index.append(index)
        elif index["name"] is not None or (index["start"], index["step"]) != (0, 1):
            origin.counter = str(index["name"] or "index"), int(index["start"]), int(index["step"])


@dataclass(frozen=True)
class _Table:
    """A FlatBuffers table. Arrow's libraries, which would read one, are larger than all of DuckDB."""

    data: bytes
    at: int

    def _read(self, form: str, at: int) -> int:
        return int(struct.unpack_from(form, self.data, at)[0])

    def _field(self, index: int) -> int | None:
        offsets = self.at - self._read("<i", self.at)
        offset = self._read("<H", offsets + 4 + 2 * index) if 4 + 2 * index < self._read("<H", offsets) else 0
        return self.at + offset if offset else None

    def follow(self, at: int) -> "_Table":
        return _Table(self.data, at + self._read("<I", at))

    def number(self, index: int, form: str, default: int = 0) -> int:
        return default if (at := self._field(index)) is None else self._read(form, at)

    def table(self, index: int) -> "_Table":
        if (at := self._field(index)) is None:
            raise LookupError(index)
        return self.follow(at)

    def text(self, index: int) -> str:
        if self._field(index) is None:
            return ""
        at = self.table(index).at
        return self.data[at + 4 : at + 4 + self._read("<I", at)].decode()

    def tables(self, index: int) -> Iterator["_Table"]:
        at = self.table(index).at
        return (self.follow(at + 4 + 4 * n) for n in range(self._read("<I", at)))


def _arrow_fields(message: bytes) -> Iterator[tuple[str, int, _Table]]:
    """The name, type and type's parameters of each field of an Arrow IPC schema message."""
    data = message[8:] if message.startswith(b"\xff" * 4) else message[4:]
    for entry in _Table(data, 0).follow(0).table(2).tables(1):
        yield entry.text(0), entry.number(2, "<B"), entry.table(3)
