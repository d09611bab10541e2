"""Writes frames, piped data and database tables as temporary files, within one size limit."""

import json
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from launcher.errors import UsageError
from launcher.events import Event, EventHandler
from quill.contract.limits import MB
from quill.contract.table_file import SIGNATURE, SUFFIX, Schema

LONGEST_BINARY = 64
"""A binary value up to this many bytes, such as a key, is copied as hexadecimal. A longer one gives its size."""
_PROGRESS_SECONDS = 2
_NAME_BYTES = 200

Chunk = tuple[int, bytes]
"""A number of rows, and their CSV."""


class Writer:
    def __init__(self, root: Path, megabytes: int, on_event: EventHandler) -> None:
        self._root, self._megabytes, self._on_event = root, megabytes, on_event
        self._written = 0
        self.paths: list[Path] = []

    def require_room(self, size: int, what: str, advice: str) -> None:
        if self._written + size > self._megabytes * MB:
            raise UsageError(
                f"{what} would pass the limit of {self._megabytes:,} MB on copied data. {advice},"
                " or raise the limit with --max-copy."
            )

    def table(self, place: Sequence[str], schema: Schema, chunks: Iterable[Chunk], advice: str) -> None:
        """Write a table file. `place` is its folders and then its name; `advice` is for one that is too large."""
        with self._create(place, SUFFIX) as file:
            file.write(_first_row(schema, 0))
            rows = self._fill(file, place[-1], chunks, advice)
            file.seek(0)
            file.write(_first_row(schema, rows))

    def plain(self, name: str, suffix: str, blocks: Iterable[bytes], advice: str) -> None:
        with self._create([name], suffix) as file:
            self._fill(file, name, ((0, block) for block in blocks), advice)

    def _create(self, place: Sequence[str], suffix: str) -> BinaryIO:
        # A folder of its own, since two names may differ only in case or in characters that a file can't have.
        *folders, name = map(_file_name, place)
        path = self._root.joinpath(str(len(self.paths) + 1), *folders, name + suffix)
        path.parent.mkdir(parents=True)
        self.paths.append(path)
        return path.open("wb")

    def _fill(self, file: BinaryIO, name: str, chunks: Iterable[Chunk], advice: str) -> int:
        name, rows, shown = _file_name(name), 0, time.monotonic()
        self._on_event(Event("status", f"Copying {name}"))
        for count, data in chunks:
            self.require_room(len(data), name, advice)
            self._written += file.write(data)
            rows += count
            if time.monotonic() - shown > _PROGRESS_SECONDS:
                shown, so_far = time.monotonic(), f"{rows:,} rows, " if rows else ""
                self._on_event(Event("status", f"Copying {name} ({so_far}{file.tell() / MB:,.0f} MB)"))
        return rows


def csv_chunk(columns: Iterable[Iterable[str | None]]) -> Chunk:
    """Return the rows of these columns, in which None is a missing value."""
    fields = (["" if text is None else '"' + text.replace('"', '""') + '"' for text in c] for c in columns)
    lines = [",".join(row) + "\n" for row in zip(*fields, strict=True)]
    return len(lines), "".join(lines).encode(errors="replace")


def _first_row(schema: Schema, rows: int) -> bytes:
    """Its length does not depend on `rows`, which is known last."""
    return SIGNATURE + csv_chunk([[f"{rows:020}"], [json.dumps(schema.model_dump(exclude_defaults=True))]])[1]


def _file_name(name: str) -> str:
    plain = "".join(c if c.isprintable() and c != "/" else "_" for c in name).lstrip(".")
    return plain.encode()[:_NAME_BYTES].decode(errors="ignore") or "_"
