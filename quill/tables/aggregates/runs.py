"""Decide which lines are sums of a run of their neighbours, above or below, nested to any depth."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import add, sub
from typing import NamedTuple

from quill.tables.aggregates.evidence import Fit, Line, Values, weigh
from quill.tables.aggregates.labels import is_difference, statistic_of
from quill.tables.aggregates.stack import Stack

LABELLED = 8
"""The support of a label that says "total". It is also the evidence that a marked row needs in all."""
STYLED = 6
"""The support of bold type, an indent or a formula."""
ALONE = 32
"""The bits that prove an unmarked row on its own: chance gives that once in four billion rows."""
LEAST = 5
"""The bits that an unmarked row needs as one of a pattern."""
OFF_BREAK = 6
"""The further bits that it needs if its run starts at no total, heading or end of the table."""
_PAIR = 12
"""The bits that it needs if it has only two parts, and matches in one column."""
_SPREAD = 8
"""How far a total's bits may fall below the median of its pattern."""
PATTERN_COVERS = 0.7
ROUNDS = 4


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
    pair: bool = False
    """It has two parts, and matches in one column."""

    @property
    def score(self) -> float:
        # Each row of its run was a chance for a coincidence.
        return self.bits + self.line.support - (3 if self.whole else 4 + math.log2(self.rows + 1))


class _Usual(NamedTuple):
    """The least that a pattern's totals have: a share of their figures that match, and bits."""

    share: float = 0
    bits: float = 0


_ANY = _Usual()


def _is_enough(
    line: Line, fit: Fit, parts: int, least: float, *, at_break: bool, mixed: bool = False
) -> bool:
    if parts < 2:
        # Any repeated row equals the one before, so a group of one must be marked.
        marked = line.support >= STYLED or (line.support > 0 and fit.bits >= LABELLED)
        return parts == 1 and fit.matched == fit.compared and marked and at_break
    if line.support:
        bits = max(fit.bits, 0) + line.support - (0 if at_break else 4)
        return bits >= (
            LABELLED if fit.matched * 3 >= fit.compared or line.support >= LABELLED else 2 * LABELLED
        )
    return is_enough_unmarked(fit, parts, least, at_break=at_break, mixed=mixed)


def is_enough_unmarked(fit: Fit, parts: int, least: float, *, at_break: bool, mixed: bool) -> bool:
    """A running sum of `mixed` signs soon returns to any value, so one column of it says little."""
    if fit.bits >= ALONE and parts > 2:
        return True
    if least >= ALONE or fit.matched * 2 < fit.compared or (mixed and fit.matched == 1 and not at_break):
        return False
    needed = max(least, _PAIR) if parts == 2 and fit.matched == 1 else least
    return fit.bits >= needed + (0 if at_break else OFF_BREAK)


def _has_date_of(line: Line, others: Sequence[Line]) -> bool:
    return all(other.when == line.when for other in others if other.count == 1)


def _best_run(stack: Stack, line: Line, least: float, usual: _Usual) -> tuple[Fit, int, int] | None:
    """Its fit, its start and its parts."""
    nearest = stack.lines[-1]
    if not line.support and (
        line.label == nearest.label or nearest.count > 1 or not _has_date_of(line, stack.lines[-2:])
    ):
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
        unusual = fit.matched / fit.compared < usual.share or fit.bits < usual.bits
        if unusual and not line.support and fit.bits < ALONE:
            continue
        parts = stack.parts(line, start)
        # Revenue is cost plus profit, but it is the profit that was worked out.
        if parts == 2 and not line.support and any(is_difference(part.label) for part in stack.lines[-2:]):
            continue
        # A maximum is the minimum plus the range, and no total.
        if not line.support and statistic_of(line.label) == "max":
            continue
        if _is_enough(line, fit, parts, least, at_break=at_break, mixed=stack.mixes_signs(line, start)):
            best = fit, start, parts
            if fit.matched == fit.compared:
                break
    return best


def _sweep(lines: Sequence[Line], units: Values, least: float, usual: _Usual = _ANY) -> list[Match]:
    """The totals that follow their parts. An unmarked one needs `least` bits and what is `usual`."""
    stack, matches = Stack(units), []
    last = next((line for line in reversed(lines) if not line.ignored), None)
    for line in lines:
        if line.ignored:
            stack.mark_break()
        elif line.count == 1 and stack.lines and (run := _best_run(stack, line, least, usual)):
            fit, start, parts = run
            far, rows = stack.ends[start], stack.rows[-1] - stack.rows[start]
            whole, pair = start == 0 and line is last, parts == 2 and fit.matched == 1
            matches.append(Match(line, fit.bits, far, rows, whole, fit.matched / fit.compared, pair))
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


