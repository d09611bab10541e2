"""Where a value came from, and which parts of a text that leaves to the model's own typing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from quill.checks.figures import Figure, Pool, find_figures
from quill.checks.trace import COMPUTED

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+0#]?\d*(?:\.\d+)?[sdifger]|(?<=%)%")
_SMALL_CODES = frozenset(map(str, range(32)))


@dataclass(frozen=True)
class Origin:
    data: bool = False
    """It depends on the data."""
    carried: frozenset[str] = frozenset()
    """What the model typed, or worked out from what it typed, that may be in the value unchanged."""
    wording: frozenset[str] = frozenset()
    """The carried strings that would be there whatever the data held."""
    vouched: frozenset[str] = frozenset()
    """Text that was seen to come from the data on its way into the value."""
    typed_columns: frozenset[str] = frozenset()
    mistakes: frozenset[str] = frozenset()
    repeated_columns: frozenset[str] = frozenset()
    """The columns from the "one" side of a one-to-many merge."""
    assumed: frozenset[str] = frozenset()
    """The typed amounts that it was calculated from. Each lists an amount and what that was made of."""

    def __or__(self, other: "Origin") -> "Origin":
        if other is TYPED or other is self:
            return self
        return Origin(
            self.data or other.data,
            self.carried | other.carried,
            self.wording | other.wording,
            self.vouched | other.vouched,
            self.typed_columns | other.typed_columns,
            self.mistakes | other.mistakes,
            self.repeated_columns | other.repeated_columns,
            self.assumed | other.assumed,
        )

    @property
    def influence(self) -> "Origin":
        """What passes to a result that this value steers but is no part of."""
        return Origin(self.data, mistakes=self.mistakes, assumed=self.assumed)

    def chosen_by(self, test: "Origin") -> "Origin":
        """A word that the data picks, such as "rose", is the data's. A figure is still the model's."""
        return replace(self, wording=frozenset()) | test.influence if test.data else self

    def as_codes(self) -> "Origin":
        """Small whole numbers that the data picks among are scores or settings, not results."""
        return replace(self, carried=self.carried - _SMALL_CODES)

    def shown_as(self, texts: Iterable[str]) -> "Origin":
        """The origin of the value once it has been turned into these texts."""
        if not self.data:
            return self | Origin(carried=frozenset(texts))
        # Counters, flags and filled gaps start from a typed 0 or 1.
        typed = Pool.of(self.carried - {"0", "1", "0.0", "1.0"})
        own = (_cover(text, filter(typed.holds, find_figures(text)), " ") for text in texts)
        return self | Origin(vouched=frozenset(text for text in own if text.strip() not in self.wording))


TYPED = Origin()
DATA = Origin(data=True)


def join(origins: Iterable[Origin]) -> Origin:
    joined = TYPED
    for origin in origins:
        joined |= origin
    return joined


def typed_part(text: str, origin: Origin) -> str:
    """The text, with `COMPUTED` in place of each character that the model did not type."""
    if not origin.data:
        return text
    marks = [COMPUTED] * len(text)
    figures = find_figures(text)
    inside = {
        index for figure in figures for index in range(figure.start + 1, figure.end) if text[index].isdigit()
    }
    inside -= {figure.start + len(figure.text) - len(figure.text.lstrip("$€£¥₹-− ")) for figure in figures}
    pieces = {piece for literal in origin.wording for piece in (literal, *_PLACEHOLDER.split(literal))}
    for piece in pieces:
        # Bare digits, and words that the data also produced, say nothing about who put them there.
        if not re.search(r"[^\d\s.,-]", piece) or piece in origin.vouched:
            continue
        edges = r"(?<![^\W\d])" * piece[0].isalpha(), r"(?![^\W\d])" * piece[-1].isalpha()
        for match in re.finditer(
            re.escape(piece.strip() if piece.strip() == text else piece).join(edges), text
        ):
            if not inside.intersection(match.span()):
                marks[match.start() : match.end()] = match[0]
    for figure in _unvouched(figures, origin):
        marks[figure.start : figure.end] = figure.text
    return "".join(marks)


def without_typed_figures(text: str, typed: str) -> str:
    return _cover(text, (figure for figure in find_figures(text) if is_typed(figure, typed)), "_")


def is_typed(figure: Figure, typed: str) -> bool:
    """Whether the model typed the number itself, and not just its sign or unit."""
    digits = [index for index, letter in enumerate(figure.text, figure.start) if letter.isdigit()]
    return all(typed[index] != COMPUTED for index in digits or [figure.start])


def computed_part(output: str, origin: Origin) -> str:
    """The output, less the figures and whole lines that the model typed."""
    if not origin.data:
        return ""
    typed, vouched = (
        {line.strip() for text in texts for line in text.splitlines()}
        for texts in (origin.carried, origin.vouched)
    )
    kept = "\n".join(
        line for line in output.splitlines() if line.strip() in vouched or line.strip() not in typed
    )
    return _cover(kept, _unvouched(find_figures(kept), origin), "_")


def _unvouched(figures: list[Figure], origin: Origin) -> list[Figure]:
    typed = Pool.of(origin.carried)
    suspects = [figure for figure in figures if typed.holds(figure)]
    vouched = Pool.of(origin.vouched if suspects else ())
    return [figure for figure in suspects if not vouched.holds(figure)]


def _cover(text: str, figures: Iterable[Figure], filler: str) -> str:
    letters = list(text)
    for figure in figures:
        letters[figure.start : figure.end] = filler * len(figure.text)
    return "".join(letters)
