"""Coarse stand-ins for values: a text's shape, a range rounded outward and a rough count."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cache

from quill.contract.tables import Cell

_SHAPE_CHARACTERS = 26
_MOST_SHAPES = 3
_LARGEST_CODE = 12
"""Whole numbers up to this are flags, ratings or months, whose ends many rows share."""
_NATURAL_ENDS = (0, 1, 100)
_YEARS = range(1800, 2101)


@cache
def _symbol(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LM":
        return "A" if category == "Lu" else "a"
    if category[0] in "NZ" or character.isspace():
        return "9" if category[0] == "N" else " "
    return character if category[0] == "P" or category in ("Sc", "Sm", "Sk") else "*"


def shape(text: str) -> str:
    """`Jo Wilkinson` gives `Aaaa Aaaa`, and `LS1 4AP` gives `AA9 9AA`. The length of a word is not kept."""
    form = re.sub(r"a+", "aaa", "".join(map(_symbol, text[: 4 * _SHAPE_CHARACTERS])))
    form = re.sub(r"(A{4})A+|([^\w\s]{2})[^\w\s]+", lambda run: run[1] or run[2], form)
    return form if len(form) <= _SHAPE_CHARACTERS else f"{form[:_SHAPE_CHARACTERS]}…"


def common_shapes(texts: Iterable[str]) -> list[str]:
    """The commonest shapes, with one place kept for a stray word among numbers or the reverse."""
    shapes = [form for form, _ in Counter(map(shape, texts)).most_common()]
    # Long texts all differ, and one shows what they are like.
    shapes = [form for i, form in enumerate(shapes) if not (i and form.endswith("…"))]
    odd = [form for form in shapes if ("9" in form) != ("9" in shapes[0])][:1]
    return [form for form in shapes if form not in odd][: _MOST_SHAPES - len(odd)] + odd


def rough(count: int) -> str:
    """A count to one significant figure."""
    return str(count) if count < 10 else f"about {int(float(f'{count:.0e}')):,}"


def outer_range(low: Cell, high: Cell) -> str:
    """A range that holds both ends and gives neither."""
    if (
        isinstance(low, str)
        and isinstance(high, str)
        and (years := re.findall(r"^\d{4}(?=-)", f"{low}\n{high}", re.M))
    ):
        length = len("2024-01" if int(years[-1]) - int(years[0]) < 3 else "2024")
        return f"{low[:length]} to {high[:length]}"
    if hours := re.fullmatch(r"(-?)(\d+):\S+ -?(\d+):\S+", f"{low} {high}"):
        return f"{-int(hours[2]) - 1 if hours[1] else int(hours[2])} to {int(hours[3]) + 1} hours"
    if isinstance(low, int) and isinstance(high, int):
        if -_LARGEST_CODE <= low < high <= _LARGEST_CODE:
            return f"{low} to {high}"
        if low in _YEARS and high in _YEARS:
            return f"{(low - 1) // 5 * 5} to {high // 5 * 5 + 5}"
    return f"{_beyond(low, ROUND_FLOOR)} to {_beyond(high, ROUND_CEILING)}"


def _beyond(end: Cell, rounding: str) -> str:
    """The next number of one significant figure, going outward."""
    if not isinstance(end, int | float):
        return "-inf" if rounding == ROUND_FLOOR else "inf"
    if end in _NATURAL_ENDS:
        return str(int(end))
    exact = Decimal(str(end))
    nudged = exact.next_minus() if rounding == ROUND_FLOOR else exact.next_plus()
    bound = nudged.quantize(Decimal(1).scaleb(nudged.adjusted()), rounding)
    return f"{bound.normalize():f}" if abs(bound.adjusted()) < 12 else f"{bound:.0e}"
