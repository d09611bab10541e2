"""Numbers as people write them: decimal commas, thousands marks, currencies, percents, brackets."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from quill.tables.cells.readings import CELL, Reading, escaped, guarded, kept_as_text
from quill.tables.quoting import listed, shown
from quill.tables.raw import Mark, Note

_SPACE = "[ \u00a0\u202f\u2009]"
_GAP = "[ \u00a0\u202f\u2009'’]"
_MINUS = "-−–"
_CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥￥₹₩₽₺₪₫₱₦฿₴元円]|kr\.?|zł|Kč|Ft|Rs\.?|Rp|Fr\."
    "|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|SGD|HKD|KRW|TRY|RUB|AED"
)
_WHOLE = "(?:0|[1-9][0-9]*)"
_EXPONENT = r"(?:\.[0-9]*(?:[eE][-+]?[0-9]{1,3})?|[eE][-+][0-9]{1,3})?"
_PLAIN = rf"[-+]?(?:{_WHOLE}{_EXPONENT}|\.[0-9]+(?:[eE][-+]?[0-9]{{1,3}})?|[iI]nf(?:inity)?)"
_INTEGER = f"[-+]?{_WHOLE}"
_EITHER = "[1-9][0-9]{0,2}[.,][0-9]{3}"


def _grouped(thousands: str) -> str:
    indian = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    return f"(?:{_WHOLE}|[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+){indian})"


_GROUPED: dict[Mark, str] = {"point": _grouped(","), "comma": _grouped(r"\.")}
_DIGITS: dict[Mark, str] = {
    "point": rf"(?:{_GROUPED['point']}{_EXPONENT}|\.[0-9]+)",
    "comma": rf"(?:{_GROUPED['comma']}(?:,[0-9]+(?:[eE][-+]?[0-9]{{1,3}})?)?|,[0-9]+)",
}


def _dressed(digits: str, unit: str) -> str:
    """The pattern of `digits` with a sign or brackets, and with `unit` on either side."""
    before, after = (f"(?:(?:{unit}){_SPACE}*)?", f"(?:{_SPACE}*(?:{unit}))?") if unit else ("", "")
    sign = f"[{_MINUS}+]{_SPACE}?"
    forms = (f"(?:{sign})?{before}{digits}", f"{before}{sign}{digits}", f"{before}{digits}-")
    return rf"(?:{'|'.join(forms)}|{before}\({before}{digits}{after}\)){after}"


_is_plain = re.compile(_PLAIN).fullmatch
_is_integer = re.compile(_INTEGER).fullmatch
_is_either = re.compile(_EITHER).fullmatch
_GAPS = re.compile(_GAP)
_SHAPE = str.maketrans("23456789", "11111111")
_CODE_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:version|ver|release|code|section|clause|chapter|icd\d*|sku|wbs|id|phone|tel|mobile|zip)$"
)


class Number(NamedTuple):
    text: str
    digits: str
    marks: frozenset[Mark]
    """The decimal marks under which it is well formed."""
    unit: str = ""
    negative: bool = False

    def value(self, mark: Mark) -> float:
        """Read it under `mark`, or under the only mark that it allows."""
        comma = self.marks == {"comma"} or (mark == "comma" and mark in self.marks)
        digits = self.digits.replace(".", "").replace(",", ".") if comma else self.digits.replace(",", "")
        return float(_GAPS.sub("", digits)) * (-1 if self.negative else 1)


_BOTH: frozenset[Mark] = frozenset({"point", "comma"})
_POINT: frozenset[Mark] = frozenset({"point"})


def parse_number(text: str) -> Number | None:
    if _is_plain(text):
        digits = text.lstrip("+-")
        marks = _BOTH if digits.isdigit() or _is_either(digits) else _POINT
        return Number(text, digits, marks, "", text[0] == "-")
    if len(text) >= 60 or not (like := _parse_dressed(text.translate(_SHAPE))):
        return None
    start = like.text.index(like.digits)
    return Number(text, text[start : start + len(like.digits)], like.marks, like.unit, like.negative)


@lru_cache(maxsize=4096)
def _parse_dressed(text: str) -> Number | None:
    """No pattern tells the digits from 1 to 9 apart, so the verdict on `$1,101` holds for `$2,305`."""
    found = re.fullmatch(r"(\D*?)((?:(?<![a-z])[.,])?\d(?:[^:/]*\d)?)(\D*)", text)
    if not found:
        return None
    before, digits, after = found.groups()
    if not re.fullmatch(rf"(?:[\d.,]|{_GAP})+(?:[eE][-+]?\d+)?", digits):
        return None
    dress = f"{before}0{after}"
    unit = re.search(f"{_CURRENCY}|%", dress)
    if dress != "0" and not re.fullmatch(_dressed("0", escaped(unit[0]) if unit else ""), dress):
        return None
    marks = frozenset(mark for mark, pattern in _DIGITS.items() if re.fullmatch(pattern, digits))
    negative = any(c in dress for c in _MINUS + "(")
    return Number(text, digits, marks, unit[0] if unit else "", negative) if marks else None


def amounts(text: str) -> tuple[float, float]:
    """What a cell adds to a sum if the decimal mark is a point, and if it is a comma."""
    if _is_plain(text) and text[-4:-3] != ".":
        return (value := float(text)), value
    number = parse_number(text)
    return (number.value("point"), number.value("comma")) if number else (0, 0)


def _common_marks(numbers: Sequence[Number]) -> frozenset[Mark]:
    return _BOTH.intersection(*{number.marks for number in numbers})


def shown_mark(numbers: Sequence[Number]) -> Mark | None:
    """The decimal mark that these numbers prove, if they prove one."""
    marks = _common_marks(numbers)
    return next(iter(marks)) if len(marks) == 1 else None


def are_codes(name: str, numbers: Sequence[Number]) -> bool:
    """Versions, phone numbers and addresses are spelt like numbers, but converting would mangle them."""
    texts = {number.text for number in numbers}
    if _CODE_NAME.search(name) and not all(re.fullmatch(r"-?\d+(\.0+)?", text) for text in texts):
        # A measurement has more decimals than any code, as under ID for Idaho.
        return not any(re.search(r"\.\d{6}", text) for text in texts)
    if all(re.fullmatch(r"\+\d[\d ]{8,}|[12]?\d?\d(\.[12]\d\d){3}", text) for text in texts):
        return True
    if not all(re.fullmatch(r"\d{1,2}(\.(\d|[12]\d))?", text) for text in texts):
        return False
    padded = {text for text in texts if "." in text and text.endswith("0") and not text.endswith(".0")}
    return bool(padded) and all(text[:-1] in texts for text in padded)


def read_numbers(numbers: Sequence[Number], settled: Mark | None, implied: Mark | None) -> Reading:
    """`settled` comes from the user or from other columns; `implied`, which is weaker, from the format."""
    units = sorted({number.unit for number in numbers} - {""})
    if len(units) > 1:
        return kept_as_text(f"it mixes the units {listed(units)}, which must not be added together")
    unit = units[0] if units else ""
    if unit == "%" and (bare := next((n for n in numbers if not n.unit and n.digits != "0"), None)):
        return kept_as_text(f"it mixes percents with plain numbers such as {shown(bare.text)}")
    if not _common_marks(numbers):
        examples = [next(n.text for n in numbers if mark not in n.marks) for mark in _DIGITS]
        return kept_as_text(f"it mixes decimal commas and points ({listed(examples)})")
    mark = shown_mark(numbers)
    doubtful = None if mark else next((n for n in numbers if _is_either(n.digits)), None)
    if doubtful is None:
        return _converted(numbers, mark, unit)
    if settled:
        return _converted(numbers, settled, unit)
    if unit in ("$", "£") and "," in doubtful.digits:
        return _converted(numbers, "point", unit)
    # No program prints both 980 and 12.500 as fractions, so the format's word is not enough there.
    odd = any(n.digits.isdigit() for n in numbers) and any(re.search(r"\.\d\d0$", n.digits) for n in numbers)
    if implied and not odd:
        return _converted(numbers, implied, unit)
    point, comma = shown(f"{doubtful.value('point'):g}"), shown(f"{doubtful.value('comma'):g}")
    return kept_as_text(
        f"{shown(doubtful.text)} is {point} with --decimal point or {comma} with --decimal comma",
        guarded(_dressed(f"(?:{_EITHER}|{_WHOLE})", escaped(unit))),
        dropped=".,",
    )


def _converted(numbers: Sequence[Number], mark: Mark | None, unit: str) -> Reading:
    """With no `mark`, every number so far is whole, and the SQL must not accept a later point or comma."""
    texts = [number.text for number in numbers]
    if all(map(_is_integer, texts)):
        if any(len(text) > 18 and not -(2**63) <= int(text[:40]) < 2**63 for text in texts):
            return kept_as_text("it has whole numbers too long to store exactly")
        value = f"TRY_CAST({CELL} AS BIGINT)"
        return Reading("integer", guarded(_INTEGER, value, shortcut=f"{value}::VARCHAR = {CELL}"))
    if mark == "point" and all(map(_is_plain, texts)):
        return Reading("number", guarded(_PLAIN, f"TRY_CAST({CELL} AS DOUBLE)"))

    point = "," if mark == "comma" else "."
    whole = unit != "%" and not any(re.search(f"[{point}eEf]", number.digits) for number in numbers)
    digits = (_GROUPED if whole else _DIGITS)[mark] if mark else _grouped(" ")
    bare = f"replace({CELL}, '{unit}', '')" if unit else CELL
    unsigned = f"trim(regexp_replace({bare}, '[^-0-9eE{point}]', '', 'g'), '-')"
    signed = f"if(regexp_matches({CELL}, '^[^0-9]*[{_MINUS}(]|-[^0-9]*$'), '-', '') || {unsigned}"
    text = f"replace({signed}, ',', '.')" + (" || 'e-2'" if unit == "%" else "")
    parse = guarded(_dressed(digits, escaped(unit)), f"TRY_CAST({text} AS {'BIGINT' if whole else 'DOUBLE'})")
    if unit == "%":
        parse = f"CASE WHEN contains({CELL}, '%') OR {CELL} = '0' THEN {parse} END"
    reading = Reading("integer" if whole else "number", parse, unit=unit or None)
    return replace(reading, notes=(Note(_change(numbers, mark, unit)),))


def _change(numbers: Sequence[Number], mark: Mark | None, unit: str) -> str:
    if unit == "%":
        return "percents read as fractions (12% is 0.12)"
    example = max(numbers, key=lambda n: ("(" in n.text, bool(n.unit), not _is_integer(n.text)))
    value = f"{example.value(mark or 'point'):.15g}"
    return f"{shown(example.text)} read as {shown(value)}, and so on"
