"""The numbers in a text, each with the precision at which it is stated."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from quill.checks.trace import COMPUTED

MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?:19|20)\d\d"
_ENDS = r"(?![\d%]|[.,]\d)"
_DATE = rf"""
    \d{{4}}[-/.]\d\d?[-/.]\d\d?T? | {_YEAR}[-/](?:\d\d|W\d\d?){_ENDS} | \d\d?[-/.]\d\d?[-/.]{_YEAR}
  | \d\d?/\d\d?/\d\d\b | \d\d?/{_YEAR}\b | \d\d?:\d\d(?::\d\d(?:\.\d+)?)?{_ENDS} | \d\d?\ ?[ap]\.?m\b
  | {_DAY}(?:[-–]{_DAY})?[ -]{MONTH}\b | {MONTH}\.?[ -]{_DAY}(?:[-–]{_DAY})?{_ENDS}
  | \d{{4}}年 | \d\d?[月日] | {_YEAR}s\b
"""
_SCALES = {
    **dict.fromkeys(["k", "thousand", "千"], 1e3),
    **dict.fromkeys(["m", "mn", "mm", "mio", "million"], 1e6),
    **dict.fromkeys(["millions", "millionen", "millón", "millones", "milhão", "milhões", "milioni"], 1e6),
    **dict.fromkeys(["mrd", "milliard", "milliards", "milliarden"], 1e9),
    **dict.fromkeys(["b", "bn", "billion"], 1e9),
    **dict.fromkeys(["t", "tn", "trillion"], 1e12),
    **{"万": 1e4, "亿": 1e8, "lakh": 1e5, "crore": 1e7, "hundred": 1e2},
}
_ONES = "one two three four five six seven eight nine ten"
_TEENS = "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELLED = dict(zip(f"{_ONES} {_TEENS} {_TENS}".split(), [*range(1, 20), *range(20, 100, 10)], strict=True))
_WORD = "|".join(SPELLED)
_LONG_SCALE = rf"(?i:{'|'.join(word for word in _SCALES if len(word) > 2)}|bn|mn)\b"
_PERCENT = r"(?:\ ?[%％]|[ -]?(?i:per\ ?cent(?:age)?|pct|pp|pts?)\b|(?:(?<=\.\d)|(?<=\.\d\d))\ points?\b)"
_DOTTED = r"[1-9]\d{0,2}(?:\.\d{3}){2,}(?!\.?\d)"
_TOKEN = re.compile(
    rf"""
    (?P<skip> https?://\S+ | (?<![\d.,])(?:{_DATE}) | \d+(?:st|nd|rd|th)\b
      | (?!{_DOTTED})\d+(?:\.\d+){{2,}}(?![\d,])
      | (?<![\w-])[\w-]{{1,80}}\.(?:png|svg|jpg|csv|xlsx?|json|parquet|md|pdf)\b
      | (?<![A-Za-z])(?!(?:USD|EUR|GBP|JPY|CNY|INR|CHF|Rs|x)\d)
        (?:[A-Za-z_]+|[A-Z]+-|[A-Z][a-z]+-)\d[A-Za-z\d_]*(?:-\d+)*(?![.,]?\d|%) )
  | (?P<sign>(?<![\w)%])[-−])? (?P<currency>[$€£¥₹]\ ?)? (?P<late_sign>(?<=[$€£¥₹])[-−])?
    (?: (?P<digits> \d{{1,3}}(?:\.\d{{3}})+,\d+ | {_DOTTED}
          | \d{{1,3}}(?:(?:,\d\d)*(?:[,_'\u00a0\u202f]\d{{3}})+)(?!\d)
            (?:\.\d+)? | \d+,\d\d?(?=\ ?[%€]) | \d+(?:\.\d+)? | (?<![\w.])\.\d+ )
        (?:[eE](?P<power>[-+]?\d{{1,3}})(?!\d))?
      | \b(?P<spelled>(?i:(?:{_WORD})(?:[ -](?:{_WORD}))?))(?=\ {_LONG_SCALE}|{_PERCENT}) )
    (?P<scale> \ ?{_LONG_SCALE} | (?:MM|[kKmMbBT])\b | \ [KMB]\b | [千万亿] )?
    (?P<percent> {_PERCENT} | (?P<basis>\ ?bps?\b|\ basis\ points?\b) )?
    """,
    re.VERBOSE | re.ASCII,
)
_CONTINENTAL = re.compile(
    r"(?<![\d.,])(?:[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+(?:,\d+)?|0,\d+|\d+,(?!\d{3}\b)\d+)(?![.,]?\d)"
)
_RANGE = re.compile(r" ?[-–] ?| to ")
_SLACK = 1 + 1e-9


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    end: int
    value: float
    unit: float
    """What the last stated digit is worth: 100,000 for "1.2M"."""
    scale: float = 1
    percent: bool = False
    currency: bool = False

    @property
    def plain(self) -> bool:
        """A bare whole number, as a count, a year, a rank or an id is written."""
        return self.text.isdigit()

    def readings(self) -> list[tuple[float, float]]:
        """Each size that it may stand for, with its unit: 12% is 12 or 0.12, and 1.2M may be 1.2."""
        divisors = {1.0, self.scale, 100.0 if self.percent else 1.0}
        return [(abs(self.value) / divisor, self.unit / divisor) for divisor in divisors]

    def forms_in_code(self) -> list[float]:
        """The numbers that code may use for it: 1.1 or 0.9 for 10%, and 0.025 or 0.975 for a 95% interval."""
        sizes = [size for size, _ in self.readings()]
        if self.percent:
            more, less = 1 + abs(self.value) / 100, abs(1 - abs(self.value) / 100)
            sizes += [more, less, more / 2, less / 2]
        return sizes

    def is_typed(self, mask: str) -> bool:
        """Whether the model typed the number itself, and not just its sign or unit."""
        digits = [index for index, letter in enumerate(self.text, self.start) if letter.isdigit()]
        return all(mask[index] != COMPUTED for index in digits or [self.start])


class Pool:
    """Values that a figure can be looked up in. Signs are ignored, since -3 is written "fell by 3"."""

    def __init__(self, values: Iterable[float]) -> None:
        self._sizes = sorted({abs(value) for value in values})

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Pool":
        return cls(sizes_in(texts))

    def holds(self, figure: Figure) -> bool:
        """Whether some value rounds to the figure."""
        return any(self.near(size, unit / 2) for size, unit in figure.readings())

    def holds_exactly(self, figure: Figure) -> bool:
        return any(self.near(size) for size, _ in figure.readings())

    def near(self, size: float, distance: float = 0) -> bool:
        distance = distance * _SLACK + size * 1e-14
        index = bisect_left(self._sizes, size - distance)
        return index < len(self._sizes) and self._sizes[index] <= size + distance


def find_figures(text: str) -> list[Figure]:
    """Every number, apart from those in dates, times, ordinals, addresses and codes such as "Q3"."""
    found = (_figure(match) for match in _TOKEN.finditer(text) if not match["skip"])
    figures = [figure for figure in found if math.isfinite(figure.value)]
    for index, (low, high) in enumerate(pairwise(figures)):
        bare = low.scale == 1 and not low.percent
        if bare and (high.percent or high.scale > 1) and _RANGE.fullmatch(text, low.end, high.start):
            # The ends of "36-38%" and "1.2 to 1.5M" share a unit; those of "900 to 1.2k" don't.
            scale = high.scale if abs(low.value) * high.scale < 10 * abs(high.value) else 1
            figures[index] = replace(
                low, value=low.value * scale, unit=low.unit * scale, scale=scale, percent=high.percent
            )
    return figures


def sizes_in(texts: Iterable[str]) -> Iterator[float]:
    return (size for text in texts for figure in find_figures(text) for size, _ in figure.readings())


def blank_out(text: str, figures: Iterable[Figure], filler: str) -> str:
    letters = list(text)
    for figure in figures:
        letters[figure.start : figure.end] = filler * len(figure.text)
    return "".join(letters)


def in_english(text: str) -> str:
    """The text, as long as it was, reading "1.234", "1 234" and "2,5" as much of Europe does."""
    marks = str.maketrans(",. \u00a0\u202f", ".,,,,")
    return _CONTINENTAL.sub(lambda number: number[0].translate(marks), text)


def _figure(match: re.Match[str]) -> Figure:
    if match["spelled"]:
        digits = str(sum(SPELLED[word] for word in re.split("[ -]", match["spelled"].lower())))
    elif re.fullmatch(rf"[\d.]*\.\d{{3}},\d+|\d+,\d\d?|{_DOTTED}", match["digits"]):
        digits = match["digits"].replace(".", "").replace(",", ".")
    else:
        digits = re.sub(r"[^\d.]", "", match["digits"])
    power = int(match["power"] or 0)
    scale = _SCALES[match["scale"].strip().lower()] if match["scale"] else 1.0
    scale /= 100 if match["basis"] else 1
    sign = -1 if match["sign"] or match["late_sign"] else 1
    return Figure(
        text=match[0],
        start=match.start(),
        end=match.end(),
        value=sign * float(f"{digits}e{power}") * scale,
        unit=float(f"1e{power - len(digits.partition('.')[2])}") * scale,
        scale=scale,
        percent=bool(match["percent"]),
        currency=bool(match["currency"]),
    )
