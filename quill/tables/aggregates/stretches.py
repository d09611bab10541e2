"""Search a stretch of a long table, a column at a time, for the rows that `runs` might take for totals."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quill.tables.aggregates.evidence import (
    ADJUSTED,
    MAX_COLUMN_BITS,
    MAX_ERROR,
    MAX_LENGTH_BITS,
    Line,
    weigh,
)
from quill.tables.aggregates.lines import LineReader
from quill.tables.aggregates.runs import ALONE, LEAST, OFF_BREAK, ROUNDS, is_enough_unmarked
from quill.tables.aggregates.stack import SEARCHED_COLUMNS

Array = NDArray[Any]

OUTLIER = 100
"""The total of a long run is at least this many times as large as a usual row."""
_SHORT_RUN = 100


class Stretch:
    """`known` has the table's marked rows and headings. Its methods count rows from the first of `rows`."""

    def __init__(self, reader: LineReader, rows: range, known: Array) -> None:
        self._reader, self._rows = reader, rows
        self._units = np.array(reader.units)[:, None]
        self._marked = np.zeros(len(rows), dtype=bool)
        self._marked[known[(known >= rows.start) & (known < rows.stop)] - rows.start] = True

    def _fetch(self, values: list[str]) -> Array:
        table, named = self._reader.table, ", ".join(f"{sql} AS v{i}" for i, sql in enumerate(values))
        query = f"SELECT {named} FROM {table.source} WHERE n >= {self._rows.start} AND n < {self._rows.stop}"
        return np.array(list(table.db.execute(query).fetchnumpy().values()))

    @cached_property
    def _figures(self) -> tuple[Array, Array]:
        """A row for each measure, with 0 for a missing value, and where those are."""
        table = self._reader.table
        cells = self._fetch([f"coalesce({table.value(i)}::DOUBLE, 'NaN')" for i in table.roles.measures])
        gaps = np.isnan(cells)
        cells[gaps] = 0
        return cells, gaps

    @cached_property
    def _eligible(self) -> Array:
        """Whether each row could be an unmarked total: it is one of three with the same date, or near a mark."""
        times = self._reader.table.roles.times
        if not (times and self._reader.has_names):
            return np.full(len(self._rows), self._reader.has_names)
        [dates] = self._fetch([f"hash({', '.join(f'c{i}' for i in times)})"])
        same, eligible = dates[1:] == dates[:-1], np.zeros(len(dates), dtype=bool)
        alike, marks = same[1:] & same[:-1], np.flatnonzero(self._marked)
        for shift in range(3):
            eligible[shift : len(alike) + shift] |= alike
        eligible[np.clip(marks[:, None] + np.arange(-2, 3), 0, len(dates) - 1)] = True
        return eligible

    def covered(self) -> float:
        """The share of the rows that unmarked totals and their runs would span, if they made a pattern."""
        if not self._eligible.any():
            return 0
        edges = np.zeros((2, len(self._rows) + 1), dtype=int)
        for total, end in self._runs(self._marked, LEAST):
            if not self._marked[total]:
                way = int(end > total)
                edges[way, min(total, end)] += 1
                edges[way, max(total + 1, end)] -= 1
        return float((edges.cumsum(axis=1) > 0).mean(axis=1).max())

    def cuts(self, least: float, long_run: int) -> Array:
        """Where lines must start: around each possible total and its neighbours, and where its run ends."""
        if not (self._marked.any() or self._eligible.any()):
            return np.zeros(0, dtype=int)
        tried = self._marked.copy()
        tried[self._large(long_run)] = True
        runs = np.array(list(self._runs(tried, least)), dtype=int).reshape(-1, 2)
        totals = np.concatenate([np.flatnonzero(tried), runs[:, 0]])
        around = totals[~self._marked[totals], None] + np.arange(-2, 4)
        return np.concatenate([totals, totals + 1, around.ravel(), runs[:, 1]])

    def lines(self, own: range, cuts: Array) -> Iterator[Line]:
        """The sums between the cuts, for the table's rows `own`."""
        first, end = own.start - self._rows.start, own.stop - self._rows.start
        starts = np.unique(np.append(cuts[(cuts >= first) & (cuts < end)], first))
        cells, gaps = (part[:, :end] for part in self._figures)
        for row, sums, count, gap in zip(
            (starts + self._rows.start).tolist(),
            np.add.reduceat(cells, starts, axis=1).T.tolist(),
            np.diff(starts, append=end).tolist(),
            np.logical_or.reduceat(gaps.any(axis=0), starts).tolist(),
            strict=True,
        ):
            yield Line(row, sums, count, gaps=gap)

    def _large(self, long_run: int) -> Array:
        """The rows that outweigh `long_run` neighbours, or half the stretch, so that their runs may leave it."""
        size = len(self._rows)
        reach, found = min(long_run, (size - 1) // 2), [np.zeros(0, dtype=int)]
        for column in self._figures[0]:
            sizes = np.abs(column)
            rows = np.flatnonzero(sizes > OUTLIER * sizes.mean())
            if len(rows := rows[self._eligible[rows]]):
                running = np.append(0, column.cumsum())
                for first in (rows - reach, rows + 1):
                    start = np.clip(first, 0, size - reach)
                    beside = np.abs(running[start + reach] - running[start])
                    found.append(rows[(start == first) & (sizes[rows] * (1 + MAX_ERROR) >= beside)])
        return np.concatenate(found)

    def _runs(self, tried: Array, least: float) -> Iterator[tuple[int, int]]:
        """Each possible total, and the far edge of its run. A total of totals shows once those are taken out."""
        cells, size = self._figures[0], len(self._rows)
        tried, eligible, breaks = tried.copy(), self._eligible.copy(), self._marked.copy()
        open_above, open_below = self._rows.start > 0, self._rows.stop < self._reader.table.rows
        for _ in range(ROUNDS):
            found = list(self._runs_above(cells, tried, eligible, breaks, least, cut_off=open_above))
            flipped = cells[:, ::-1], tried[::-1], eligible[::-1], breaks[::-1]
            below = self._runs_above(*flipped, least, cut_off=open_below)
            found += ((size - 1 - total, size - start) for total, start in below)
            yield from found
            if not (totals := [total for total, _ in found]) or not eligible.any():
                return
            cells = cells.copy()
            cells[:, totals], tried[totals], eligible[totals], breaks[totals] = 0, False, False, True

    def _runs_above(
        self, cells: Array, tried: Array, eligible: Array, breaks: Array, least: float, *, cut_off: bool
    ) -> Iterator[tuple[int, int]]:
        """The totals that follow their runs. Those `tried` need only match, and those `eligible` `least` bits."""
        searched = _rows_to_search(cells, tried, eligible, alone=least >= ALONE)
        if not any(map(len, searched)):
            return
        sums = np.zeros((len(cells), cells.shape[1] + 1))
        np.cumsum(cells, axis=1, out=sums[:, 1:])
        matches = [_matches(cells[i], sums[i], self._units[i, 0], rows) for i, rows in enumerate(searched)]
        rows, starts, mixed = (np.concatenate(part) for part in zip(*matches, strict=True))
        totals, added = cells[:, rows], sums[:, rows] - sums[:, starts]
        most = _most_bits(totals, added, rows - starts, self._units)
        kept = np.flatnonzero(tried[rows] | (most >= least))
        kept = kept[np.lexsort((starts[kept], rows[kept]))]
        after = {0, *np.flatnonzero(breaks).tolist(), *(np.flatnonzero(breaks) + 1).tolist()}
        # The break before a run may lie outside the stretch.
        after.update(range(_SHORT_RUN * cut_off))
        last = None
        for at, row, start in zip(kept.tolist(), rows[kept].tolist(), starts[kept].tolist(), strict=True):
            at_break, parts = start in after, row - start
            if (row, start) == last:
                continue
            if not tried[row]:
                if not at_break and most[at] < min(least + OFF_BREAK, ALONE):
                    continue
                total, nearest = totals[:, at].tolist(), cells[:, row - 1].tolist()
                fit = weigh(total, added[:, at].tolist(), parts, self._reader.units, nearest)
                if not is_enough_unmarked(fit, parts, least, at_break=at_break, mixed=mixed[at]):
                    continue
            after.add(row + 1)
            yield (last := (row, start))


def _rows_to_search(cells: Array, tried: Array, eligible: Array, *, alone: bool) -> list[Array]:
    """For each searched column. With no negative values, a total is no less than its nearest parts together.

    A total that stands `alone` has three parts and matches in two columns, so one column need not be searched.
    """
    columns, parts = cells[:SEARCHED_COLUMNS], 2 + alone
    signed = columns.min(axis=1) < 0
    fits = np.zeros(columns.shape, dtype=bool)
    for column, fit, is_signed in zip(columns, fits, signed, strict=True):
        near = column[parts - 1 : -1] + column[parts - 2 : -2]
        if alone:
            near += column[:-3]
        near /= 1 + MAX_ERROR
        fit[parts:] = True if is_signed else column[parts:] >= near
    fits &= eligible
    if alone and len(cells) <= SEARCHED_COLUMNS:
        fits &= fits.sum(axis=0, dtype=np.int8) > 1
        fits[signed.argmax()] = False
    return [np.flatnonzero(fit | tried) for fit in fits]


def _allowed(sizes: Array, parts: Array, units: Array | float) -> Array:
    """No less than `evidence.tolerance`."""
    rounding = np.maximum(1.5 * units * np.sqrt(parts), sizes * ADJUSTED)
    return np.asarray(np.minimum(rounding, sizes * MAX_ERROR) * 1.001)


def _matches(column: Array, running: Array, unit: float, rows: Array) -> tuple[Array, Array, Array]:
    """Those of `rows` that equal a run just above them, where each run starts, and if it has negative values."""
    rows = rows[column[rows] != 0]
    target = running[rows] - column[rows]
    if signed := len(rows) > 0 and column.min() < 0:
        starts = _latest(running / unit, target / unit, rows - 1)
    else:
        starts = np.clip(np.searchsorted(running, target), 1, len(column))
        starts -= target - running[starts - 1] < running[starts] - target
    allowed = _allowed(np.abs(column[rows]), np.maximum(rows - starts, 0), unit)
    close = (rows - starts > 1) & (np.abs(running[starts] - target) <= allowed)
    rows, starts = rows[close], starts[close]
    negative = np.flatnonzero(column < 0) if signed else rows[:0]
    return rows, starts, np.searchsorted(negative, rows) > np.searchsorted(negative, starts)


def _latest(values: Array, wanted: Array, before: Array) -> Array:
    """The last place before each of `before` where `values` rounds to what is wanted, or any place if none does."""
    shift = len(values).bit_length()

    def keys(numbers: Array, places: Array) -> Array:
        return np.asarray((np.fmod(np.rint(numbers), 2.0 ** (62 - shift)).astype(np.int64) << shift) + places)

    known = np.sort(keys(values, np.arange(len(values))))
    return np.asarray(known[np.searchsorted(known, keys(wanted, before)) - 1] & ((1 << shift) - 1))


def _most_bits(totals: Array, sums: Array, parts: Array, units: Array) -> Array:
    """No less than `evidence.weigh` gives."""
    sizes, errors = np.abs(totals), np.abs(totals - sums)
    bits = np.log2(np.clip(sizes / np.maximum(units, 4 * errors), 1, 2**MAX_COLUMN_BITS))
    bits[errors > _allowed(sizes, parts, units)] = 0
    return np.asarray(bits.sum(axis=0) + np.minimum(parts - 1, MAX_LENGTH_BITS))
