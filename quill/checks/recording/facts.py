"""How the facts behind a value change as the value is used. Python and SQL share these rules."""

import re
from collections.abc import Collection, Iterable

from quill.checks.trace import Fact, has_data

Facts = frozenset[Fact]
NOTHING: Facts = frozenset()

_TYPED = ("value", "operand", "text")
_CONSTANTS = {365, 365.25, 1024, 3600, 86400, 1.645, 1.96, 2.576}
"""Units of time and bytes, and the normal distribution's usual quantiles. A small unit, such as 12, may be a guess."""
_FACTORS = _CONSTANTS | {0, 1, 0.01, 1e-3, 1e-6} | {10**power for power in range(2, 13)}
_NEUTRAL: dict[str, Collection[float]] = {"+": {0, 1, 2}, "*": _FACTORS, "/": _FACTORS | {2, 60}}
"""The numbers that claim nothing, by operator."""


def union(sets: Iterable[Facts]) -> Facts:
    return NOTHING.union(*sets)


def steering(facts: Facts, counts: bool = False) -> Facts:
    """Return the facts of a value that picks or orders rows, and so puts none of its typed numbers in the result."""
    return frozenset(
        fact._replace(
            kind="count" if counts and fact.kind == "value" and fact.value.isdecimal() else "threshold",
            column="",
        )
        if fact.kind in _TYPED
        else fact._replace(column="")
        for fact in facts
        if fact.kind not in ("built", "repeated")
    )


def deciding(facts: Facts) -> Facts:
    """Return the facts of a value that only decides what runs, or whose size is taken. Its typed parts are lost."""
    return steering(frozenset(fact for fact in facts if fact.kind not in _TYPED))


def for_judge(facts: Iterable[Fact]) -> Facts:
    """Leave out the facts that can't bear on a number, to keep the trace small."""
    return frozenset(
        fact
        for fact in facts
        if fact.kind not in ("built", "repeated", "file")
        and (fact.kind not in ("text", "threshold") or re.search(r"\d", fact.value))
    )


def whole_only(facts: Facts) -> Facts:
    """Return the facts of a table's rows, without those of any one column."""
    return frozenset(fact for fact in facts if not fact.column)


def literal_operand(fact: Fact, operator: str) -> Fact:
    """Return the fact of a number written directly in arithmetic. A unit, as in `* 100` or `/ 365`, claims nothing."""
    return fact._replace(kind="count") if float(fact.value) in _NEUTRAL[operator] else fact


def named_factor(facts: Facts) -> Facts:
    """Return the facts of a variable that is multiplied. A round number there may be data, as a constant is not."""
    return frozenset(
        fact._replace(kind="count") if fact.kind == "value" and float(fact.value) in _CONSTANTS else fact
        for fact in facts
    )


def arithmetic(left: Facts, right: Facts) -> Facts:
    """Return the facts of a sum or product. A typed number that meets the data becomes an operand."""
    if has_data(left) == has_data(right):
        return frozenset(fact for fact in left | right if fact.kind != "repeated")
    data, typed = (left, right) if has_data(left) else (right, left)
    return data | {fact._replace(kind="operand") if fact.kind == "value" else fact for fact in typed}


def in_column(facts: Facts, column: str) -> Facts:
    """Tie the model's own numbers to the column that holds them, so that other columns stay clear of them."""
    return frozenset(
        fact._replace(column=column, detail=column if fact.kind == "random" else fact.detail)
        if fact.kind in (*_TYPED, "random", "assumed", "built")
        else fact
        for fact in facts
    )


def using(facts: Facts, columns: Collection[str] | None = None, only: bool = False) -> Facts:
    """Make the facts of these columns (or of all) facts of the whole value. `only` drops other columns' facts."""
    return frozenset(
        fact._replace(column="") if fact.column and (columns is None or fact.column in columns) else fact
        for fact in facts
        if not (only and columns and fact.column and fact.column not in columns)
    )
