"""Shorten a long table to the lines that could be totals, and the sums of the rows between them.

This only saves time: `runs` decides, as it does for a short table.
"""

import math
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from quill.tables.aggregates.evidence import MAX_COLUMN_BITS, Line
from quill.tables.aggregates.lines import LineReader
from quill.tables.aggregates.runs import ALONE, failed_signs, find_sums, may_hide_totals
from quill.tables.typed import row_set

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CHUNK_CELLS = 1_000_000
_MARGIN = 10_000
"""A run this long is found across the edge of a chunk. A longer one's total is among the chunk's largest."""
_LARGEST = 200
_OUTLIER = 100
_SEARCHED_COLUMNS = 3
_DEPTH = 4


def screened_lines(reader: LineReader, headings: Collection[int]) -> list[Line]:
    """Nothing if no row could be a total."""
    table = reader.table
    matches = find_sums(reader.head, reader.units)
    marked = reader.marked(failed_signs(reader.head, matches))
    rows = {n for (n,) in table.fetch("n", f"WHERE {marked}")}
    rows |= {row % table.rows for row, style in table.styles.items() if style.bold or style.sums}
    rows |= {row - 1 for row, style in table.styles.items() if row > 0 and style.indent}
    columns = _searched(reader)
    patterned = any(not match.line.support for match in matches)
    telling = sum(columns.values()) >= ALONE
    unmarked = may_hide_totals(reader.head) and (patterned or telling)
    if not (rows or unmarked or (may_hide_totals(reader.head) and _has_outlier(reader))):
        return []
    rows.update(headings)
    lines = {line.row: line for line in _sums(reader, rows, list(columns), unmarked=unmarked)}
    wanted = row_set(
        table.db, (n for n, line in lines.items() if line.count == 1), table.path.with_suffix(".rows")
    )
    lines |= {line.row: line for line in reader.lines(table.fetch(reader.values, f"WHERE n IN {wanted}"))}
    table.path.with_suffix(".rows").unlink()
    return list(lines.values())


def _typical(reader: LineReader) -> list[float]:
    columns = zip(*(line.values for line in reader.head), strict=True)
    return [sum(map(abs, column)) / len(column) for column in columns]


def _searched(reader: LineReader) -> dict[int, float]:
    """The measures in which a match would say most, with its bits."""
    pairs = enumerate(zip(_typical(reader), reader.units, strict=True))
    bits = {i: min(math.log2(3 * size / unit), MAX_COLUMN_BITS) for i, (size, unit) in pairs if size}
    return {i: bits[i] for i in sorted(bits, key=lambda i: -bits[i])[:_SEARCHED_COLUMNS]}


def _has_outlier(reader: LineReader) -> bool:
    """The total of a run longer than the table's head is far larger than the rows there."""
    table = reader.table
    columns = (f"c{i}" if table.types[i] == "number" else table.value(i) for i in table.roles.measures)
    [found] = table.fetch(", ".join(f"min({column}), max({column})" for column in columns))
    largest = [max(abs(low or 0), abs(high or 0)) for low, high in zip(found[::2], found[1::2], strict=True)]
    first = reader.head[0].values
    return any(
        max(float(top), abs(own)) > _OUTLIER * (size - abs(own) / len(reader.head)) > 0
        for top, size, own in zip(largest, _typical(reader), first, strict=True)
    )


