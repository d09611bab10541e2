"""Where a value came from."""

from collections.abc import Iterable
from operator import or_
from typing import NamedTuple

from quill.checks.figures import Pool, blank_out, find_figures

_SMALL_CODES = frozenset(map(str, range(32)))


class Origin(NamedTuple):
    data: bool = False
    """It depends on the data."""
    carried: frozenset[str] = frozenset()
    """What the model typed, or worked out from what it typed, that may be in the value unchanged."""
    wording: frozenset[str] = frozenset()
    """The carried strings that would be there whatever the data held."""
    vouched: frozenset[str] = frozenset()
    """Text that was seen to come from the data on its way into the value."""
    typed_columns: frozenset[str] = frozenset()
    """The columns of numbers that the model made up, in what may otherwise be a real table."""
    repeated_columns: frozenset[str] = frozenset()
    """The columns from the "one" side of a one-to-many merge."""
    mistakes: frozenset[str] = frozenset()
    """The guards' warnings about how it was made."""
    assumed: frozenset[tuple[float, ...]] = frozenset()
    """The typed operands that it was calculated from, each with its parts: (0.21, 0.79) for `1 - 0.21`."""

    def __or__(self, other: "Origin") -> "Origin":
        return self if other is NOTHING or other is self else Origin(*map(or_, self, other))

    @property
    def influence(self) -> "Origin":
        """What passes to a result that this value steers but is no part of."""
        return Origin(self.data, mistakes=self.mistakes, assumed=self.assumed)

    def chosen_by(self, test: "Origin") -> "Origin":
        """A word that the data picks, such as "rose", is the data's. A figure is still the model's."""
        return self._replace(wording=frozenset()) | test.influence if test.data else self

    def as_codes(self) -> "Origin":
        """Small whole numbers that the data picks among are scores or settings, not results."""
        return self._replace(carried=self.carried - _SMALL_CODES)

    def column(self, name: str) -> "Origin":
        return self._replace(data=False) if name in self.typed_columns else self

    def shown_as(self, texts: Iterable[str]) -> "Origin":
        """The origin of the value once it has been turned into these texts."""
        if not self.data:
            return self | Origin(carried=frozenset(texts))
        # Counters, flags and filled gaps start from a typed 0 or 1.
        typed = Pool.of(self.carried - {"0", "1", "0.0", "1.0"})
        own = (blank_out(text, filter(typed.holds, find_figures(text)), " ") for text in texts)
        return self | Origin(vouched=frozenset(text for text in own if text.strip() not in self.wording))


NOTHING = Origin()
DATA = Origin(data=True)


def combined(origins: Iterable[Origin]) -> Origin:
    whole = NOTHING
    for origin in origins:
        whole |= origin
    return whole
