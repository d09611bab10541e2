"""A table's header: of one row, several or none."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from quill.contract.read_options import HasHeader
from quill.tables.layout.exports import known_header
from quill.tables.layout.first_row import has_usual_names, header_doubt, is_proven, is_record
from quill.tables.layout.looks import Spans
from quill.tables.layout.metadata import metadata_rows
from quill.tables.layout.preamble import further_header_rows, moved_header
from quill.tables.layout.rows import (
    ROWS_COMPARED,
    at,
    filled,
    heads,
    is_labels,
    kind,
    kinds_below,
    trimmed,
)
from quill.tables.layout.titles import table_start
from quill.tables.name_meaning import is_plain
from quill.tables.quoting import counted, listed
from quill.tables.raw import Note, Row

Said = HasHeader | range | None
"""Whether there is a header, or which rows of the file it is, counted from 1."""

_MAX_HEADER_ROWS = 6


@dataclass(frozen=True)
class Header:
    names: list[str]
    rows: list[Row]
    """As in the file, less spaces and trailing blanks, so that a repeat of them is known."""
    start: int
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
    context: list[str]
    """The titles above it and the descriptions under it."""
    in_doubt: bool
    keyed: bool
    """Its rows all start with a value."""


def _has_gaps(row: Row, width: int) -> bool:
    return len(set(row[1:]) - {""}) < width - 1


def _groups(upper: Row, lower: Row, stub: int) -> bool:
    """Whether a row just above the header gives names to groups of its columns. `stub` is the first."""
    if not upper or len(upper) > len(lower) or upper[0].endswith(":") or upper[0].startswith("#"):
        return False
    repeats = len(set(lower) - {""}) < filled(lower)
    needed = repeats or not at(lower, stub)
    if 1 < filled(upper) < len(lower) / 4 and len(set(upper) - {""}) == 1:
        return needed  # A title may be repeated for each printed page.
    if filled(upper) == 1:
        return (
            needed
            and stub < len(upper) - 1 < len(lower) - 1
            and lower[len(upper) - 1] != ""
            and len(upper[-1]) < 60
        )
    return repeats or at(upper, stub) in ("", at(lower, stub)) or not at(lower, stub)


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
    if typed and not over and filled(row) > 1 and not any(upper[0] for upper in above):
        return all(other[0] for other in body)  # It names the columns of labels, as pandas writes an index.
    stub_blank = not row[0] and sum(not other[0] for other in body) * 2 < len(body) and bool(body[0][0])
    if gaps and _has_gaps(above[-1], width):
        fills = any(cell and not at(above[-1], i) for i, cell in enumerate(row))
        named = not typed and sum(map(is_plain, row)) * 2 > len(row)
        return filled(row) > 1 and (bool(words) or ((stub_blank or named) and fills))
    units = any(word[0] in "([" for word in words) or stub_blank
    return bool(words) and len(over) == len(words) and (units or len(set(words)) > 1)


def _joined(rows: Sequence[Row], width: int, spans: Sequence[list[tuple[int, int]]]) -> list[str]:
    """A name holds as far as its cell is merged or, in a row with no merges, until the next one."""
    parts: list[list[str]] = [[] for _ in range(width)]
    for depth, row in enumerate(rows):
        group = ""
        merged = {i: at(row, first) for first, last in spans[depth] for i in range(first, last + 1)}
        for i in range(width):
            starts_anew = any(at(upper, i) for upper in rows[:depth])
            under = any(at(lower, i) for lower in rows[depth + 1 :])
            group = at(row, i) or (
                "" if not under else merged.get(i, "") if merged else "" if starts_anew else group
            )
            if group not in ("", "-", *parts[i]):
                parts[i].append(group)
    return [" ".join(part) for part in parts]


def _span(rows: Sequence[Row], head: Sequence[Row], said: Said, bold: Collection[int]) -> range:
    """The header's rows, or an empty range at the first row of data."""
    start = table_start(rows)
    row, below = rows[start], rows[start + 1 :]
    if said == "no" and not is_proven(row, below):
        return range(start, start)
    may_be_data = not said and start not in bold
    if (
        may_be_data
        and is_record(row, [other for other in below if other])
        and not has_usual_names(row, below)
    ):
        span = range(start, start)
    elif (
        said
        or has_usual_names(row, below)
        or heads(row, below)
        or (_has_gaps(row, len(head[start])) and _continues([row], [*below, []][0], below[1:]))
    ):
        span = _grown(rows, start)
    else:
        span = range(start, start)
    if (moved := moved_header(rows, span)) is None:
        return span
    return _grown(rows, moved.start) if moved else moved


