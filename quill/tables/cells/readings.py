"""A verdict on one column of text: its type, and the SQL that converts it."""

import re
from dataclasses import dataclass

from quill.contract.tables import ColumnType
from quill.tables.quoting import literal
from quill.tables.raw import Note

CELL = "\0"
"""Stands for the cell in a reading's SQL."""

# fmt: off
MISSING_WORDS = frozenset({
    "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nd", "k.a.", "nan", "nat", "<na>", "null", "(null)", "\\n",
    "none", "nil", "missing", "unknown", "undefined", "not available", "not applicable", "no data",
    "(blank)", "tbd",
    "-", "--", "---", "–", "—", "?", ".", "..", "...", "…", ":", "*", "**", "***",
    "x", "(x)", "(na)", "(d)", "(s)",
    "np", "n.p.", "n.y.a.", "(z)", "[low]", "†", "‡", "·", "/", "−", *(f"[{letter}]" for letter in "abcdefkuwxz"),
    "suppressed", "$-", "$ -", "0000-00-00", "0000-00-00 00:00:00",
    "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#spill!", "#calc!",
})
# fmt: on
"""Missing only among numbers, dates or booleans: in a column of text, `NA` is Namibia."""


@dataclass(frozen=True)
class Reading:
    type: ColumnType
    parse: str | None = None
    """SQL that is NULL for a cell that contradicts this verdict; for any type but text, it gives the value.

    None if no cell could change the verdict.
    """
    notes: tuple[Note, ...] = ()
    unit: str | None = None
    offset: str | None = None
    """For times whose distance from UTC varies, SQL that gives it."""
    figure: str | None = None
    """For text that is mostly numbers, SQL that gives a cell's likely value, by which totals can still be found."""


def guarded(pattern: str, value: str = CELL, shortcut: str | None = None) -> str:
    """`value` for a cell that matches. `shortcut` is a cheaper test that spares most cells the pattern."""
    quick = f"WHEN {shortcut} THEN {value} " if shortcut else ""
    return f"CASE {quick}WHEN regexp_full_match({CELL}, {literal(pattern)}) THEN {value} END"


def escaped(text: str) -> str:
    return re.sub(r"[.^$*+?()\[\]{}|\\]", r"\\\g<0>", text)


def kept_as_text(reason: str, parse: str | None = None, *, dropped: str = "") -> Reading:
    """For numbers, `dropped` is the marks that may stand between their digits."""
    bare = f"regexp_replace({CELL}, '[{dropped} $€£]', '', 'g')"
    figure = f"TRY_CAST({bare} AS DOUBLE)" if dropped else None
    return Reading("text", parse, (Note(f"kept as text: {reason}", matters=True),), figure=figure)
