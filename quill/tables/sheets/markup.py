"""What a sheet says of its cells beyond their values. Rows and columns count from 0."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

Place = tuple[int, int]
Range = tuple[Place, Place]

_WIDTH = 1 << 14
_DOLLARS = {"c09": "A$", "1009": "C$", "c0c": "C$", "1409": "NZ$", "80a": "MX$", "1004": "S$", "c04": "HK$"}
_SYMBOL = re.compile(r"[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪₫₱₦฿₴]|\b(?:kr|zł|Kč|Ft|Rs|Rp)\b")
_CODE = re.compile(
    r"\b(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|SGD|HKD)\b"
)


class Format(NamedTuple):
    bold: bool = False
    indent: int = 0
    code: str = "General"
    """The number format, as Excel writes it."""

    @property
    def currency(self) -> str:
        code = self.code.partition(";")[0]
        if tagged := re.search(r"\[\$([^-\]]+)(?:-(\w+))?", code):
            return _DOLLARS.get((tagged[2] or "").lower().lstrip("0"), "$") if tagged[1] == "$" else tagged[1]
        shown = re.sub(r'\[[^\]]*\]|[_*].|["\\]', "", code)
        found = _SYMBOL.search(shown) or _CODE.search(shown)
        return found[0] if found else ""

    @property
    def digits(self) -> str:
        """The pattern of a code that is padded with zeros, such as `00000-0000`."""
        pattern = re.sub(r'["\\]', "", self.code.partition(";")[0])
        return pattern if re.fullmatch(r"00[-0 /]*", pattern) else ""

    @property
    def is_duration(self) -> bool:
        return re.match(r"(?i)(?:\[\$[^\]]*\])?(?:\[(?:h+|m+|s+)\]|mm?:ss)", self.code) is not None

    @property
    def matters(self) -> bool:
        """Whether it bears on how a table is read."""
        return bool(self.bold or self.indent or self.currency or self.digits or self.is_duration)


@dataclass
class Markup:
    merges: list[Range] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    sums: list[Place] = field(default_factory=list)
    """The formulas that add up cells of their own column."""
    unsaved: set[Place] = field(default_factory=set)
    """The formulas with no saved result."""
    _formats: "defaultdict[Format, array[int]]" = field(
        default_factory=lambda: defaultdict(lambda: array("q"))
    )

    def add(self, look: Format, row: int, column: int) -> None:
        self._formats[look].append(row * _WIDTH + column)

    def formatted(self, wanted: Callable[[Format], object]) -> Iterator[tuple[Place, Format]]:
        for look, places in self._formats.items():
            if wanted(look):
                yield from ((divmod(place, _WIDTH), look) for place in places)


def column_index(letters: str) -> int:
    index = 0
    for letter in letters:
        index = index * 26 + ord(letter) - 64
    return index - 1


def adds_own_column(formula: str, column: int) -> bool:
    """Whether a formula is the SUM or SUBTOTAL of a range of the column that it is in."""
    found = re.fullmatch(
        r"(?:SUM\(|SUBTOTAL\(\d+[,;] ?)([A-Z]+)(\d+):\1(\d+)\)", re.sub(r"[$\[\].=+]|of:", "", formula)
    )
    return found is not None and column_index(found[1]) == column
