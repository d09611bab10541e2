"""How a saved table's column is displayed. The report and the workbook share it, so they agree."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Literal

from quill.contract.report import Draft
from quill.contract.tables import TableProfile

Value = bool | int | float | str | datetime | None

_CURRENCIES = ("$", "€", "£", "¥", "₹")
_WITH_UNIT = re.compile(r"([-+]?)([$€£¥₹]?)(-?(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,14})(?:\.(\d{1,6}))?)(%?)", re.A)
_DATE = re.compile(r"(?:19|2\d)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?", re.ASCII)
_CODE = re.compile(
    r"\b(id|code|key|zip|zipcode|postcode|sku|ean|isbn|phone|no|nr|number|ref|account|invoice)$"
    r"|^((fiscal|calendar|birth|start|end|order|cohort) )?(year|yr|fy|month|period|week|date)$|^id\b"
)
_PERCENT = re.compile(r"%|\b(pct|percent|percentage)\b")
_FRACTION = re.compile(r"\b(share|proportion|fraction|rate|margin|growth|conversion|churn|retention|lift)\b")
_NOT_FRACTION = re.compile(r"\b(per|exchange|fx|interest|price|hourly|usd|eur|gbp|pp|pts|points|p|z|t)\b")
_STATED_PERCENT = re.compile(r"(?<![\d.,])(\d{2,3}(?:\.\d{1,3})?|\d\.\d{1,3})\s?%", re.ASCII)
_MOST_PLACES = 6


@dataclass(frozen=True)
class Hints:
    """What the rest of a run says about its tables' numbers."""

    units: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    """By lower-case column name: the unit that the reader took off, and the rows of its table."""
    percents: frozenset[str] = frozenset()
    """The numbers that the answer writes before a percent sign."""

    @classmethod
    def of(cls, answer: Draft, tables: Sequence[TableProfile]) -> "Hints":
        texts = [*answer.findings, *(f"{metric.value} {metric.note}" for metric in answer.headline)]
        units = {c.name.lower(): (c.unit, table.rows) for table in tables for c in table.columns if c.unit}
        return cls(units, frozenset(_STATED_PERCENT.findall(" ".join(texts))))

    def stated(self, numbers: Sequence[float], scale: int) -> int:
        """Count the answer's percentages that are among the first of these numbers, at this scale."""
        return len(
            self.percents & {f"{abs(n) * scale:.{places}f}" for n in numbers[:30] for places in range(4)}
        )


@dataclass(frozen=True)
class Format:
    kind: Literal["text", "code", "number", "date", "datetime"] = "text"
    places: int | None = None
    """None where the rows measure different things, so that each needs its own precision."""
    currency: str = ""
    percent: Literal["fraction", "points"] | None = None
    """Whether 12% is stored as 0.12 or as 12."""
    signed: bool = False

    def text(self, value: Value) -> str:
        if isinstance(value, datetime):
            return value.date().isoformat() if self.kind == "date" else value.isoformat(" ", "seconds")
        if not is_number(value):
            return "" if value is None else str(value)
        assert isinstance(value, int | float)
        if self.kind == "code":
            return f"{value:.0f}"
        number = value * 100 if self.percent == "fraction" else value
        places = _places([number]) if self.places is None else self.places
        digits = f"{abs(number):,.{places}f}"
        if number and not digits.strip("0.") and places:
            digits = f"{abs(number):.1e}"
        sign = "-" if number < 0 else "+" if self.signed and number else ""
        return f"{sign}{self.currency}{digits}{'%' if self.percent else ''}"

    def for_excel(self, value: Value) -> str:
        """Return the Excel number format that shows the value as `text` does."""
        if isinstance(value, datetime):
            return "yyyy-mm-dd" if self.kind == "date" else "yyyy-mm-dd hh:mm:ss"
        if not isinstance(value, int | float) or self.kind == "code":
            return "0"
        places = _places([value]) if self.places is None else self.places
        if places and not self.percent and 0 < abs(value) < 0.5 * 10**-places:
            return "0.0E+00"
        suffix = {"fraction": "%", "points": '"%"', None: ""}[self.percent]
        prefix = f'"{self.currency}"' if self.currency else ""
        shape = f"{prefix}#,##0{'.' * bool(places)}{'0' * places}{suffix}"
        return f"+{shape};-{shape};{shape}" if self.signed else shape


def is_number(value: Value) -> bool:
    return type(value) in (int, float)


