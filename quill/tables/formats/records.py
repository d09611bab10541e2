"""Stage rows of typed values, from a format that names its own columns."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from quill.tables.errors import NoTable
from quill.tables.formats.text import chunks
from quill.tables.quoting import listed
from quill.tables.raw import Note, RawTable, restage, staged_rows, staged_table, staging, staging_path

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def spelt(value: object) -> object:
    """What the CSV writer can't be left to spell."""
    if isinstance(value, list | dict):
        return _as_json(value)
    return f"<{len(value)} bytes>" if isinstance(value, bytes) else value


def stage_records(names: Collection[str], rows: Iterable[Sequence[object]], folder: Path) -> RawTable:
    """`names` may grow while the rows are read, since the last record may bring a new column."""
    path = staging_path(folder)
    kinds: set[tuple[int, type]] = set()
    widths, last = set(), None
    with staging(path) as write:
        for row in rows:
            if (types := list(map(type, row))) != last:
                kinds.update(enumerate(types))
                widths.add(len(row))
                last, simple = types, {list, dict, bytes}.isdisjoint(types)
            write(row if simple else map(spelt, row))
    if not names:
        raise NoTable("it holds no records.")
    if widths - {len(names)} or any(b"\0" in chunk for chunk in chunks(path)):
        cleaned = ([cell.replace("\0", "") for cell in row] for row in staged_rows(path))
        restage(path, (row + [""] * (len(names) - len(row)) for row in cleaned))
    notes = []
    for kind, change in ((list, "lists kept as JSON text"), (bytes, "binary values replaced by their size")):
        if columns := [name for i, name in enumerate(names) if (i, kind) in kinds]:
            notes.append(Note(f"{listed(columns)}: {change}"))
    native = frozenset(i for i, kind in kinds if kind is float)
    return replace(staged_table(path, list(names), notes), mark="point", native=native)
