"""What exports write around a value: `="10.50"`, the DR of `120.00 DR`, the flag of `12.3 p`."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from quill.tables.cells.numbers import parse_number
from quill.tables.cells.readings import MISSING_WORDS
from quill.tables.quoting import listed, literal
from quill.tables.raw import Note


class Dress(NamedTuple):
    pattern: str
    """It means the same to Python and to DuckDB, as does `bare`."""
    bare: str
    note: Note | None = None

    def off(self, text: str) -> str:
        return re.sub(self.pattern, self.bare, text, count=1)

    def sql(self, cell: str) -> str:
        return f"regexp_replace({cell}, {literal(self.pattern)}, {literal(self.bare)})"


FORMULA = Dress('^="([^"]*)"$', r"\1", Note('the ="…" around values removed'))
"""How exports keep a spreadsheet from changing a value."""
_DEBIT, _CREDIT = r"^([^-(]*[0-9][^A-Za-z]*?) ?(?:DR|Dr|DB)\.?$", r"^([^-(]*[0-9][^A-Za-z]*?) ?(?:CR|Cr)\.?$"
_FLAG = (
    r"^(?:[*^]{1,2} ?)?(.*?[0-9:%])(?: [bcdefnprsuz]{1,3}| [EPR]| ?[*†‡]{1,3}| ?[(\[][a-zA-Z]{1,2}[)\]])?$"
)
_ESTIMATE = re.compile(r"[*†‡^(\[]|^(?:[bc]?[ep]|ep|[EPR])$")
_NOT_FLAGGED = re.compile(r"(?i)house|haus|address|street|class|size|room|seat|flat|apartment")


def undressed(text: str) -> str:
    """The value in a cell, for telling what kind it is."""
    text = FORMULA.off(text)
    for pattern in (_DEBIT, _CREDIT, _FLAG):
        text = re.sub(pattern, r"\1", text, count=1)
    return text


def is_missing(cell: str) -> bool:
    """Whether the cell says "no value", perhaps with a flag that says why."""
    text = cell.strip()
    return text.lower() in MISSING_WORDS or (text[:1] == ":" and undressed(text) == ":")


def take_off(dresses: Sequence[Dress], values: Iterable[str]) -> list[str]:
    for dress in dresses:
        values = map(dress.off, values)
    return list(dict.fromkeys(values))


def number_dress(name: str, values: Sequence[str]) -> list[Dress]:
    """What may be taken off a column's values to leave numbers."""
    if not all(is_missing(value) or parse_number(undressed(value)) for value in values[:5]):
        return []
    credits = [value for value in values if re.match(_CREDIT, value)]
    if any(re.match(_DEBIT, value) for value in values):
        note = Note("amounts marked DR read as negative (out), and CR as positive (in)", matters=True)
        return [Dress(_DEBIT, r"-\1", note), Dress(_CREDIT, r"\1")]
    if credits:
        return [
            Dress(_CREDIT, r"-\1", Note("amounts marked CR read as negative: they offset the others", True))
        ]
    bare = [re.sub(_FLAG, r"\1", value) for value in values]
    flags = [value.replace(own, "", 1).strip() for value, own in zip(values, bare, strict=True)]
    marks = [flag for flag in dict.fromkeys(flags) if flag]
    # A letter after every number is more likely a unit, as in "10 s".
    if marks and ("" in flags or all(map(_ESTIMATE.search, marks))) and not _NOT_FLAGGED.search(name):
        return [
            Dress(_FLAG, r"\1", Note(f"flags beside the numbers removed: {listed(marks, 6)}", matters=True))
        ]
    return []
