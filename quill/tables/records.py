"""Formats that name their own columns: JSON, JSON Lines and SQLite."""

import json
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from quill.tables.errors import NoTable, Unreadable
from quill.tables.quoting import identifier, listed
from quill.tables.raw import (
    MAX_COLUMNS,
    MAX_ROW_BYTES,
    MB,
    Note,
    RawTable,
    restage,
    staged_rows,
    staged_table,
    staging,
)
from quill.tables.text import chunks

MAX_JSON_OBJECT = 16 * MB
_NOT_RECORDS = "its JSON is not a list of records."
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def _cell(value: object) -> object:
    """What the CSV writer can't be left to spell."""
    if isinstance(value, list | dict):
        return _as_json(value)
    return f"<{len(value)} bytes>" if isinstance(value, bytes) else value


def _stage(names: Collection[str], rows: Iterable[Sequence[object]], folder: Path) -> RawTable:
    """`names` may grow while the rows are read, since the last record may bring a new column."""
    path = folder / "rows.csv"
    kinds: set[tuple[int, type]] = set()
    widths, last = set(), None
    with staging(path) as write:
        for row in rows:
            if (types := list(map(type, row))) != last:
                kinds.update(enumerate(types))
                widths.add(len(row))
                last, simple = types, {list, dict, bytes}.isdisjoint(types)
            write(row if simple else map(_cell, row))
    if not names:
        raise NoTable("its JSON holds no records.")
    if widths - {len(names)} or any(b"\0" in chunk for chunk in chunks(path)):
        cleaned = ([cell.replace("\0", "") for cell in row] for row in staged_rows(path))
        restage(path, (row + [""] * (len(names) - len(row)) for row in cleaned))
    notes = []
    for kind, change in ((list, "lists kept as JSON text"), (bytes, "binary values replaced by their size")):
        if columns := [name for i, name in enumerate(names) if (i, kind) in kinds]:
            notes.append(Note(f"{listed(columns)}: {change}"))
    native = frozenset(i for i, kind in kinds if kind is float)
    return replace(staged_table(path, list(names), notes), mark="point", native=native)


