"""Decide which lines are sums of a run of their neighbours, above or below, nested to any depth."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import add, sub

from quill.tables.aggregates.evidence import Fit, Line, Values, tolerance, weigh
from quill.tables.aggregates.labels import is_difference

LABELLED = 8
"""The support of a label that says "total". It is also the evidence that a marked row needs in all."""
STYLED = 6
"""The support of bold type, an indent or a formula."""
ALONE = 32
"""The bits that prove an unmarked row on its own: chance gives that once in four billion rows."""
_LEAST = 5
"""The bits that an unmarked row needs as one of a pattern."""
_PATTERN_COVERS = 0.7
_SEARCHED_COLUMNS = 6
_ROUNDS = 4


@dataclass(frozen=True, slots=True)
class Match:
    line: Line
    bits: float
    far: Line
    """The other end of its run."""
    rows: int
    """How many rows of data it sums."""
    whole: bool
    """Its run is all the rest of the table."""
    share: float
    """Of its figures, those that equal their sums."""

    @property
    def score(self) -> float:
        # Each row of its run was a chance for a coincidence.
        return self.bits + self.line.support - (3 if self.whole else 4 + math.log2(self.rows + 1))


class _Stack:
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
        self._signed: set[int] = set()

    def push(self, line: Line, far: Line, rows: int) -> None:
        for i, value in enumerate(line.values[:_SEARCHED_COLUMNS]):
            if value < 0:
                self._signed.add(i)
            self._starts[i, round(self.sums[-1][i] / self._units[i])] = len(self.lines)
        self.lines.append(line)
        self.ends.append(far)
        self.sums.append(list(map(add, self.sums[-1], line.values)))
        self.rows.append(self.rows[-1] + rows)

    def cut(self, start: int) -> None:
        del self.lines[start:], self.ends[start:], self.sums[start + 1 :], self.rows[start + 1 :]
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
        for i, value in enumerate(line.values[:_SEARCHED_COLUMNS]):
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


def _is_enough(line: Line, fit: Fit, parts: int, least: float, *, at_break: bool) -> bool:
    if parts < 2:
        # Any repeated row equals the one before, so a group of one must be marked.
        marked = line.support >= STYLED or (line.support > 0 and fit.bits >= LABELLED)
        return parts == 1 and fit.matched == fit.compared and marked and at_break
    if line.support:
        bits = max(fit.bits, 0) + line.support - (0 if at_break else 4)
        return bits >= (
            LABELLED if fit.matched * 3 >= fit.compared or line.support >= LABELLED else 2 * LABELLED
        )
    if fit.bits >= ALONE and parts > 2:
        return True
    bits = fit.bits - (0 if at_break else 6)
    return (
        fit.matched * 2 >= fit.compared and least <= bits and least < ALONE and (parts > 2 or fit.matched > 1)
    )


def _best_run(stack: _Stack, line: Line, least: float) -> tuple[Fit, int] | None:
    nearest = stack.lines[-1]
    if not line.support and (line.label == nearest.label or line.when != nearest.when or nearest.count > 1):
        return None
    # A label that is repeated down a group is the group's name.
    if line.support >= LABELLED and line.sign and line.sign == nearest.sign and stack.ends[-1] is nearest:
        return None
    best = None
    tried = {len(stack.lines)}
    for start in stack.starts(line):
        if start in tried or start > len(stack.lines):
            continue
        tried.add(start)
        fit = stack.fit(line, start)
        if not fit.matched or (best and fit.bits <= best[0].bits):
            continue
        at_break = stack.breaks[bisect_left(stack.breaks, start + 1) - 1] == start
        parts = stack.parts(line, start)
        # Revenue is cost plus profit, but it is the profit that was worked out.
        if parts == 2 and not line.support and any(is_difference(part.label) for part in stack.lines[-2:]):
            continue
        if _is_enough(line, fit, parts, least, at_break=at_break):
            best = fit, start
            if fit.matched == fit.compared:
                break
    return best


def _sweep(lines: Sequence[Line], units: Values, least: float) -> list[Match]:
    """The totals that follow their parts. An unmarked one needs `least` bits."""
    stack, matches = _Stack(units), []
    last = next((line for line in reversed(lines) if not line.ignored), None)
    for line in lines:
        if line.ignored:
            stack.mark_break()
        elif line.count == 1 and stack.lines and (run := _best_run(stack, line, least)):
            fit, start = run
            far, rows = stack.ends[start], stack.rows[-1] - stack.rows[start]
            matches.append(
                Match(line, fit.bits, far, rows, start == 0 and line is last, fit.matched / fit.compared)
            )
            stack.cut(start)
            stack.push(line, far, rows)
            stack.mark_break()
        elif line.sure or line.support >= LABELLED:
            stack.mark_break()
            if not line.sure:
                stack.push(line, line, 1)
                stack.mark_break()
        else:
            stack.push(line, line, line.count)
    return matches


def _covered(matches: Sequence[Match]) -> int:
    """How many rows the matches and their runs span."""
    total, reached = 0, -1
    for first, last in sorted(
        sorted((match.line.row, match.far.row + match.far.count - 1)) for match in matches
    ):
        total += max(last - max(first, reached + 1) + 1, 0)
        reached = max(reached, last)
    return total


def _one_way(lines: Sequence[Line], units: Values) -> list[Match]:
    """Unmarked rows that could each be chance count only where they make a pattern that covers the table."""
    matches = _sweep(lines, units, _LEAST)
    weak = [match for match in matches if not match.line.support and (match.bits < ALONE or match.rows < 3)]
    if not weak:
        return matches
    rows = sum(line.count for line in lines)
    others = len(weak) < len(matches) or any(line.support for line in lines)
    proven = _sweep(lines, units, ALONE) if others else []
    gain = sum(match.score for match in matches) - sum(match.score for match in proven)
    return (
        matches if gain >= max(_LEAST, len(weak)) and _covered(matches) >= _PATTERN_COVERS * rows else proven
    )


def _anywhere(lines: Sequence[Line], units: Values) -> list[Match]:
    """Sorting a table by name leaves its total in the middle."""
    counted = [line for line in lines if not (line.ignored or line.sure)]
    sums = [sum(column) for column in zip(*(line.values for line in counted), strict=True)]
    rows = sum(line.count for line in counted) - 1
    for line in counted[1:-1] if rows > 2 else []:
        if line.count == 1 and any(
            abs(s - 2 * v) < abs(v) / 30 for v, s in zip(line.values, sums, strict=True)
        ):
            fit = weigh(line.values, list(map(sub, sums, line.values)), rows, units)
            if _is_enough(line, fit, 3, 2 * LABELLED, at_break=True) and (line.support or line.label):
                return [Match(line, fit.bits, counted[0], rows, True, fit.matched / fit.compared)]
    return []


def may_hide_totals(lines: Sequence[Line]) -> bool:
    """Whether a total could be unmarked: it has a name of its own, and the date of its parts."""
    alike = (a.when == b.when == c.when for a, b, c in zip(lines, lines[1:], lines[2:], strict=False))
    return any(line.label for line in lines) and any(alike)


def _all_ways(lines: Sequence[Line], units: Values) -> list[Match]:
    """A table may have its grand total on top and each subtotal below its group, so go round again."""
    found: list[Match] = []
    if not (any(line.support for line in lines) or may_hide_totals(lines)):
        return found
    for _ in range(_ROUNDS):
        best = _one_way(lines, units)
        if sum(bool(match.line.support) for match in best) <= 0.9 * sum(line.support > 0 for line in lines):
            best = max(
                best, _one_way(lines[::-1], units), key=lambda way: sum(m.bits + m.line.support for m in way)
            )
        if not (best := best or _anywhere(lines, units)):
            break
        found += best
        taken = {match.line.row for match in best}
        lines = [replace(line, ignored=True, support=0) if line.row in taken else line for line in lines]
        if any(match.whole for match in best) and not any(line.support for line in lines):
            break
    return found


def failed_signs(lines: Sequence[Line], matches: Sequence[Match]) -> set[object]:
    """The signs that recur and mostly mark no sum, such as a product's name or a label that is often missing."""
    seen = Counter(line.sign for line in lines if line.sign and not line.sure)
    proven = Counter(match.line.sign for match in matches)
    return {sign for sign, count in seen.items() if count > 2 and proven[sign] * 3 < count}


