"""Takes the noise of binary arithmetic out of a figure that was written with all its digits."""

import re
from decimal import Decimal

_NOISY = re.compile(r"(?<![\w.,])(\d[\d,]{0,20}\.)(\d{0,12}?)(?:0{4,17}|9{4,17})\d{1,2}(?!\w|\.\d)", re.ASCII)
_DIGITS_OF_A_FLOAT = (16, 17)


def without_noise(text: str) -> str:
    """`181,179.37000000002` becomes `181,179.37`, and `2.9999999999999996` becomes `3`."""
    return _NOISY.sub(_rounded, text)


def _rounded(figure: re.Match[str]) -> str:
    value = Decimal(figure[0].replace(",", ""))
    if len(value.as_tuple().digits) not in _DIGITS_OF_A_FLOAT:
        return figure[0]
    return format(value, f"{',' if ',' in figure[1] else ''}.{len(figure[2])}f")
