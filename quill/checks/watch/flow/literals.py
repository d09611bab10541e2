"""Tells the numbers that a model makes up from the units and constants of any calculation."""

import ast
import math

from quill.checks.figures import Figure, Pool, find_figures
from quill.checks.watch.flow.origin import NOTHING, Origin

_UNITS = Pool([0, 1, 2, 3, 4, 7, 12, 24, 52, 60, 100, 365, 1e3, 1e6, 1e9])
_AMOUNT = 10_000


def own_figures(origin: Origin) -> list[Figure]:
    figures = (figure for text in origin.carried for figure in find_figures(text))
    return [figure for figure in figures if not _UNITS.near(abs(figure.value))]


def assumed(operand: Origin) -> Origin:
    """Marks a typed amount, such as last year's revenue. Powers of ten, seconds and bytes are units."""
    sizes = sorted({abs(figure.value) for figure in own_figures(operand)})
    amounts = tuple(
        size for size in sizes if size >= _AMOUNT and math.log10(size) % 1 and size % 3600 and size % 2**20
    )
    return Origin(assumed=frozenset({amounts})) if amounts else NOTHING


def typed_column(key: ast.expr | None, value: ast.expr, origin: Origin) -> Origin:
    """Marks a column of numbers that the model made up, so that it is known inside a real table."""
    numbers = not origin.data and not origin.wording and not isinstance(value, ast.Constant)
    if isinstance(key, ast.Constant) and numbers and len(origin.carried) > 1:
        return Origin(typed_columns=frozenset({str(key.value)}))
    return NOTHING
