"""How unlikely it is that a row equals a sum by chance, in bits: n bits is one chance in 2**n."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

MAX_COLUMN_BITS = 24
MAX_LENGTH_BITS = 6
ADJUSTED = 0.002
"""Published figures are often perturbed or chained, so that their totals miss by about this share."""
MAX_ERROR = 0.03

Values = Sequence[float]


@dataclass(slots=True)
class Line:
    """A row as the arithmetic sees it, or the sum of several adjacent rows of which none is in question."""

    row: int
    values: Values
    """One for each measure, with 0 for a missing one."""
    count: int = 1
    label: str = ""
    when: object = None
    """Its dates and years. Records of different days are not each other's totals."""
    gaps: bool = False
    """Some value is missing, so that a sum over it may fall short."""
    support: int = 0
    """The bits of evidence in its label and style."""
    sign: object = None
    """What gave that support. Rows with the same sign stand or fall together."""
    sure: bool = False
    """It is an aggregate whatever its figures."""
    ignored: bool = False
    """It is a heading, or is otherwise part of no sum."""


class Fit(NamedTuple):
    bits: float
    matched: int
    compared: int


def last_place(value: float) -> float:
    """The place of the last digit that is not 0: 100 for 1,200, and 0.01 for 3.25."""
    digits, _, exponent = f"{value:.11e}".partition("e")
    return 10.0 ** (int(exponent) - len(digits.partition(".")[2].rstrip("0")))


def unit_of(values: Sequence[float]) -> float:
    """The largest step of which every value is a multiple."""
    values = list(set(values) - {0})
    place = max(min(map(last_place, values), default=1), max(map(abs, values), default=0) * 1e-15)
    return place * max(math.gcd(*(round(value / place) for value in values)), 1)


def tolerance(value: float, parts: int, unit: float) -> float:
    """How far a sum of rounded parts may be from its rounded total."""
    size = abs(value)
    step = 10.0 ** math.floor(math.log10(unit) + 1e-9)
    return min(max(step * min((parts + 1) / 2, 1.5 * parts**0.5), size * ADJUSTED), size * MAX_ERROR)


def weigh(total: Values, sums: Values, parts: int, units: Values, nearest: Values | None = None) -> Fit:
    """Compare a row with the sums of `parts` rows, of which `nearest` is one.

    A rate or a mean is no sum, so only some columns need match. Columns in proportion to each other, such as a
    quantity and its cost, count once.
    """
    bits: dict[float, float] = {}
    matched = compared = 0
    larger = nearest is None
    for i, value in enumerate(total):
        if not value:
            continue
        compared += 1
        error, size = abs(value - sums[i]), abs(value)
        if error > size * MAX_ERROR or error > tolerance(value, parts, units[i]) * (1 + 1e-9):
            continue
        matched += 1
        larger = larger or (nearest is not None and 0 <= nearest[i] / value < 1)
        # Round figures add up to round figures more often.
        place = min(last_place(value), last_place(nearest[i] or value) if nearest else math.inf)
        grain = max(units[i], place, 4 * error)
        share = round(nearest[i] / value, 4) if nearest and parts > 1 and nearest[i] else -i
        bits[share] = max(bits.get(share, 0), min(math.log2(size / grain), MAX_COLUMN_BITS))
    if not matched:
        return Fit(0, 0, compared)
    # The more parts, the less often an ordinary row is as large as their sum.
    length = min(parts - 1, MAX_LENGTH_BITS) if larger else 0
    return Fit(sum(bits.values()) + length - math.log2(math.comb(compared, matched)), matched, compared)
