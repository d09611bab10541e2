"""The record of one step: all that crosses from the kernel to the judge."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from quill.checks.codes import GuardCode
from quill.contract.base import Frozen


class Fact(NamedTuple):
    """One thing that went into a value.

    data        a table or a tool's result, by name; `detail` is an argument that it was loaded with
    value       a typed number that may come out unchanged
    operand     a typed number that the data was added to or multiplied by
    text        a typed string that may come out unchanged
    threshold   a typed number or string that only steered the work, as in a filter
    count       a typed position, number of rows or unit, such as the 5 of `head(5)`
    assumed     a value declared with `assumed()`; `detail` is the reason
    random      random draws; `detail` names the column in which they were stored
    statistics  a function of scipy.stats or statsmodels
    warning     a guard's finding, worded for the reader; `detail` is advice for the model
    unmatched   a warning that a filter looked for a text that no row has
    repeated    a column whose values a one-to-many merge repeated
    file        the name under which `save_table` saved its argument
    built       a recorded text, by the number of the expression that built it
    """

    kind: Literal[
        "data", "value", "operand", "text", "threshold", "count", "assumed",
        "random", "statistics", "warning", "unmatched", "repeated", "built", "file",
    ]  # fmt: skip
    value: str = ""
    step: int = 0
    line: int = 0
    detail: str = ""
    column: str = ""
    """The one column or key of the value that this fact is about, if it is not about the whole."""
    guard: GuardCode | None = None


def of_kind(facts: Iterable[Fact], *kinds: str) -> list[Fact]:
    return sorted(fact for fact in facts if fact.kind in kinds)


def has_data(facts: Iterable[Fact]) -> bool:
    return any(fact.kind == "data" for fact in facts)


class Origin(NamedTuple):
    """An expression of the model's code, and all that went into its value. Typed text has no facts."""

    step: int = 0
    line: int = 0
    code: str = ""
    facts: frozenset[Fact] = frozenset()


class Part(NamedTuple):
    """A stretch of text that one expression produced."""

    text: str
    origin: Origin

    @property
    def is_computed(self) -> bool:
        return has_data(self.origin.facts)


class Trace(Frozen):
    output: list[Part] = []
    """What the model is shown."""
    texts: dict[str, list[Part]] = {}
    """Each text of the step's answer, if it gave one."""
    answer: frozenset[Fact] = frozenset()
    printed: frozenset[Fact] = frozenset()
    plotted: list[frozenset[Fact]] = []
    """One set for each series that was drawn."""
    events: list[Fact] = []
    """What happened while the step ran: tables read, assumptions declared and warnings."""
    reads: set[str] = set()
    """Variables that the step may use before it sets them."""
    binds: set[str] = set()
    """Variables that it surely sets afresh."""
    changes: set[str] = set()
    """Variables that it may set or alter."""
    p_value: float = 1
    """The smallest p-value that the step's tests gave."""
    read_clock: bool = False
    saved: dict[str, frozenset[Fact]] = {}
    """The facts of each table that it saved, by file name."""

    @property
    def warnings(self) -> list[str]:
        """The guards' warnings, in words for the model."""
        return [f"{fact.value} {fact.detail}" for fact in of_kind(self.events, "warning", "unmatched")]

    @property
    def guards(self) -> list[tuple[GuardCode, int]]:
        """The code and line of each warning. They hold nothing from the data."""
        return [(fact.guard, fact.line) for fact in self.events if fact.guard]

    @property
    def unmatched(self) -> list[Fact]:
        """The filters that looked for a text that no row has."""
        return of_kind(self.events, "unmatched")

    @property
    def tables(self) -> set[str]:
        return {fact.value for fact in of_kind(self.events, "data") if fact.value}

    @property
    def readings(self) -> set[tuple[str, str]]:
        """Each table that the step loaded in a way of its own, with each argument: `dates=dmy`."""
        return {(fact.value, fact.detail) for fact in of_kind(self.events, "data") if fact.detail}

    def parts(self, text: str) -> list[Part]:
        """Return the parts of one of the answer's texts. A text that was not recorded counts as typed."""
        return self.texts.get(text, [Part(text, Origin())])