def formatted(
    header: Sequence[str], columns: Sequence[Sequence[Value]], hints: Hints
) -> list[tuple[Format, Sequence[Value]]]:
    """Return each column's format and values. A column of dates, `$1,200` or `12%` as text gets typed."""
    lists_measures = bool(columns) and (
        header[0].lower() in ("metric", "measure", "statistic", "kpi") or "count" in columns[0]
    )
    return [
        _column(name, values, hints, lists_measures) for name, values in zip(header, columns, strict=True)
    ]


def _column(name: str, values: Sequence[Value], hints: Hints, mixed: bool) -> tuple[Format, Sequence[Value]]:
    values = [value if value != "" else None for value in map(_date_as_text, values)]
    filled = [value for value in values if value is not None]
    numbers = [value for value in filled if isinstance(value, int | float) and is_number(value)]
    if not numbers:
        return _as_dates(values, filled) or _as_amounts(values, filled) or (Format(), values)
    if mixed or len(numbers) < len(filled):
        return Format("number"), values
    return _number_format(name, numbers, hints), values


def _date_as_text(value: Value) -> Value:
    return value.isoformat() if isinstance(value, date | time) else value


def _as_dates(values: Sequence[Value], filled: Sequence[Value]) -> tuple[Format, list[Value]] | None:
    if not (filled and all(isinstance(value, str) and _DATE.fullmatch(value) for value in filled)):
        return None
    try:
        dates = [None if value is None else datetime.fromisoformat(str(value)) for value in values]
    except ValueError:
        return None
    return Format("datetime" if any(day and day.time() != time() for day in dates) else "date"), [*dates]


def _as_amounts(values: Sequence[Value], filled: Sequence[Value]) -> tuple[Format, list[Value]] | None:
    if not (filled and all(_WITH_UNIT.fullmatch(str(value)) for value in filled)):
        return None
    matches = [None if value is None else _WITH_UNIT.fullmatch(str(value)) for value in values]
    found = [match for match in matches if match]
    (currency, percent), *others = {(match[2], match[5]) for match in found}
    if others or not (currency or percent):
        return Format("code"), [*values]
    places, signed = max(len(match[4] or "") for match in found), any(match[1] == "+" for match in found)
    scale = "e-2" if percent else ""
    return Format("number", places, currency, "fraction" if percent else None, signed), [
        m and float(m[3].replace(",", "") + scale) * (-1 if m[1] == "-" else 1) for m in matches
    ]


def _number_format(name: str, numbers: Sequence[float], hints: Hints) -> Format:
    words = " ".join(re.findall(r"[^\W_]+|%", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    largest, places = max(map(abs, numbers)), _places(numbers)
    if not places and (_CODE.search(words) or 1900 <= min(numbers) <= max(numbers) <= 2100):
        return Format("code")
    unit, rows = hints.units.get(name.lower(), ("", 0))
    if percent := _percent(words, unit, numbers, hints):
        points = [number * 100 for number in numbers] if percent == "fraction" else numbers
        return Format("number", _percent_places(points), percent=percent)
    # A count or a share of a column of money keeps that column's name, but a count is whole and a share small.
    if unit in _CURRENCIES and largest > 100 and (places or largest > rows):
        return Format("number", places and 2, unit)
    return Format("number", places)


def _percent(
    words: str, unit: str, numbers: Sequence[float], hints: Hints
) -> Literal["fraction", "points"] | None:
    """Whether 0.5 means 50% or 0.5%. A name such as `rate` can't tell, so without proof it stays 0.5."""
    says_percent = bool(_PERCENT.search(words))
    if not (says_percent or unit == "%" or (_FRACTION.search(words) and not _NOT_FRACTION.search(words))):
        return None
    if votes := hints.stated(numbers, 100) - hints.stated(numbers, 1):
        return "fraction" if votes > 0 else "points"
    if max(map(abs, numbers)) > 1:
        return "points" if says_percent and unit != "%" and "change" not in words else None
    is_whole = math.isclose(sum(numbers), 1, abs_tol=0.005)
    return "fraction" if (unit == "%" or is_whole) and _places(numbers) else None


def _percent_places(points: Sequence[float]) -> int:
    return min(_places(points), 1 if max(map(abs, points)) >= 10 else 2)


def _places(numbers: Sequence[float]) -> int:
    """Enough decimals for three digits of the typical value, and never more than the values have."""
    sizes = sorted(abs(number) for number in numbers if number) or [1]
    wanted = min(max(2, 2 - math.floor(math.log10(sizes[len(sizes) // 2]))), _MOST_PLACES)
    for places in range(wanted):
        if all(math.isclose(number, round(number, places), rel_tol=1e-13) for number in numbers):
            return 2 if places == 1 and sizes[-1] >= 1000 else places
    return wanted
