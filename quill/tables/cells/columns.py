"""Decide each column's type from the values seen in it, and from its neighbours."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from quill.contract.read_options import ReadOptions
from quill.tables.cells.dates import Moment, Order, parse_date, read_dates, shown_order
from quill.tables.cells.dress import FORMULA, Dress, is_missing, number_dress, take_off
from quill.tables.cells.durations import read_durations
from quill.tables.cells.numbers import Number, are_codes, parse_number, read_numbers, shown_mark
from quill.tables.cells.readings import CELL, MISSING_WORDS, Reading, guarded, kept_as_text
from quill.tables.quoting import listed, literal
from quill.tables.raw import Mark, Note, RawTable

T = TypeVar("T")

_BIRTH = re.compile(
    r"(?i)birth|born|(?<![a-z])dob(?![a-z])|geb(?:urt|oren|\.)|naiss|nacim|nasc|出生|生日|生年月日"
)
_LOOKS_MISSING = frozenset({"n/a", "#n/a", "null", "none", "nan", "\\n", "?"})


@dataclass(frozen=True)
class Column:
    """The distinct values seen in a column, sorted into kinds."""

    name: str
    values: list[str]
    missing: list[str]
    padded: bool
    numbers: list[Number]
    """Empty unless every value is a number; `moments` likewise."""
    moments: list[Moment]
    dress: list[Dress]
    """What was taken off the values."""


@dataclass(frozen=True)
class Plan:
    """How to convert a column. In each piece of SQL, `CELL` is the cell as in the file."""

    reading: Reading
    cleaned: str
    expected: tuple[str, ...]
    """The missing-value words that the notes already name."""
    padded: bool


def _all(parse: Callable[[str], T | None], values: Iterable[str]) -> list[T]:
    parsed = []
    for value in values:
        if (item := parse(value)) is None:
            return []
        parsed.append(item)
    return parsed


def sort_values(name: str, cells: Iterable[str]) -> Column:
    distinct = list(dict.fromkeys(cells))
    stripped = list(map(str.strip, distinct))
    dress = [FORMULA] if any(value.startswith('="') for value in stripped) else []
    bare = take_off(dress, stripped)
    values, missing = _less_missing(name, bare)
    numbers = _all(parse_number, values)
    if (not numbers or any(len(word) > 1 and word[0] == ":" for word in missing)) and (
        more := number_dress(name, values + missing)
    ):
        others, absent = _less_missing(name, take_off(more, bare))
        if numbers := _all(parse_number, others):
            values, missing, dress = others, absent, dress + more
    return Column(name, values, missing, stripped != distinct, numbers, _all(parse_date, values), dress)


def _less_missing(name: str, cells: list[str]) -> tuple[list[str], list[str]]:
    missing = [
        cell
        for cell in cells
        if cell and (cell.lower() in MISSING_WORDS or (cell[0] == ":" and is_missing(cell)))
    ]
    values = (
        [cell for cell in cells if cell and cell not in missing] if missing else list(filter(None, cells))
    )
    # Among the numbers of chromosomes, grades or bus lines, X is one more.
    coded = [word for word in missing if word == "X" or (word == "x" and "chr" in name.lower())]
    if coded and all(value.isdecimal() and len(value) < 3 for value in values):
        return values + coded, [word for word in missing if word not in coded]
    return values, missing


def _agreed(verdicts: Iterable[T | None]) -> T | None:
    distinct = set(verdicts) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def _numbers_in(column: Column) -> list[Number]:
    """A column's numbers, even if a few other cells keep it text."""
    if column.numbers or column.moments or parse_number(column.values[0] if column.values else "") is None:
        return column.numbers
    found = list(filter(None, map(parse_number, column.values[:100])))
    return found if len(found) * 2 > len(column.values[:100]) and not are_codes(column.name, found) else []


