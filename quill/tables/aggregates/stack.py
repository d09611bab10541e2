"""The running sums against which each line is tried as a total."""

from bisect import bisect_left
from collections.abc import Iterator
from operator import add, sub

from quill.tables.aggregates.evidence import Fit, Line, Values, tolerance, weigh

SEARCHED_COLUMNS = 6
"""A run's start is sought in the first measures. All of them weigh the match."""


class Stack:
    """The lines passed so far, each run replaced by its total, with their running sums."""

    def __init__(self, units: Values) -> None:
        self._units = units
        self.lines: list[Line] = []
        self.ends: list[Line] = []
        self.sums: list[Values] = [[0.0] * len(units)]
        self.rows = [0]
        self.breaks = [0]
        """Where a run is likely to start: at the top, after a total, or after a heading."""
        self._starts: dict[tuple[int, int], int] = {}
        self._signed: dict[int, int] = {}
        """For each column with a negative value, the last line that holds one."""

    def push(self, line: Line, far: Line, rows: int) -> None:
        for i, value in enumerate(line.values[:SEARCHED_COLUMNS]):
            if value < 0:
                self._signed[i] = len(self.lines)
            self._starts[i, round(self.sums[-1][i] / self._units[i])] = len(self.lines)
        self.lines.append(line)
        self.ends.append(far)
        self.sums.append(list(map(add, self.sums[-1], line.values)))
        self.rows.append(self.rows[-1] + rows)

    def cut(self, start: int) -> None:
        del self.lines[start:], self.ends[start:], self.sums[start + 1 :], self.rows[start + 1 :]
        self._signed = {i: min(last, start) for i, last in self._signed.items()}
        while self.breaks[-1] > start:
            self.breaks.pop()

    def mark_break(self) -> None:
        if self.breaks[-1] < len(self.lines):
            self.breaks.append(len(self.lines))

    def starts(self, line: Line) -> Iterator[int]:
        """Where a run that sums to the line might start."""
        size, last = len(self.lines), self.sums[-1]
        if line.support:
            yield from self.breaks[:-3:-1]
        yield 0
        for i, value in enumerate(line.values[:SEARCHED_COLUMNS]):
            target = last[i] - value
            if i in self._signed:
                yield self._starts.get((i, round(target / self._units[i])), 0)
            elif value > last[i] - self.sums[-2][i] or (value and line.support):
                at = bisect_left(self.sums, target, key=lambda sums: sums[i], hi=size)
                for start in (at, max(at - 1, 0)):
                    error = abs(self.sums[start][i] - target)
                    if error < value / 30 and error <= tolerance(value, size - start, self._units[i]) * 1.001:
                        yield start

    def fit(self, line: Line, start: int) -> Fit:
        nearest = self.lines[-1]
        sums = list(map(sub, self.sums[-1], self.sums[start]))
        parts = self.rows[-1] - self.rows[start]
        return weigh(line.values, sums, parts, self._units, nearest.values if nearest.count == 1 else None)

    def mixes_signs(self, line: Line, start: int) -> bool:
        """Whether the line equals the run's sum in a column where the run has a negative value."""
        return any(
            last >= start and abs(self.sums[-1][i] - self.sums[start][i] - line.values[i]) < self._units[i]
            for i, last in self._signed.items()
        )

    def parts(self, line: Line, start: int) -> int:
        """How many of the lines from `start` add more than a rounding error to the line, counting to three."""
        found, share = 0, 200 * (len(self.lines) - start)
        for i in range(len(self.lines) - 1, start - 1, -1):
            part = self.lines[i]
            found += part.count * any(
                abs(a) * share > abs(b) for a, b in zip(part.values, line.values, strict=True) if b
            )
            if found >= 3:
                break
        return min(found, 3)