def _flat(record: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _from_records(records: Iterable[object], folder: Path) -> RawTable:
    keys: dict[str, object] = {}

    def rows() -> Iterator[list[object]]:
        for record in records:
            if not isinstance(record, dict):
                raise NoTable(_NOT_RECORDS)
            flat = dict(_flat(record)) if dict in map(type, record.values()) else record
            keys.update(flat)
            if len(keys) > MAX_COLUMNS:
                raise Unreadable(f"its records have over {MAX_COLUMNS} different keys, which is the limit.")
            yield list(map(flat.get, keys))

    return _stage(keys, rows(), folder)


def _values(path: Path, *, in_list: bool) -> Iterator[object]:
    """Stream the items of one JSON list, or JSON values that follow one another."""
    decode, count, at = json.JSONDecoder().raw_decode, 0, 0
    with path.open(encoding="utf-8-sig") as file:
        text = file.read(MB).lstrip()[in_list:]
        while True:
            while at < len(text) and text[at] in " \t\r\n,":
                at += 1
            if in_list and text[at : at + 1] == "]" and not (text[at + 1 :] + file.read(MB)).strip():
                return
            try:
                value, at = decode(text, at)
            except ValueError:
                if len(text) - at > (MAX_ROW_BYTES if count or in_list else MAX_JSON_OBJECT):
                    raise Unreadable(
                        f"record {count + 1} is not valid JSON or is too large. A file of over "
                        f"{MAX_JSON_OBJECT // MB} MB must be a plain list of records, or JSON Lines."
                    ) from None
                if more := file.read(max(MB, len(text) - at)):
                    text, at = text[at:] + more, 0
                    continue
                if at == len(text) and not in_list:
                    return
                problem = Unreadable if count else NoTable
                raise problem(
                    f"its JSON is invalid or cut short at record {count + 1}. Export it again."
                ) from None
            count += 1
            yield value


def _record_lists(value: dict[str, object]) -> dict[str, list[object]]:
    lists = {key: item for key, item in _flat(value) if isinstance(item, list) and item}
    return {key: items for key, items in lists.items() if all(isinstance(item, dict) for item in items)}


def read_json(path: Path, folder: Path, *, lines: bool, scanned: bool) -> Iterator[RawTable]:
    with path.open(encoding="utf-8-sig") as file:
        in_list = file.read(4096).lstrip().startswith("[")
    values = _values(path, in_list=in_list)
    first, second = next(values, None), next(values, None)
    if in_list and isinstance(first, list) and not scanned and all(isinstance(name, str) for name in first):
        rows = _values(path, in_list=True)
        next(rows)
        yield _stage(first, (_row(row, len(first)) for row in rows), folder)
    elif in_list or lines or second is not None:
        yield _from_records(_values(path, in_list=in_list), folder)
    elif isinstance(first, dict) and not scanned:
        yield from _from_object(first, folder)
    else:
        raise NoTable(_NOT_RECORDS)


def _row(value: object, width: int) -> list[object]:
    if not isinstance(value, list) or len(value) != width or not width:
        raise NoTable(_NOT_RECORDS)
    return value


def _from_object(value: dict[str, object], folder: Path) -> Iterator[RawTable]:
    """An object that wraps its records, as an API's reply does, or holds them by column or by key."""
    columns, data, items = value.get("columns"), value.get("data"), list(value.values())
    if isinstance(columns, list) and isinstance(data, list) and data and isinstance(data[0], list):
        yield _stage(
            ["" if name is None else str(_cell(name)) for name in columns],
            (_row(row, len(columns)) for row in data),
            folder,
        )
    elif lists := _record_lists(value):
        others = [key for key, _ in _flat(value) if key not in lists]
        notes = [Note(f"keys outside the records set aside: {listed(others)}")] if others else []
        for key, records in lists.items():
            table = _from_records(records, folder)
            yield replace(table, part=key if len(lists) > 1 else "", notes=table.notes + notes)
    elif items and isinstance(items[0], list):
        yield _stage(list(value), zip(*(_row(item, len(items[0])) for item in items), strict=True), folder)
    elif items and len(objects := [item for item in items if isinstance(item, dict)]) == len(items):
        if all(key.isdigit() for key in objects[0]):
            index = dict.fromkeys(key for item in objects for key in item)
            yield _stage(list(value), ([item.get(key) for item in objects] for key in index), folder)
        else:
            keyed = [{"": key, **item} for key, item in zip(value, objects, strict=True)]
            yield _from_records(keyed, folder)
    else:
        raise NoTable(_NOT_RECORDS)


def read_sqlite(path: Path, folder: Path) -> Iterator[RawTable]:
    # SQLite must write beside a database to apply its log, and the inputs are read-only.
    logs = [
        log for end in ("-wal", "-journal") if (log := Path(f"{path}{end}")).exists() and log.stat().st_size
    ]
    address = f"{path.absolute().as_uri()}?immutable=1"
    if logs:
        for file in (path, *logs):
            shutil.copyfile(file, folder / file.name)
        address = (folder / path.name).absolute().as_uri()
    try:
        with closing(sqlite3.connect(address, uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            listing = (
                "SELECT name FROM pragma_table_list WHERE type = 'table' AND substr(name, 1, 7) != 'sqlite_'"
            )
            names = sorted(name for (name,) in db.execute(listing))
            for name in names:
                rows = db.execute(f"SELECT * FROM {identifier(name)}")
                table = _stage([column[0] for column in rows.description], rows, folder)
                yield replace(table, part=name if len(names) > 1 else "")
    except sqlite3.Error as error:
        raise Unreadable(f"the database is damaged or cut short ({error}). Copy it again.") from None
