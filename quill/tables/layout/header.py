"""A table's header: of one row, several or none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from quill.contract.read_options import HasHeader
from quill.tables.layout.exports import known_header
from quill.tables.layout.rows import (
    ROWS_COMPARED,
    ascending,
    at,
    filled,
    heads,
    heads_values,
    is_labels,
    kind,
    kinds_below,
    trimmed,
)
from quill.tables.layout.titles import table_start
from quill.tables.quoting import counted, listed
from quill.tables.raw import Note, Row

_MAX_HEADER_ROWS = 4
_IF_DATA = ": if it is data, pass --header no"


@dataclass(frozen=True)
class Header:
    names: list[str]
    rows: list[Row]
    """As in the file, less spaces and trailing blanks, so that a repeat of them is known."""
    end: int
    """The index of the first row below it."""
    fields: int
    """How many fields a row usually has, counting trailing separators."""
    typed: frozenset[int]
    """Columns that hold numbers or dates."""
    usual_filled: int
    ragged: bool
    """Short rows are usual here, so they are no sign of damage."""
    notes: list[Note]


def _has_gaps(row: Row, width: int) -> bool:
    return len(set(row[1:]) - {""}) < width - 1


def _groups(upper: Row, lower: Row) -> bool:
    """Whether a row just above the header gives names to groups of its columns."""
    if not upper or len(upper) > len(lower) or upper[0].endswith(":") or upper[0].startswith("#"):
        return False
    repeats = len(set(lower) - {""}) < filled(lower)
    if filled(upper) == 1:
        return not upper[0] and bool(lower[0]) and lower[len(upper) - 1] != "" and len(upper) < len(lower)
    return repeats or not upper[0] or not lower[0]


def _continues(above: Sequence[Row], row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` is a further row of the header: sub-headings, units or descriptions."""
    body = [other for other in below if other][:ROWS_COMPARED]
    if not row or not body:
        return False
    if row in above:
        return True
    if not is_labels(row):
        return False
    if row[0] and row[0] == above[-1][0] and all(other[0] != row[0] for other in body[-1:]):
        return all(kind(cell) != "date" for cell in row)
    width = max(len(row), len(above[0]))
    gaps = len({tuple(at(r, i) for r in above) for i in range(1, width) if at(above[-1], i)}) < width - 1
    typed = kinds_below(body)
    over = [(i, kind(at(row, i))) for i in typed if kind(at(row, i)) != "blank"]
    if any(own != "text" and (own in typed[i] or not gaps) for i, own in over):
        return False
    words = [row[i] for i, _ in over if all(at(other, i) != row[i] for other in body[2:])]
    stub_blank = not row[0] and all(other[0] for other in body)
    if gaps and _has_gaps(above[-1], width):
        fills = any(cell and not at(above[-1], i) for i, cell in enumerate(row))
        return filled(row) > 1 and (bool(words) or (stub_blank and fills))
    units = any(word[0] in "([" for word in words) or stub_blank
    return bool(words) and len(over) == len(words) and (units or len(set(words)) > 1)


def _joined(rows: Sequence[Row], width: int, *, fixed: bool) -> tuple[list[str], list[Note]]:
    first, distinct = rows[0], [row for i, row in enumerate(rows) if row not in rows[:i]]
    note = Note(f"column names joined from {len(rows)} header rows")
    wordy = any(len(cell) > 40 for row in rows[1:] for cell in row)
    if len(rows) > 1 and (fixed or (wordy and len(set(first) - {""}) == width)):
        pairs = [(name, text) for name, text in zip(first, rows[1], strict=False) if text]
        pairs = [(name, text) for name, text in pairs if len(text) > 25] or pairs
        note = Note(f"descriptions under the header set aside: {listed(map(': '.join, pairs), 12, 90)}")
        return [at(first, i) for i in range(width)], [note]
    parts: list[list[str]] = [[] for _ in range(width)]
    for depth, row in enumerate(distinct):
        group = ""
        for i in range(width):
            starts_anew = any(at(upper, i) for upper in distinct[:depth])
            spans = any(at(lower, i) for lower in distinct[depth + 1 :]) and not starts_anew
            group = at(row, i) or (group if spans else "")
            if group not in ("", "-", *parts[i]):
                parts[i].append(group)
    return [" ".join(part) for part in parts], [note] if len(rows) > 1 else []


