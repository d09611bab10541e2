"""Numbers that the model typed into arithmetic or a chart among the data, and that nothing accounts for.

A large one stands for data, such as last year's revenue, and is refused. A small one may be an invented rate or
an honest conversion, which look alike, so the reader is told of it instead.
"""

from collections.abc import Iterable
from typing import NamedTuple

from quill.checks.figures import Pool, find_figures
from quill.checks.judge.backing import Backing
from quill.checks.judge.knowledge import Knowledge
from quill.checks.judge.record import Entry

_LARGE = 10_000
_LISTED = 5
_REFUSAL = (
    "Your code calculates with {:.15g}, which you typed. "
    "Compute it from the table, or say in the answer that you assumed it."
)
_CAVEAT = "The code uses {}, supplied by the model and not by the data, the question or a source."


class Assumptions(NamedTuple):
    refusals: list[str]
    caveats: list[str]


def assumptions(entries: Iterable[Entry], known: Knowledge) -> Assumptions:
    """Of these steps. An operand is accounted for if it is backed like a figure, or the answer states it."""
    operands = {operand for entry in entries for operand in entry.trace.assumed}
    if not operands:
        return Assumptions([], [])
    backing = Backing(known)
    stated = [*known.last.trace.masks.values(), *known.questions, *(item.text for item in known.retrieved)]
    figures = (figure for text in stated for figure in find_figures(text))
    forms = Pool(size for figure in figures for size in figure.forms_in_code())

    def is_accounted_for(size: float) -> bool:
        [figure] = find_figures(text := f"{size:.15g}")
        return bool(forms.near(size, 1e-12) or backing.step_showing(figure, text) or backing.is_given(figure))

    # A small part, such as a rate, does not account for a large one.
    deciding = ([size for size in operand if size >= _LARGE] or operand for operand in operands)
    sizes = sorted({parts[0] for parts in deciding if not any(map(is_accounted_for, parts))})
    refusals = [_REFUSAL.format(size) for size in sizes if size >= _LARGE]
    small = [f"{size:.15g}" for size in sizes if size < _LARGE]
    return Assumptions(refusals, [_CAVEAT.format(", ".join(small[:_LISTED]))] if small else [])
