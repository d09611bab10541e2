"""CSV files that start with the same line as one that was read already, as a folder's daily exports do.

Such a file needs no layout of its own if every row is one that `layout` would keep as it is. DuckDB then reads
it in place. Any other file goes through `layout`.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from quill.contract.limits import MB
from quill.contract.tables import MAX_ROW_BYTES
from quill.tables.layout.rows import kind
from quill.tables.quoting import literal
from quill.tables.raw import RawTable, csv_source

_DELIMITERS = ",;\t|"
_FILLED = 3
"""`layout` looks twice at a row with fewer values than this."""


@dataclass(frozen=True)
class _Model:
    table: RawTable
    delimiter: str
    ending: str

    @cached_property
    def rows(self) -> re.Pattern[bytes]:
        """Each row is on one line, has every field, and does not start like a comment, an indent or a header."""
        d, names, sample = re.escape(self.delimiter), self.table.names, self.table.sample
        value = rf"""(?:[^'"{d}\r\n\0][^"{d}\r\n\0]*+|"(?:[^"\r\n\0]++|"")++")"""
        filled = sorted(range(len(names)), key=lambda i: i and sum(not row[i] for row in sample))[:_FILLED]
        fields = (value if i in filled else f'(?:{value}|"")?+' for i in range(len(names)))
        start = rf'(?!"?(?:[#\s]|\xc2\xa0|\xe3\x80\x80|{re.escape(names[0])} *"?{d}))'
        return re.compile(f"(?:{start}{d.join(fields)}(?:{self.ending}|\\Z))*+".encode())

    @cached_property
    def figures(self) -> list[int]:
        """The columns of numbers or dates. Words there, just below the names, may be units or more names."""
        return [i for i, cell in enumerate(self.table.sample[0]) if kind(cell) not in ("text", "blank")]


class Lookalikes:
    def __init__(self) -> None:
        self._models: dict[bytes, _Model] = {}

    def learn(self, path: Path, table: RawTable) -> None:
        """Take `table`, which is all that the file holds, as a model if the first line alone gave its names."""
        with path.open("rb") as file:
            line = file.readline(MAX_ROW_BYTES)
        text = line.decode("utf-8-sig", "replace")
        plain = table.sample and all(table.names) and not (table.notes or table.context or table.units)
        for delimiter in _DELIMITERS if plain and "\r" not in text[:-2] else ():
            if len(table.names) > 1 and next(csv.reader([text], delimiter=delimiter)) == table.names:
                self._models[line] = _Model(table, delimiter, r"\r\n" if text.endswith("\r\n") else r"\n")

    def read(self, path: Path) -> RawTable | None:
        if not self._models:
            return None
        with path.open("rb") as file:
            if not (model := self._models.get(file.readline(MAX_ROW_BYTES))):
                return None
            first = file.readline(MAX_ROW_BYTES)
            if not all(map(model.rows.fullmatch, _blocks(first, file))):
                return None
        sample = list(csv.reader([first.decode()] if first else [], delimiter=model.delimiter))
        if any(kind(row[i]) == "text" for row in sample for i in model.figures):
            return None
        dialect = f"delim={literal(model.delimiter)}, skip=1, new_line='{model.ending}'"
        source = csv_source(path, len(model.table.names), dialect)
        return replace(model.table, source=source, sample=sample, careful=None, styles={})


def _blocks(first: bytes, file: BinaryIO) -> Iterator[bytes]:
    """Yield whole lines, and raise if they are not UTF-8."""
    while block := first + file.read(MB) + file.readline(MAX_ROW_BYTES):
        block.decode()
        yield block
        first = b""