def proven(columns: Sequence[Column], table: RawTable) -> ReadOptions:
    """The decimal mark and the order of day and month, where the columns that prove one agree."""
    amounts = (c for i, c in enumerate(columns) if i not in table.native)
    found = ReadOptions()
    if mark := _agreed(
        shown_mark(_numbers_in(c)) for c in amounts if not (c.numbers and are_codes(c.name, c.numbers))
    ):
        found["decimal"] = mark
    if order := _agreed(shown_order(column.moments) for column in columns):
        found["dates"] = order
    return found


def plan_columns(columns: Sequence[Column], table: RawTable, options: ReadOptions) -> list[Plan]:
    columns = [replace(c, numbers=[]) if c.numbers and are_codes(c.name, c.numbers) else c for c in columns]
    shown = proven(columns, table)
    marks, order = shown.get("decimal"), shown.get("dates")
    # Numbers that a sheet holds as text are written as it shows its others, which is with a point in most.
    implied = table.mark or ("point" if table.native else None)
    plans = []
    for index, column in enumerate(columns):
        settled: Mark | None = "point" if index in table.native else options.get("decimal") or marks
        plans.append(plan_column(column, _read(column, settled, implied, options.get("dates"), order)))
    return plans


def plan_column(column: Column, reading: Reading) -> Plan:
    notes = list(reading.notes)
    cleaned = CELL
    if reading.type == "text":
        cleaned = f"nullif(trim({CELL}), '')"
        if column.padded:
            notes.append(Note("spaces around values removed"))
        if words := [word for word in column.missing if word.lower() in _LOOKS_MISSING]:
            notes.append(Note(f"{listed(words)} kept as text, not counted as missing"))
    elif column.missing:
        notes.append(Note(f"{listed(column.missing)} read as missing", matters=True))
    if column.padded and (reading.parse or not column.values):
        blank = literal("^[\\s\\pZ]+|[\\s\\pZ]+$")
        cleaned = f"nullif(regexp_replace({CELL}, {blank}, '', 'g'), '')"
    for dress in column.dress:
        if reading.type != "text" or dress is FORMULA:
            cleaned = f"nullif({dress.sql(cleaned)}, '')"
            notes += filter(None, [dress.note])
    return Plan(replace(reading, notes=tuple(notes)), cleaned, tuple(column.missing), column.padded)


def _read(
    column: Column, settled: Mark | None, implied: Mark | None, chosen: Order | None, order: Order | None
) -> Reading:
    if not column.values:
        return Reading("text", "NULL")
    if column.numbers:
        reading = read_numbers(column.numbers, settled, implied)
        serials = all(re.fullmatch(r"[34]\d{4}(\.\d+)?", value) for value in column.values)
        if serials and re.search(r"(?i)(?:^|[\W_])(?<!to.)(?:date|datum|fecha)$", column.name):
            return replace(reading, notes=(Note("may be spreadsheet dates: days since 1899-12-30", True),))
        return reading
    if column.moments:
        return read_dates(column.moments, chosen, order, births=bool(_BIRTH.search(column.name)))
    if all(value.lower() in ("true", "false") for value in column.values):
        return Reading("boolean", guarded("(?i)true|false", f"lower({CELL}) = 'true'"))
    return read_durations(column.name, column.values) or _read_text(column.values)


def _read_text(values: list[str]) -> Reading:
    """A few odd cells make a column of numbers text, whose maximum and order then mislead: say so."""
    tried = values[:60] + values[60:][-40:]
    if any(re.fullmatch(r"0[0-9]+", value) for value in tried):
        return Reading("text")
    for kind, parse in (("numbers", parse_number), ("dates", parse_date)):
        odd = [value for value in tried if parse(value) is None]
        if not odd and kind == "numbers" and all(map(parse, values)):
            return kept_as_text("it looks like codes, not amounts")
        if len(odd) * 2 <= len(tried):
            odd = odd or [value for value in values if parse(value) is None]
            return kept_as_text(
                f"mostly {kind}, but also {listed(odd[:3])}", dropped="," * (kind == "numbers")
            )
    return Reading("text")
