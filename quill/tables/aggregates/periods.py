"""Years, quarters and months in one column. A year's parts need not be next to it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from quill.tables.aggregates.evidence import Line, Values, weigh
from quill.tables.cells.dates import MONTHS

LENGTHS = {12: "year", 6: "half", 3: "quarter", 1: "month"}
_YEAR = re.compile(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)")
_NUMBERED = {"q": 3, "t": 3, "k": 3, "quarter": 3, "qtr": 3, "h": 6, "s": 6, "m": 1, "": 1}


@lru_cache(maxsize=4096)
def period_of(label: str) -> range | None:
    """The months that a label such as `2024`, `2024 Q1`, `2024M03` or `Jan to Mar 2024` covers."""
    text = re.sub(r"\[[^\]]*\]|\([^)]*\)|\*", "", label.lower())
    if len(text) > 30 or len(years := _YEAR.findall(text)) != 1:
        return None
    start = int(years[0]) * 12
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", _YEAR.sub(" ", text)) if word != "to"]
    if not words or words in (["year"], ["annual"], ["total"], ["fy"]):
        return range(start, start + 12)
    if len(words) <= 2 and all(word in MONTHS for word in words):
        return range(start + MONTHS[words[0]] - 1, start + MONTHS[words[-1]]) or None
    number, letter = sorted([*words, ""][:2], key=str.isdecimal, reverse=True)
    if len(words) <= 2 and number.isdecimal() and (length := _NUMBERED.get(letter)):
        end = int(number) * length
        return range(start + end - length, start + end) if 0 < end <= 12 else None
    return None


def are_mixed(labels: Sequence[str]) -> bool:
    """Whether most of these labels are periods, and some lie within others."""
    periods = [period for label in labels if (period := period_of(label))]
    months = [month for period in set(periods) for month in period]
    lengths = {len(period) for period in periods}
    return len(periods) * 5 >= len(labels) * 4 and len(lengths) > 1 and len(set(months)) < len(months)


def summed_periods(lines: Sequence[Line], units: Values) -> list[Line]:
    """The periods that shorter ones cover whole, if most of them equal their parts' sums."""
    parts: dict[tuple[int, int], list[Line]] = defaultdict(list)
    periods = [(line, period) for line in lines if (period := period_of(line.label))]
    for line, period in periods:
        parts[period.start, len(period)].append(line)
    covered, sums = [], 0
    for line, period in periods:
        for length in (length for length in LENGTHS if length < len(period)):
            run = [part for start in period[::length] for part in parts[start, length]]
            if len(run) * length == len(period):
                added = [sum(column) for column in zip(*(part.values for part in run), strict=True)]
                fit = weigh(line.values, added, len(run), units)
                sums += fit.matched > 0 and fit.matched * 3 >= fit.compared
                covered.append(line)
                break
    return covered if sums * 2 > len(covered) else []
