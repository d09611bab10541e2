"""Tells the numbers that a model makes up from the units and constants of any calculation."""

import ast
import math

from quill.checks.figures import Figure, Pool, find_figures
from quill.checks.watch.flow.origin import NOTHING, Origin

_UNITS = Pool([0, 1, 2, 3, 4, 7, 12, 24, 52, 60, 100, 365, 1e3, 1e6, 1e9])
_CONSTANTS = Pool([1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.5, 1.645, 1.96, 2.576, 365.25, 1024, 1440])
"""Not 0.1, which is likelier to be a rate of 10% than a change of units."""


def own_figures(origin: Origin) -> list[Figure]:
    figures = (figure for text in origin.carried for figure in find_figures(text))
    return [figure for figure in figures if not _UNITS.near(abs(figure.value))]


def assumed(operand: Origin) -> Origin:
    """Marks a typed operand of arithmetic on the data, such as a rate or last year's revenue."""
    sizes = sorted({abs(figure.value) for figure in own_figures(operand)})
    chosen = tuple(size for size in sizes if not _is_ordinary(size))
    return Origin(assumed=frozenset({chosen})) if chosen else NOTHING


def _is_ordinary(size: float) -> bool:
    """Whether any calculation might hold it: a constant, a count of days, a year, seconds, bytes or 10^n."""
    if size % 1:  # One with endless digits was worked out from others, as 1 / 12 is.
        return _CONSTANTS.near(size) or (size < 1000 and round(size, 6) != round(size, 12))
    is_unit = size % 3600 == 0 or size % 2**20 == 0 or math.log10(size).is_integer()
    return size <= 31 or 1900 <= size <= 2100 or is_unit or _CONSTANTS.near(size)


def typed_column(key: ast.expr | None, value: ast.expr, origin: Origin) -> Origin:
    """Marks a column of numbers that the model made up, so that it is known inside a real table."""
    numbers = not origin.data and not origin.wording and not isinstance(value, ast.Constant)
    if isinstance(key, ast.Constant) and numbers and len(origin.carried) > 1:
        return Origin(typed_columns=frozenset({str(key.value)}))
    return NOTHING