def _grown(rows: Sequence[Row], start: int) -> range:
    """A row of names, with the rows above that group them and those below that continue them."""
    end = start + 1
    stub = min(next(i for i, cell in enumerate(row) if cell) for row in rows[start : start + 9] if row)
    lower = rows[start] + [""] * (max(map(len, rows[start : start + 2])) - len(rows[start]))
    while above := [n for n in range(max(start - 3, 0), start) if rows[n]]:
        upper = rows[above[-1]]
        titles = filled(upper) == 1 == filled(rows[start])
        apart = titles or (above[-1] < start - 1 and at(upper, stub))
        if apart or sum(map(bool, rows[start:end])) >= _MAX_HEADER_ROWS or not _groups(upper, lower, stub):
            break
        start = above[-1]
    while end < min(len(rows) - 1, start + _MAX_HEADER_ROWS) and not _is_complete(
        rows[start:end], rows[end:]
    ):
        below = end if rows[end] or at(rows[end + 1], stub) else end + 1
        header = [row[stub:] for row in rows[start:end] if row]
        if not _continues(header, rows[below][stub:], [row[stub:] for row in rows[below + 1 : below + 50]]):
            break
        end = below + 1
    return range(start, end)


def _is_complete(header: Sequence[Row], below: Sequence[Row]) -> bool:
    """Whether each column has a name of its own, and what follows only describes them."""
    if not metadata_rows(below):
        return False
    names = [name for name in _joined(header, len(header[-1]), [[]] * len(header))[1:] if name]
    return len(set(names)) == len(names) >= len(below[0]) - 1


def _are_descriptions(header: Sequence[Row]) -> bool:
    """Whether the header's first row names every column, and the others explain them at length."""
    wordy = any(len(cell) > 40 for row in header[1:] for cell in row)
    return wordy and len(set(header[0]) - {""}) == max(map(len, header))


def _descriptions(names: Row, rows: Sequence[Row]) -> list[str]:
    """What a row says of every column alike, or else of each."""
    alike = [row for row in rows if len(row) > 2 and len(set(row[1:])) == 1]
    first = next((row for row in rows if row not in alike and len(row) > 1), [])
    pairs = [(name, text) for name, text in zip(names, first, strict=False) if text]
    pairs = [(name, text) for name, text in pairs if len(text) > 25] or pairs
    return [": ".join(pair) for pair in [*((row[0], row[1]) for row in alike), *pairs]]


def find_header(
    head: Sequence[Row], said: Said, spans: Spans | None = None, bold: Collection[int] = ()
) -> Header:
    """`head` is the first rows of a file or sheet, of which one at least is not blank.

    `bold` has those of them that are bold over a row that is not.
    """
    rows = [trimmed(row) for row in head]
    known = None if isinstance(said, range) else known_header(rows)
    span = (
        range(min(len(said), len(rows)))
        if isinstance(said, range)
        else known or _span(rows, head, said, bold)
    )
    start, end = span.start, span.stop
    last = end
    if start < end < len(rows) and re.fullmatch(r"[-=+: ]*[-=]{3}[-=+: ]*", "".join(rows[end])):
        rows[end] = []
        end += 1

    described = rows[start + 1 : end] if known or _are_descriptions(rows[start:last]) else []
    if described:
        last = start + 1
    elif start < end:
        described = rows[
            end : end + (metadata_rows(rows[end:]) or further_header_rows(rows, range(start, end)))
        ]
        end += len(described)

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
    distinct = [i for i in range(start, last) if rows[i] and rows[i] not in rows[start:i]]
    names = _joined([rows[i] for i in distinct], width, [(spans or {}).get(i, []) for i in distinct])
    doubts = []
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
        set_off = last - 1 in bold or end - start > 1
        notes += (
            doubts := header_doubt(names, [rows[i] for i in body if rows[i] not in block], set_off=set_off)
        )
    if len(block) > 1:
        notes.append(Note(f"column names joined from {len(block)} header rows"))
    descriptions = _descriptions(names, [row for row in described if row])
    if descriptions:
        notes.append(Note(f"descriptions under the header set aside: {listed(descriptions, 12, 90)}"))
    ragged = sum(len(head[i]) < width for i in solid) > max(2, len(solid) / 4)
    counts = sorted(filled(rows[i]) for i in solid)
    typed = frozenset(kinds_below([rows[i] for i in body if len(head[i]) == fields]))
    context = [
        " ".join(filter(None, row)) for row in rows[:start] if row and (filled(row) < 3 or is_labels(row))
    ]
    keyed = all(rows[i][0] for i in solid)
    usual, doubt = counts[len(counts) // 2], bool(doubts) or len(distinct) > 1
    return Header(
        names, block, start, end, fields, typed, usual, ragged, notes, context + descriptions, doubt, keyed
    )
