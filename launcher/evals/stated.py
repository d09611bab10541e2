"""The numbers that a text states. It shares no code with the sandbox's checks, which it measures."""

import re
from dataclasses import dataclass

_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_NUMBER = re.compile(
    rf"""
    \d{{4}}-\d\d(?:-\d\d)?\b | \d\d?[./]\d\d?[./]\d{{4}} | \d\d:\d\d(?::\d\d)? | (?<=[\w.%)]\ )\[\d\d?\]
  | (?<=[\w.%)])\[\d\d?\] | \b(?P<word>(?a:{"|".join(_WORDS)}))\b | [a-z_]\w*(?:-\d+)?
  | (?P<sign>(?<![\w%])[-−][$€£]?)?
    (?P<digits>
        (?P<german>\d{{1,3}}(?:\.\d{{3}})+,\d+ | \d{{1,3}}(?:\.\d{{3}}){{2,}} | \d+,\d\d?(?![\d,]))
      | \d{{1,3}}(?:[,'\u00a0\u202f\u2009]\d{{3}})+(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | \.\d+
    )
    (?:e(?P<power>[-+]?\d\d?)\b)?
    (?:\ ?(?P<scale>{"|".join(_SCALES)})\b | \ ?(?P<percent>%|per\ ?cent))?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CLOSE = 0.01
_SLACK = 1e-6
"""Expected values are stored to six decimals."""


@dataclass(frozen=True)
class Stated:
    value: float
    step: float
    """The place value of its last digit."""
    percent: bool = False

    def rounds(self, exact: float) -> bool:
        """Whether it is `exact` rounded: to within 1%, or to two significant digits with decimals."""
        error = abs(self.value - exact)
        fine = error <= _CLOSE * abs(exact) or (self.step < 1 and abs(self.value) >= 9.99 * self.step)
        return error <= _SLACK * min(1, abs(exact)) or (error <= self.step / 2 + _SLACK and fine)


def numbers_in(text: str) -> list[Stated]:
    """Find the numbers that a text states. Dates, times, citations and codes such as Q3 are not numbers."""
    return [_stated(found) for found in _NUMBER.finditer(text) if found["digits"] or found["word"]]


def _stated(found: re.Match[str]) -> Stated:
    if found["word"]:
        return Stated(_WORDS.index(found["word"].lower()) + 2, 1)
    digits = found["digits"].replace(".", "").replace(",", ".") if found["german"] else found["digits"]
    whole, _, decimals = re.sub(r"[^\d.]", "", digits).partition(".")
    scale = _SCALES.get((found["scale"] or "").lower(), 1) * 10.0 ** int(found["power"] or 0)
    # "3,712,000" is given to the nearest thousand.
    step = 10.0 ** -len(decimals) if decimals or not whole.endswith("000") else 1000
    value = float(f"{whole}.{decimals}0") * scale
    return Stated(-value if found["sign"] else value, step * scale, bool(found["percent"]))
