"""Shorten a long table to the lines that could be totals, and the sums of the rows between them.

This only saves time: `runs` decides, as it does for a short table.
"""

import math
from collections.abc import Collection, Iterator

import numpy as np

from quill.tables.aggregates.evidence import MAX_COLUMN_BITS, MAX_LENGTH_BITS, Line
from quill.tables.aggregates.lines import LineReader
from quill.tables.aggregates.runs import ALONE, LEAST, PATTERN_COVERS, failed_signs, find_sums
from quill.tables.aggregates.stretches import OUTLIER, Array, Stretch
from quill.tables.typed import row_set

_CHUNK_CELLS = 1_000_000
_MARGIN = 10_000
"""A run this long is found across the edge of a chunk. A longer one's total outweighs its neighbours."""
_PROBES = 4


def screenings(reader: LineReader, headings: Collection[int]) -> Iterator[list[Line]]:
    """The table's lines, or none if no row could be a total.

    Rows that could be chance are left out unless they may make a pattern. Should a marked total need them to add
    up, the next item has them too.
    """
    table = reader.table
    test = reader.marked(failed_signs(reader.head, find_sums(reader.head, reader.units)))
    marked = {n for (n,) in table.fetch("n", f"WHERE {test}")}
    marked |= {row % table.rows for row, style in table.styles.items() if style.bold or style.sums}
    marked |= {row - 1 for row, style in table.styles.items() if row > 0 and style.indent}
    known = np.array(sorted({*marked, *headings}), dtype=int)
    if not (reader.has_names and _may_have_pattern(reader, known)):
        needed = marked or (reader.has_names and _may_stand_alone(reader))
        yield _lines(reader, known, ALONE) if needed else []
    if reader.has_names:
        yield _lines(reader, known, LEAST)


def _may_have_pattern(reader: LineReader, known: Array) -> bool:
    """A pattern covers most of the table, so it shows in one of a few stretches that are spread over it."""
    rows = reader.table.rows
    size = min(2 * _MARGIN, rows)
    count = min(_PROBES, math.ceil(rows / size))
    starts = ((rows - size) * (2 * i + 1) // (2 * count) for i in range(count))
    # The runs at a stretch's ends are cut short.
    least = PATTERN_COVERS - 0.1
    return any(Stretch(reader, range(start, start + size), known).covered() >= least for start in starts)


def _may_stand_alone(reader: LineReader) -> bool:
    """Whether the largest figures have the digits to prove a total, or are large enough to sum a long run."""
    table = reader.table
    columns = (f"c{i}" if table.types[i] == "number" else table.value(i) for i in table.roles.measures)
    [found] = table.fetch(", ".join(f"min({column}), max({column})" for column in columns))
    bits = float(MAX_LENGTH_BITS)
    for i, unit in enumerate(reader.units):
        largest = max(abs(float(end or 0)) for end in found[2 * i : 2 * i + 2])
        sizes = sorted(abs(line.values[i]) for line in reader.head)[:-1]
        if not largest <= OUTLIER * sum(sizes) / len(sizes):
            return True
        bits += min(math.log2(max(largest / unit, 1)), MAX_COLUMN_BITS)
    return bits >= ALONE


def _lines(reader: LineReader, known: Array, least: float) -> list[Line]:
    table = reader.table
    lines = {line.row: line for line in _sums(reader, known, least)}
    if lines:
        listing = table.path.with_suffix(".rows")
        wanted = row_set(table.db, (n for n, line in lines.items() if line.count == 1), listing)
        rows = table.fetch(reader.values, f"WHERE n IN {wanted}")
        lines |= {line.row: line for line in reader.lines(rows)}
        listing.unlink()
    return [lines[row] for row in sorted(lines)]


def _sums(reader: LineReader, known: Array, least: float) -> Iterator[Line]:
    """A chunk with no possible total is summed only once another proves to have one."""
    table = reader.table
    # A table's first and last rows are lines of their own, as its total is most often there.
    edges = np.array([row for own in table.members for row in (*own[:4], *own[-3:])])
    size = max(_CHUNK_CELLS // len(reader.units), 10 * _MARGIN)
    found, passed = len(known) > 0, []
    for start in range(0, table.rows, size):
        own = range(start, min(start + size, table.rows))
        rows = range(max(start - _MARGIN, 0), min(own.stop + _MARGIN, table.rows))
        stretch = Stretch(reader, rows, known)
        cuts = stretch.cuts(least, _MARGIN // 4)
        if found := found or len(cuts) > 0:
            yield from stretch.lines(own, np.append(cuts, edges - rows.start))
        else:
            passed.append(own)
    for own in passed if found else ():
        yield from Stretch(reader, own, known).lines(own, edges - own.start)
