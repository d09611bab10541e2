"""Numbers that the model typed into arithmetic on the data, and that nothing accounts for."""

from collections.abc import Iterable, Iterator

from quill.checks.figures import find_figures
from quill.checks.judge.backing import Backing, is_quoted
from quill.checks.judge.knowledge import Knowledge
from quill.checks.judge.record import Entry


def assumptions(entries: Iterable[Entry], known: Knowledge, answer: list[str]) -> Iterator[str]:
    """Amounts that these steps calculated with, which nothing backs and the answer does not own up to."""
    backing = Backing(known)
    stated = [*answer, *(item.text for item in known.retrieved)]
    for operand in sorted({operand for entry in entries for operand in entry.trace.assumed}):
        text = "; ".join(f"{size:.15g}" for size in operand)
        if not any(
            backing.step_showing(figure, text) or backing.is_given(figure) or is_quoted(figure, text, stated)
            for figure in find_figures(text)
        ):
            yield (
                f"Your code calculates with {operand[0]:.15g}, which you typed. Compute it from the table, "
                "or say in the answer that you assumed it."
            )