def find_sums(lines: Sequence[Line], units: Values) -> list[Match]:
    """`units` has each measure's step, from `unit_of`."""
    matches = _all_ways(lines, units)
    failed = failed_signs(lines, matches)
    if any(match.line.sign in failed and match.bits < ALONE for match in matches):
        plain = [replace(line, support=0) if line.sign in failed else line for line in lines]
        matches = _all_ways(plain, units)
    return matches


def breakdowns(lines: Sequence[Line], matches: Sequence[Match], units: Values) -> list[list[Line]]:
    """The runs of data, if the table's total is broken down more than once: by sex, then by age."""
    total = max((m.line for m in matches), key=lambda line: sum(map(abs, line.values)), default=None)
    if total is None or all(round(value, 1) in (0, 1, 100) for value in total.values):
        return []
    taken = {match.line.row for match in matches}
    runs: list[list[Line]] = [[]]
    sums, rows = [0.0] * len(units), 0
    for line in lines:
        if line.row in taken or line.ignored or line.sure:
            continue
        if not runs[-1] and runs[1:] and not any(line.values):
            runs[-2].append(line)
            continue
        runs[-1].append(line)
        sums, rows = list(map(add, sums, line.values)), rows + line.count
        fit = weigh(total.values, sums, rows, units)
        if fit.matched and fit.matched * 3 >= fit.compared and rows > 1:
            runs.append([])
            sums, rows = [0.0] * len(units), 0
    whole = runs[:-1]
    alike = len({tuple(line.label for line in run) for run in whole}) < len(whole)
    return [run for run in runs if run] if whole[1:] and not alike else []
