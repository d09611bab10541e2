"""Find where a table starts: past its titles, at a header of one row, several or none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from quill.tables.dates import parse_date
from quill.tables.exports import known_header
from quill.tables.numbers import parse_number
from quill.tables.quoting import counted, listed
from quill.tables.raw import Note, Row
from quill.tables.readings import MISSING_WORDS

Kind = Literal["blank", "text", "year", "number", "date"]

COMMENT = re.compile("#+ ")
HEAD_ROWS = 200
_MAX_TITLE_ROWS = 100
_MAX_HEADER_ROWS = 4
_ROWS_COMPARED = 20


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


def kind(cell: str) -> Kind:
    cell = cell.strip()
    if not cell or cell.lower() in MISSING_WORDS:
        return "blank"
    if cell.isascii() and cell.isdigit():
        return "year" if len(cell) == 4 and "1800" <= cell <= "2100" else "number"
    if not any(map(str.isdigit, cell[:24])):
        return "text"
    return "number" if parse_number(cell) else "date" if parse_date(cell) else "text"


def trimmed(row: Row) -> Row:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def filled(row: Row) -> int:
    return len(row) - row.count("")


def _at(row: Row, index: int) -> str:
    return row[index] if index < len(row) else ""


def _kinds_below(rows: Sequence[Row]) -> dict[int, set[Kind]]:
    """The kinds in each column that mostly holds numbers or dates."""
    rows = [row for row in rows if row]
    rows = ([row for row in rows if filled(row) > 1] or rows)[:_ROWS_COMPARED]
    typed = {}
    for index in range(max(map(len, rows), default=0)):
        kinds = Counter(kind(_at(row, index)) for row in rows)
        del kinds["blank"]
        if kinds.pop("text", 0) * 2 <= kinds.total() and kinds:
            typed[index] = set(kinds)
    return typed


def is_labels(row: Row) -> bool:
    return all(kind(cell) != "number" for cell in row)


def heads(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` names the columns of the rows below, rather than being one of them."""
    kinds = [kind(cell) for cell in row]
    if not {"number", "year", "date"} & set(kinds):
        others = [other for other in below if other != row]
        recurring = sum(any(_at(o, i) == cell for o in others) for i, cell in enumerate(row) if cell)
        return recurring * 2 < filled(row) or any(_at(row, i) for i in _kinds_below(below))
    typed = _kinds_below(below)
    over = [(kinds[i], under) for i, under in typed.items() if i < len(row)]
    words = sum(own == "text" for own, _ in over)
    if words and (words * 4 >= kinds.count("number") or _ascending(row)):
        return True
    if any(own == "date" and "date" not in under for own, under in over):
        return True
    if "number" not in kinds and "date" not in kinds:
        years = [under for own, under in over if own == "year"]
        return all("year" not in u for u in years) or (_ascending(row) and any("number" in u for u in years))
    numbers = [cell for cell in row if kind(cell) == "number"]
    counting = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    return counting and (not row[0] or len(numbers) >= 5)


def _ascending(row: Row) -> bool:
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 10]
    return len(numbers) > 1 and len({b - a for a, b in pairwise(numbers)} - {0}) == 1


def _start(rows: Sequence[Row]) -> int:
    """The index of the first row that is not a title, a comment or a `label, value` line."""
    present = [i for i, row in enumerate(rows) if row]
    start = present[0]
    for i in present[1:_MAX_TITLE_ROWS]:
        row, above = rows[i], [r for r in rows[start:i] if r]
        comments = all(r[0].startswith("#") for r in above) and not row[0].startswith("#")
        titles = all(filled(r) == 1 for r in above)
        apart = not rows[i - 1]
        if COMMENT.match(row[0]) and not apart and filled(rows[i - 1]) > 1 and rows[i - 1][0][:1] != "#":
            continue
        if filled(row) < 2:
            if apart and titles and len(above) <= 3 and max(map(len, rows)) == 1 and _kinds_below(rows[i:]):
                start = i if kind(row[0]) == "text" and not _kinds_below(above[1:]) else start
            continue
        wider = all(len(row) > len(r) for r in above) or all(filled(row) > 2 * filled(r) for r in above)
        labelled = all(filled(r) == 1 or (filled(r) == 2 and r[0].endswith(":")) for r in above)
        if not (comments or titles or wider or (labelled and not row[0].endswith(":"))):
            if (
                apart
                and len(above) <= 2
                and not heads(above[0], rows[i:])
                and _heads_values(row, rows[i + 1 :])
            ):
                start = i
            continue
        below = rows[i + 1 :]
        hashed = comments and _is_hashed_header(rows[i - 1], row)
        if hashed and heads(row, below) and not _heads_values(row, below):
            start = i - 1
        elif titles and (apart or len(above) > 1 or len(row) > 2):
            start = i
        elif not (_is_table(above) and (apart or len(above) > 8) and not comments) and heads(row, below):
            sure = apart or comments or labelled or _heads_values(row, below)
            if sure or (len(above) == 1 and len(row) > 2 * len(above[0])):
                start = i
    return start


