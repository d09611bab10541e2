"""Rewrites a table so that a spreadsheet shows its cells and runs none of them."""

import csv
import io
import re
from collections.abc import Iterator
from typing import TextIO

from launcher.boundary.text import clean
from quill.contract.limits import ROW_CHARACTERS

ENCODING = "utf-8-sig"
"""Without the byte-order mark, Excel reads UTF-8 as the local code page."""

_SIGNS = r"=+\-@\uff1d\uff0b\uff0d\uff20"
_NUMBER = re.compile(r" *[-+][$€£¥]?(?:(?:\d[\d,]*+\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?%?)? *", re.ASCII)
# Where the list separator is not a comma, a cell also starts after `;`, a tab or a line break.
_FORMULA = re.compile(rf'(?:\A|(?<=[;\t\n]))(?=(?:[^\S\t\n]|")*+[{_SIGNS}])|\A(?=sep=)', re.IGNORECASE)
# There, too, `-1` runs on into the next cell. A quote before any call or link makes the whole no formula.
_NEEDS_QUOTES = re.compile(r'[,"\n\t;(|!]')
# Only what `_cell` would leave as it is, so that most rows and cells are spared that work.
_PLAIN = r"(?:-[0-9]++(?:\.[0-9]*+)?(?:e[-+]?[0-9]++)?|\w[\w .:/@+%&'-]*+|)"
_PLAIN_CELL = re.compile(_PLAIN)
_PLAIN_ROW = re.compile(rf"(?:{_PLAIN}(?:,|\Z))*+")
_PLAIN_LINES = re.compile(rf"(?:(?=[^\r]{{1,9999}}+\r){_PLAIN}(?:,{_PLAIN})*+\r\n)*+")


def rewrite(data: bytes) -> bytes:
    """Return the table with `'` before whatever could start a formula. Raises `ValueError`."""
    try:
        text = data.decode(ENCODING)
    except UnicodeDecodeError as error:
        raise ValueError("it is not UTF-8 text") from error
    out = io.StringIO(newline="")
    plain = out.write(next(_PLAIN_LINES.finditer(text))[0])
    for row in rows(io.StringIO(text[plain:], newline="")):
        line = ",".join(row)
        if line.count(",") != len(row) - 1 or not _PLAIN_ROW.fullmatch(line):
            line = ",".join([cell if _PLAIN_CELL.fullmatch(cell) else _cell(cell) for cell in row])
        out.write((line or '""') + "\r\n")
    return out.getvalue().encode(ENCODING)


def rows(file: TextIO) -> Iterator[list[str]]:
    """Parse CSV, holding no more than one bounded row at a time. Raises `ValueError`."""
    room = ROW_CHARACTERS

    def lines() -> Iterator[str]:
        nonlocal room
        while line := file.readline(room + 1):
            room -= len(line)
            if room < 0:
                raise ValueError(f"a row is longer than {ROW_CHARACTERS:,} characters")
            yield line

    try:
        for row in csv.reader(lines(), strict=True):
            room = ROW_CHARACTERS
            if row:
                yield row
    except csv.Error as error:
        raise ValueError(f"it is not valid CSV ({error})") from error


def _cell(text: str) -> str:
    text = clean(text)
    if not _NUMBER.fullmatch(text):
        text = _FORMULA.sub("'", text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
