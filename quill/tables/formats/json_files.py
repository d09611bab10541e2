"""JSON and JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from quill.contract.limits import MB
from quill.contract.tables import MAX_ROW_BYTES
from quill.tables.errors import NoTable, Unreadable
from quill.tables.formats.records import spelt, stage_records
from quill.tables.quoting import listed
from quill.tables.raw import MAX_COLUMNS, Note, RawTable

MAX_JSON_OBJECT = 16 * MB
_NOT_RECORDS = "its JSON is not a list of records."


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

    return stage_records(keys, rows(), folder)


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
                room = (MAX_ROW_BYTES if count or in_list else MAX_JSON_OBJECT) - (len(text) - at)
                if room < 0:
                    raise Unreadable(
                        f"record {count + 1} is not valid JSON or is too large. A file of over "
                        f"{MAX_JSON_OBJECT // MB} MB must be a plain list of records, or JSON Lines."
                    ) from None
                if more := file.read(min(max(MB, len(text) - at), room + 1)):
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


def read_json(path: Path, folder: Path, *, lines: bool) -> Iterator[RawTable]:
    with path.open(encoding="utf-8-sig") as file:
        in_list = file.read(4096).lstrip().startswith("[")
    values = _values(path, in_list=in_list)
    first, second = next(values, None), next(values, None)
    if in_list and isinstance(first, list) and all(isinstance(name, str) for name in first):
        rows = _values(path, in_list=True)
        next(rows)
        yield stage_records(first, (_row(row, len(first)) for row in rows), folder)
    elif in_list or lines or second is not None:
        yield _from_records(_values(path, in_list=in_list), folder)
    elif isinstance(first, dict):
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
        yield stage_records(
            ["" if name is None else str(spelt(name)) for name in columns],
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
        yield stage_records(
            list(value), zip(*(_row(item, len(items[0])) for item in items), strict=True), folder
        )
    elif items and len(objects := [item for item in items if isinstance(item, dict)]) == len(items):
        if all(key.isdigit() for key in objects[0]):
            index = dict.fromkeys(key for item in objects for key in item)
            yield stage_records(list(value), ([item.get(key) for item in objects] for key in index), folder)
        else:
            keyed = [{"": key, **item} for key, item in zip(value, objects, strict=True)]
            yield _from_records(keyed, folder)
    else:
        raise NoTable(_NOT_RECORDS)