def _is_hashed_header(row: Row, below: Row) -> bool:
    """`#code` or `#` opens a header, where `# a remark` does not."""
    return filled(row) == len(row) >= len(below) and bool(re.fullmatch(r"#\w*", row[0]))


def _heads_values(row: Row, below: Sequence[Row]) -> bool:
    return heads(row, below) and any(kind(_at(row, i)) != "blank" for i in _kinds_below(below))


def _is_table(rows: Sequence[Row]) -> bool:
    """A small table above a wider one is no title."""
    if len(rows) < 3 or filled(rows[0]) < 2 or any(row[0].endswith(":") for row in rows):
        return False
    columns = [[kind(_at(row, i)) for row in rows] for i in range(len(rows[0]))]
    return is_labels(rows[0]) and any(c[0] == "text" and "text" not in c[1:] for c in columns)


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
    body = [other for other in below if other][:_ROWS_COMPARED]
    if not row or not body:
        return False
    if row in above:
        return True
    if not is_labels(row):
        return False
    if row[0] and row[0] == above[-1][0] and all(other[0] != row[0] for other in body[-1:]):
        return all(kind(cell) != "date" for cell in row)
    width = max(len(row), len(above[0]))
    gaps = len({tuple(_at(r, i) for r in above) for i in range(1, width) if _at(above[-1], i)}) < width - 1
    typed = _kinds_below(body)
    over = [(i, kind(_at(row, i))) for i in typed if kind(_at(row, i)) != "blank"]
    if any(own != "text" and (own in typed[i] or not gaps) for i, own in over):
        return False
    words = [row[i] for i, _ in over if all(_at(other, i) != row[i] for other in body[2:])]
    stub_blank = not row[0] and all(other[0] for other in body)
    if gaps and _has_gaps(above[-1], width):
        fills = any(cell and not _at(above[-1], i) for i, cell in enumerate(row))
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
        return [_at(first, i) for i in range(width)], [note]
    parts: list[list[str]] = [[] for _ in range(width)]
    for depth, row in enumerate(distinct):
        group = ""
        for i in range(width):
            starts_anew = any(_at(upper, i) for upper in distinct[:depth])
            spans = any(_at(lower, i) for lower in distinct[depth + 1 :]) and not starts_anew
            group = _at(row, i) or (group if spans else "")
            if group not in ("", "-", *parts[i]):
                parts[i].append(group)
    return [" ".join(part) for part in parts], [note] if len(rows) > 1 else []


def _span(rows: Sequence[Row], head: Sequence[Row]) -> range:
    """The header's rows, or an empty range at the first row of data."""
    start = end = _start(rows)
    if heads(rows[start], rows[start + 1 :]) or (
        _has_gaps(rows[start], len(head[start]))
        and _continues([rows[start]], rows[start + 1] if rows[start + 1 :] else [], rows[start + 2 :])
    ):
        end += 1
        while start and end - start < _MAX_HEADER_ROWS and _groups(rows[start - 1], rows[end - 1]):
            start -= 1
        while end < min(len(rows), start + _MAX_HEADER_ROWS) and _continues(
            rows[start:end], rows[end], rows[end + 1 :]
        ):
            end += 1
    return range(start, end)


def find_header(head: Sequence[Row]) -> Header:
    """`head` is the first rows of a file or sheet, of which one at least is not blank."""
    rows = [trimmed(row) for row in head]
    known = known_header(rows)
    span = known or _span(rows, head)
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
    numbers = [name for name in names if kind(name) == "number"]
    if end == start:
        notes.append(Note("no header row found, so the columns are numbered", matters=True))
    elif fields > named and any(len(rows[i]) > named for i in solid):
        row_names = fields == named + 1 and len({rows[i][0] for i in solid}) == len(solid)
        if row_names and all(len(rows[i]) == fields for i in solid):
            names = ["", *names[:-1]]
        notes.append(
            Note(f"the header has {named} fields and the rows {fields}: check the names", matters=True)
        )
    elif numbers and not (len(numbers) > 2 and _ascending(numbers)):
        text = f"the row taken as the header holds numbers ({listed(numbers, 3)}): check that it is not data"
        notes.append(Note(text, matters=True))
    ragged = sum(len(head[i]) < width for i in solid) > max(2, len(solid) / 4)
    counts = sorted(filled(rows[i]) for i in solid)
    typed = frozenset(_kinds_below([rows[i] for i in body if len(head[i]) == fields]))
    return Header(names, block, end, fields, typed, counts[len(counts) // 2], ragged, notes + joined)