def _sums(reader: LineReader, marked: set[int], columns: list[int], *, unmarked: bool) -> Iterator[Line]:
    import numpy as np

    table = reader.table
    known = np.array(sorted(marked), dtype=int)
    # A table's first and last rows are lines of their own, as its total is most often there.
    edges = np.array([row for own in table.members for row in (*own[:4], *own[-3:])])
    values = ", ".join(f"coalesce({table.value(i)}::DOUBLE, 'NaN') AS c{i}" for i in table.roles.measures)
    size = max(_CHUNK_CELLS // len(reader.units), 10 * _MARGIN)
    for start in range(0, table.rows, size):
        first, end = max(start - _MARGIN, 0), min(start + size, table.rows)
        query = f"SELECT {values} FROM {table.source} WHERE n >= {first} AND n < {end + _MARGIN}"
        cells = np.array(list(table.db.execute(query).fetchnumpy().values()))
        gaps = np.isnan(cells)
        cells[gaps] = 0
        alone = np.zeros(cells.shape[1], dtype=bool)
        alone[known[(known >= first) & (known < first + len(alone))] - first] = True
        cuts = _cuts(cells[columns], [reader.units[i] for i in columns], alone, unmarked=unmarked)
        cuts[start - first] = cuts[edges[(edges >= start) & (edges < end)] - first] = True
        starts = np.flatnonzero(cuts[start - first : end - first])
        own = slice(start - first, end - first)
        yield from (
            Line(row, sums, count, gaps=gap)
            for row, sums, count, gap in zip(
                (starts + start).tolist(),
                np.add.reduceat(cells[:, own], starts, axis=1).T.tolist(),
                np.diff(starts, append=end - start).tolist(),
                np.logical_or.reduceat(gaps[:, own].any(axis=0), starts).tolist(),
                strict=True,
            )
        )


def _cuts(
    cells: "NDArray[Any]", units: list[float], marked: "NDArray[Any]", *, unmarked: bool
) -> "NDArray[Any]":
    """Whether a line starts at each row: around each possible total and its neighbours, and where its run ends."""
    import numpy as np

    size = len(marked)
    cuts = np.zeros(size + 4, dtype=bool)
    tried = marked.copy()
    for column in np.abs(cells):
        large = np.flatnonzero(column > _OUTLIER * np.median(column[:: max(size // 1000, 1)]))
        large = large[np.argsort(column[large])[-_LARGEST:]]
        tried[large] = True
        cuts[large[large > 0] - 1] = cuts[large + 2] = True
    rows = np.flatnonzero(tried)
    cuts[rows] = cuts[rows + 1] = True
    rows = np.arange(size) if unmarked else rows
    for _ in range(_DEPTH if len(cells) else 0):
        below, starts = _runs_above(cells, units, rows)
        above, ends = _runs_above(cells[:, ::-1], units, size - 1 - rows[::-1])
        totals = np.concatenate([below, size - 1 - above])
        cuts[starts] = cuts[size - ends] = cuts[totals] = cuts[totals + 1] = True
        hidden = totals[~marked[totals]]
        cuts[hidden[hidden > 0] - 1] = cuts[hidden + 2] = True
        if len(hidden) * 1000 < size and not (unmarked and marked.any()):
            break
        cells[:, totals] = 0
    return cuts[:size]


def _runs_above(
    cells: "NDArray[Any]", units: list[float], rows: "NDArray[Any]"
) -> tuple["NDArray[Any]", "NDArray[Any]"]:
    """Those of `rows` that equal the sum of a run just above them in two columns, and where each run starts."""
    import numpy as np

    sums = np.zeros((len(cells), cells.shape[1] + 1))
    np.cumsum(cells, axis=1, out=sums[:, 1:])
    steps = np.array(units)[:, None]
    found, starts = [], []
    for column, running in list(zip(cells, sums, strict=True))[: max(len(cells) - 1, 1)]:
        tried = rows[column[rows] != 0]
        target = running[tried] - column[tried]
        if signed := column.min() < 0:
            order = np.argsort(running, kind="stable")
        ordered = running[order] if signed else running
        at = np.clip(np.searchsorted(ordered, target), 1, len(running) - 1)
        at -= target - ordered[at - 1] < ordered[at] - target
        start = order[at] if signed else at
        tried, start = tried[tried - start > 1], start[tried - start > 1]
        error = np.abs(sums[:, tried] - sums[:, start] - cells[:, tried])
        allowed = np.minimum(steps * 1.5 * np.sqrt(tried - start), np.abs(cells[:, tried]) / 30)
        close = (error < np.maximum(allowed, np.abs(cells[:, tried]) * 1e-9)).sum(axis=0) >= min(
            len(cells), 2
        )
        found.append(tried[close])
        starts.append(start[close])
    return np.concatenate(found), np.concatenate(starts)