def _score(matches: Sequence[Match]) -> float:
    return sum(match.score for match in matches)


def _weak(matches: Sequence[Match]) -> list[Match]:
    return [match for match in matches if not match.line.support and (match.bits < ALONE or match.rows < 3)]


def _is_recurrence(lines: Sequence[Line]) -> bool:
    """Whether two lines in a row are each the sum of the two before, as in 2, 3, 5, 8."""
    threes = zip(lines, lines[1:], lines[2:], strict=False)
    sums = (any(c.values) and list(map(add, a.values, b.values)) == c.values for a, b, c in threes)
    return any(map(all, pairwise(sums)))


def _one_way(lines: Sequence[Line], units: Values) -> list[Match]:
    """Unmarked rows that could each be chance count only where they make a pattern that covers the table.

    Marked totals are part of the pattern if one of them adds up only with it.
    """
    matches = _sweep(lines, units, LEAST)
    if not (weak := _weak(matches)):
        return matches
    # A match that is unlike the others is more likely chance, and would spoil the total of its own group.
    unmarked = [match for match in matches if not match.line.support]
    middle = len(unmarked) // 2
    usual = _Usual(
        sorted(m.share for m in unmarked)[middle],
        min(sorted(m.bits for m in unmarked)[middle], ALONE) - _SPREAD,
    )
    if any(match.share < usual.share or match.bits < usual.bits for match in weak):
        matches = max(matches, _sweep(lines, units, LEAST, usual), key=_score)
        weak = _weak(matches)
    others = len(weak) < len(matches) or any(line.support for line in lines)
    proven = _sweep(lines, units, ALONE) if others else []
    if all(match.pair for match in matches) and (len(matches) < 2 or _is_recurrence(lines)):
        return proven
    needed = _marked(matches) - _marked(proven)
    pattern = [match for match in matches if needed or not match.line.support]
    covers = _covered(pattern) >= PATTERN_COVERS * sum(line.count for line in lines)
    return matches if covers and _score(matches) - _score(proven) >= max(LEAST, len(weak)) else proven


def _marked(matches: Sequence[Match]) -> set[int]:
    return {match.line.row for match in matches if match.line.support >= STYLED}


def has_unexplained_mark(lines: Sequence[Line], matches: Sequence[Match]) -> bool:
    """Whether a line is marked as a total, and was not found to be one."""
    failed, found = failed_signs(lines, matches), _marked(matches)
    return any(line.support >= STYLED and line.row not in found and line.sign not in failed for line in lines)


def _anywhere(lines: Sequence[Line], units: Values) -> list[Match]:
    """Sorting a table by name leaves its total in the middle."""
    counted = [line for line in lines if not (line.ignored or line.sure)]
    sums = [sum(column) for column in zip(*(line.values for line in counted), strict=True)]
    rows = sum(line.count for line in counted) - 1
    for at, line in enumerate(counted[1:-1] if rows > 2 else []):
        if line.count == 1 and any(
            abs(s - 2 * v) < abs(v) / 30 for v, s in zip(line.values, sums, strict=True)
        ):
            fit = weigh(line.values, list(map(sub, sums, line.values)), rows, units)
            named = line.label and _has_date_of(line, counted[at : at + 3])
            if _is_enough(line, fit, 3, 2 * LABELLED, at_break=True) and (line.support or named):
                return [Match(line, fit.bits, counted[0], rows, True, fit.matched / fit.compared)]
    return []


def _may_hide_totals(lines: Sequence[Line]) -> bool:
    """Whether a total could be unmarked: it has a name of its own, and the date of its parts."""
    alike = (a.when == b.when == c.when for a, b, c in zip(lines, lines[1:], lines[2:], strict=False))
    return any(line.label for line in lines) and any(alike)


def _all_ways(lines: Sequence[Line], units: Values) -> list[Match]:
    """A table may have its grand total on top and each subtotal below its group, so go round again."""
    found: list[Match] = []
    if not (any(line.support for line in lines) or _may_hide_totals(lines)):
        return found
    for _ in range(ROUNDS):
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
