"""Works out expected values with the standard library alone."""

import calendar
import math
import re
from statistics import fmean

ALIASES = {
    "NA": ["North America"],
    "APAC": ["Asia-Pacific", "Asia Pacific", "Asia and the Pacific"],
    "EMEA": ["Europe"],
    "Midmarket": ["Mid-market"],
    "Köln": ["Cologne"],
    "München": ["Munich"],
}


def where(rows, **wanted):
    """Each condition is a value, or a test of the value."""
    return [r for r in rows if all(w(r[c]) if callable(w) else r[c] == w for c, w in wanted.items())]


def values(rows, column):
    return [row[column] for row in rows if row[column] is not None]


def total(rows, column):
    return math.fsum(values(rows, column))


def mean(rows, column):
    return fmean(values(rows, column))


def by(rows, key, measure, *column):
    """`measure` for each group. `key` is a column, or a function of the row."""
    groups = {}
    for row in rows:
        groups.setdefault(key(row) if callable(key) else row[key], []).append(row)
    return {label: measure(group, *column) for label, group in sorted(groups.items())}


def numbers(*expected):
    return {"numbers": [round(value, 6) for value in expected]}


def shares(*expected):
    return {"shares": [round(value, 6) for value in expected]}


def label(right, labels):
    return {"label": spellings(right)} | others(right, labels)


def others(own, labels):
    return {"others": [name for other in sorted(set(labels) - {own}) for name in spellings(other)]}


def highest(measured):
    first, second, *_ = sorted(measured, key=measured.get, reverse=True)
    assert measured[first] != measured[second], f"{first} ties with {second}"
    return label(first, measured)


def lowest(measured):
    return highest({name: -value for name, value in measured.items()})


def of(own, measured):
    """One group's figure, which an answer must not bury among the other groups'."""
    return numbers(measured[own]) | others(own, measured)


def cell(rows, column, **wanted):
    (row,) = where(rows, **wanted)
    value = row[column]
    return label(value, values(rows, column)) if isinstance(value, str) else numbers(value)


def spellings(name):
    if month := re.fullmatch(r"\d{4}-(\d\d)", name):
        return list(
            dict.fromkeys([name, calendar.month_name[int(month[1])], calendar.month_abbr[int(month[1])]])
        )
    if quarter := re.fullmatch(r"Q(\d)", name):
        ordinal = ("first", "second", "third", "fourth")[int(quarter[1]) - 1]
        return [name, f"2025{name}", f"{ordinal} quarter", f"quarter {quarter[1]}"]
    return [name, *ALIASES.get(name, [])]