def _span(rows: Sequence[Row], head: Sequence[Row], said: HasHeader | None) -> range:
    """The header's rows, or an empty range at the first row of data."""
    start = end = table_start(rows)
    if said == "no" and not _is_proven(rows[start], rows[start + 1 :]):
        return range(start, end)
    if (
        said
        or heads(rows[start], rows[start + 1 :])
        or (
            _has_gaps(rows[start], len(head[start]))
            and _continues([rows[start]], rows[start + 1] if rows[start + 1 :] else [], rows[start + 2 :])
        )
    ):
        end += 1
        while start and end - start < _MAX_HEADER_ROWS and _groups(rows[start - 1], rows[end - 1]):
            start -= 1
        while end < min(len(rows), start + _MAX_HEADER_ROWS) and _continues(
            rows[start:end], rows[end], rows[end + 1 :]
        ):
            end += 1
    return range(start, end)


def _is_proven(row: Row, below: Sequence[Row]) -> bool:
    """Words over numbers or dates can only be names. A year may be an amount, such as 2000."""
    return is_labels(row) and any(kind(at(row, i)) == "text" for i in kinds_below(below))


def _form(cell: str) -> str:
    """`Ann-Mari 12` gives `Aa-Aa 9`."""
    classes = ("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell[:100])
    return "".join(c for c, _ in groupby(classes))


def _doubt(names: Row, below: Sequence[Row]) -> list[Note]:
    """Say so where the row taken as the header looks like data."""
    numbers = [name for name in names if kind(name) == "number"]
    years = [name for name in names if kind(name) == "year"]
    if not numbers and len(years) == 1 and not _is_proven(names, below):
        numbers = years
    if numbers and not (len(numbers) > 2 and ascending(numbers)):
        return [Note(f"the row taken as the header holds numbers ({listed(numbers, 3)}){_IF_DATA}", True)]
    if heads_values(names, below):
        return []
    columns = [(name, {at(row, i) for row in below[:ROWS_COMPARED]}) for i, name in enumerate(names) if name]
    alike = [name for name, cells in columns if _form(name) in map(_form, cells)]
    # Names are often capitalised as the values are, but seldom recur, or share the form of a code or an address.
    signs = [name for name, cells in columns if name in cells] + [
        n for n in alike if re.search(r"[\d@]|://", n)
    ]
    if signs or len(alike) == len(columns) > 0:
        text = f"the row taken as the header looks like those below ({listed(dict.fromkeys(signs or alike))})"
        return [Note(text + _IF_DATA, matters=bool(signs))]
    return []


def find_header(head: Sequence[Row], said: HasHeader | None) -> Header:
    """`head` is the first rows of a file or sheet, of which one at least is not blank."""
    rows = [trimmed(row) for row in head]
    known = known_header(rows)
    span = known or _span(rows, head, said)
    start, end = span.start, span.stop
    last = end
    if start < end < len(rows) and re.fullmatch(r"[-=+: ]*[-=]{3}[-=+: ]*", "".join(rows[end])):
        rows[end] = []
        end += 1

    notes = []
    if titles := [" ".join(filter(None, row)) for row in rows[:start] if row]:
        text = f"{counted(len(titles), 'line')} above the table set aside: {listed(titles, 3, 80)}"
        figures = sum(filled(row) > 2 and not is_labels(row) and row[0][:1] != "#" for row in rows[:start])
        notes.append(Note(text, matters=figures > 0))
    body = [i for i in range(end, len(rows)) if rows[i]]
    if gap := next((n for n, i in enumerate(body) if n > 1 and not rows[i - 1]), None):
        body = body[:gap]
    solid = [i for i in body if filled(rows[i]) > 1][:50] or body or [start]
    lengths = Counter(len(head[i]) for i in solid)
    named = max((len(head[i]) for i in range(start, last)), default=0)
    fields = max(lengths, key=lambda length: (lengths[length], length == named))
    width = max(fields, named)
    block = [row for row in rows[start:last] if row]
    names, joined = _joined(block, width, fixed=bool(known)) if block else ([""] * width, [])
    if end == start:
        advice = "" if said else ": if the first row is their names, pass --header yes"
        notes.append(Note(f"no header row, so the columns are numbered{advice}", matters=not said))
    elif fields > named and any(len(rows[i]) > named for i in solid):
        row_names = fields == named + 1 and len({rows[i][0] for i in solid}) == len(solid)
        if row_names and all(len(rows[i]) == fields for i in solid):
            names = ["", *names[:-1]]
        notes.append(
            Note(f"the header has {named} fields and the rows {fields}: check the names", matters=True)
        )
    elif not said and not known:
        notes += _doubt(names, [rows[i] for i in body if rows[i] not in block])
    ragged = sum(len(head[i]) < width for i in solid) > max(2, len(solid) / 4)
    counts = sorted(filled(rows[i]) for i in solid)
    typed = frozenset(kinds_below([rows[i] for i in body if len(head[i]) == fields]))
    return Header(names, block, end, fields, typed, counts[len(counts) // 2], ragged, notes + joined)
