"""Finds the numbers in a text, in any language. Only digits and symbols are read, never words."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%[-+,.\d]*[dfgs]")
"""A field of `str.format` or `%`, whose digits are no number."""
_SCALES = {
    "k": 1e3,
    "K": 1e3,
    "千": 1e3,
    "万": 1e4,
    "m": 1e6,
    "M": 1e6,
    "亿": 1e8,
    "億": 1e8,
    "B": 1e9,
    "bn": 1e9,
}
_SCALES |= {"%": 0.01, "％": 0.01, "‰": 0.001, "bps": 1e-4}
_SYMBOL = rf"[ \u00a0\u202f]?(?:[%％‰千万亿億]|(?:{'|'.join(filter(str.isascii, _SCALES))})(?![^\W\d]))"
_YEAR = r"(?:19|20)\d\d"
_TOKEN = re.compile(
    rf"""
    (?P<name> https?://\S+ | (?<![\w-])[\w-]{{1,80}}\.(?:png|csv|xlsx)\b | (?<=[A-Za-z])\d\d?(?![.,]?\d|%) )
  | (?P<date> {_YEAR}[-/]\d\d(?:[-/]\d\d)?(?:[T ]\d\d:\d\d(?::\d\d)?)? | \d\d?[-/.]\d\d?[-/.]{_YEAR} ) (?![\d%])
  | (?:(?<![\w)%])[-−])?
    (?P<digits> [1-9]\d{{0,2}} (?P<group>[,.'’_ \u00a0\u202f]) (?:(?<=,)\d\d,)* \d{{3}}
                (?:(?P=group)\d{{3}})* (?!\d) (?:(?!(?P=group))[.,]\d+)?
              | \d+(?:[.,]\d+)? | (?<![\w.])\.\d+ )
    (?:[eE](?P<power>[-+]?\d{{1,3}})(?!\d))?
    """,
    re.VERBOSE,
)
_SUFFIX = re.compile(rf"(?P<range> ?[-–] ?\d[\d.,]*)?(?P<symbol>{_SYMBOL})")
"""Both ends of "36-38%" share the symbol."""
_FLOAT_NOISE = re.compile(
    r"(?<![\w.,])(\d[\d,]{0,20}\.)(\d{0,12}?)(?:0{4,17}|9{4,17})\d{1,2}(?!\w|\.\d)", re.ASCII
)


@dataclass(frozen=True)
class Number:
    """A number as written. Its sign is ignored, since -3 is also written "fell by 3"."""

    text: str
    start: int
    end: int
    readings: tuple[tuple[float, float], ...]
    """Each size that the digits may mean, with the worth of the last digit: "1.234" has two. A date has its year."""
    scale: float = 1
    """What a symbol such as % or M multiplies it by."""
    is_date: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether it is a bare whole number, as a count, a year or a rank is written."""
        return self.text.isdecimal()

    @property
    def is_percent(self) -> bool:
        return self.scale == 0.01

    @property
    def value(self) -> float:
        """The size as Python would read the digits."""
        return self.readings[0][0]

    @property
    def digits(self) -> int:
        """How many significant digits it states."""
        return len(f"{self.value / self.readings[0][1]:.0f}")

    @cached_property
    def sizes(self) -> set[float]:
        return {size * scale for size, _ in self.readings for scale in (1, self.scale)}

    def is_rounded(self, value: float) -> bool:
        """Whether the value, rounded to the precision that this number states, gives this number."""
        return any(abs(value - size) <= unit * 0.5000001 for size, unit in self._roundings)

    def is_exactly(self, value: float) -> bool:
        """Whether it is the value, allowing for a word that scales it, such as "million" or "percent"."""
        scales = (
            (1, 0.01, 1e3, 1e6, 1e9) if self.scale == 1 and self.value >= 1 and not self.is_date else (1,)
        )
        return any(math.isclose(size * scale, value) for size in self.sizes for scale in scales)

    def is_coded_as(self, value: float) -> bool:
        """Whether code may spell it so: 1.1 or 0.9 for 10%, and 0.025 or 97.5 for a 95% interval."""
        if self.is_exactly(value):
            return True
        share = self.value / 100
        if not self.is_percent:
            return self.is_plain and share >= 0.1 and math.isclose(1 - share, value)
        forms = (1 + share, 1 - share, (1 + share) / 2, (1 - share) / 2)
        return any(math.isclose(form, value) for form in (*forms, *(100 * tail for tail in forms[2:])))

    @cached_property
    def _roundings(self) -> list[tuple[float, float]]:
        """A word that may scale it is not read. The more digits it has, the more scales it can be tried at."""
        roundings = []
        for size, unit in self.readings:
            digits = f"{size / unit:.0f}"
            scales = [1.0, self.scale]
            if self.scale == 1 and not self.is_date:
                scales += [1e6, 1e9] * (len(digits) > 1 and size >= 0.1) + [0.01, 1e3] * (
                    len(digits) > 2 or (unit < 1 and size >= 0.1)
                )
            if unit == 1 and not re.fullmatch(_YEAR, self.text) and not self.is_date:
                unit = 10.0 ** (len(digits) - max(len(digits.rstrip("0")), min(len(digits), 2)))
            roundings += [(size * scale, unit * scale) for scale in scales]
        return roundings


def find_numbers(text: str, start: int = 0, end: int | None = None) -> Iterator[Number]:
    """Yield the numbers between two offsets. Addresses, file names and short codes such as Q3 hold none."""
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        if match["date"]:
            year = max(map(float, re.findall(r"\d+", match[0])))
            yield Number(match[0], *match.span(), ((year, 1),), is_date=True)
        elif match["digits"] and (readings := tuple(_readings(match))):
            suffix = _SUFFIX.match(text, match.end())
            stop = suffix.end() if suffix and not suffix["range"] else match.end()
            scale = _SCALES[suffix["symbol"].strip()] if suffix else 1
            yield Number(text[match.start() : stop], match.start(), stop, readings, scale)


@lru_cache(maxsize=4096)
def numbers_in(text: str) -> list[Number]:
    return list(find_numbers(text))


def without_noise(text: str) -> str:
    """Drop the noise of binary fractions: `181,179.37000000002` becomes `181,179.37`."""

    def rounded(match: re.Match[str]) -> str:
        value = Decimal(match[0].replace(",", ""))
        if len(value.as_tuple().digits) not in (16, 17):
            return match[0]
        return format(value, f"{',' if ',' in match[1] else ''}.{len(match[2])}f")

    return _FLOAT_NOISE.sub(rounded, text)


def _readings(match: re.Match[str]) -> Iterator[tuple[float, float]]:
    digits, group, power = match["digits"], match["group"], int(match["power"] or 0)
    spellings = [digits.replace(group, "") if group else digits]
    if group in (".", ",") and len(re.findall(r"\D", digits)) == 1:  # The one mark may be the decimal mark.
        spellings.insert(group == ",", digits)
    for spelling in spellings:
        whole, _, decimals = spelling.replace(",", ".").partition(".")
        size, unit = float(f"{whole}.{decimals}e{power}"), float(f"1e{power - len(decimals)}")
        if 0 < unit < math.inf and math.isfinite(size / unit):
            yield size, unit
