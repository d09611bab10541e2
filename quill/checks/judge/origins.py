"""Decides whether a number is computed, quoted or assumed, from the facts of the expression that gave it."""

import re
from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from typing import Literal, NamedTuple

from quill.checks.judge.quotes import Place, Quotes, is_coded_in, states
from quill.checks.judge.record import Entry
from quill.checks.judge.refusal import Refusal
from quill.checks.numbers import FORMAT_FIELD, Number, numbers_in
from quill.checks.trace import Fact, Origin, has_data, of_kind
from quill.contract.report import Assumption

SIMULATED = "Simulated: it rests on random numbers that the code drew, and not on the data alone."
UNDECLARED = "A number in the code, supplied by the model and not by the data, the question or a source."
_LARGE = 10_000
"""A typed operand this large stands for data. A smaller one may be a rate or a conversion, and is shown as assumed."""
_TABLE_ROW = re.compile(r"^(?!.*dtype)\S.*\d", re.MULTILINE)
_NEGLIGIBLE = 1e-5
"""As is the small number that keeps a divisor from being zero."""
_ROW_NUMBER = re.compile(r"^(\d+)(?= )", re.MULTILINE)
_RANDOM = Refusal(
    "random_figure",
    "The answer rests on random numbers, which are not data. If the data can't answer, say so with unanswerable=True."
    ' If a simulation is wanted, declare the draws: assumed(draws, "simulated, because ...").',
)


class Basis(NamedTuple):
    """What a number rests on."""

    kind: Literal["computed", "quoted", "assumed"]
    place: Place
    assumptions: tuple[Assumption, ...] = ()
    shown_by: tuple[int, ...] = ()
    """The steps from whose output it, or a number in its expression, was retyped."""
    warnings: tuple[Fact, ...] = ()
    refusal: Refusal | None = None


def assumed(assumptions: Iterable[Assumption], step: int | None = None, line: int | None = None) -> Basis:
    own = tuple(dict.fromkeys(assumptions))
    return Basis("assumed", Place(" ".join(dict.fromkeys(one.why for one in own)), step, line), own)


class Origins:
    def __init__(self, quotes: Quotes, seen: list[Entry], caveats: list[str]) -> None:
        """`seen` is the steps whose output the model has seen."""
        self._quotes, self._seen, self._caveats = quotes, seen, caveats

    def of_expression(self, number: Number, origin: Origin) -> Basis | None:
        """Return the basis of a number that an expression gave, or None if it only passed a typed number on."""
        facts = origin.facts
        texts = (FORMAT_FIELD.sub(" ", fact.value) for fact in of_kind(facts, "text"))
        if any(number.is_rounded(value) for value in _typed_values(facts)) or any(
            number.sizes & typed.sizes for text in texts for typed in numbers_in(text)
        ):
            return None
        declared = of_kind(facts, "assumed")
        if same := [
            one for one in declared if [number.is_rounded(n.value) for n in numbers_in(one.value)] == [True]
        ]:
            origin = origin._replace(facts=facts.difference(declared).union(same))  # One round of a loop.
        return self.of_facts(origin)

    def of_facts(self, origin: Origin) -> Basis | None:
        """Return the basis of an expression's value, or None if it rests on typed numbers alone."""
        facts = origin.facts
        declared = [Assumption(value=fact.value, why=fact.detail) for fact in of_kind(facts, "assumed")]
        inputs = {value: self._quoted_input(value, origin) for value in _typed_values(facts)}
        quoted = [basis for basis in inputs.values() if basis]
        unknown = [value for value, basis in inputs.items() if not basis]
        is_random = bool(of_kind(facts, "random"))
        if not (has_data(facts) or declared or is_random) and (unknown or not quoted):
            return None
        refusals = [basis.refusal for basis in quoted]
        assumptions = declared + [one for basis in quoted for one in basis.assumptions]
        if is_random:
            assumptions.append(Assumption(value="random draws", why=SIMULATED))
            refusals.append(None if declared or self._caveats else _RANDOM)
        for value in unknown:
            reason = next((text for text in self._caveats if is_coded_in(value, text)), None)
            assumptions.append(Assumption(value=f"{value:.15g}", why=reason or UNDECLARED))
            if value >= _LARGE and not reason:
                why = f"Your code calculates with {value:.15g}, which you typed. Compute it, cite it, or "
                refusals.append(Refusal("typed_operand", f'{why}write assumed({value:.15g}, "why").'))
        at = origin.step or None, origin.line or None
        # A reading of the question is listed, but leaves the figure the data's.
        if (
            is_random
            or any(numbers_in(one.value) for one in assumptions)
            or (declared and not has_data(facts))
        ):
            basis = assumed(assumptions, *at)
        elif has_data(facts):
            basis = Basis("computed", Place(origin.code, *at))
        else:
            basis = Basis("quoted", Place(f"arithmetic on numbers from {quoted[0].place.source}", *at))
        return basis._replace(
            assumptions=tuple(dict.fromkeys(assumptions)),
            shown_by=tuple(step for one in quoted for step in one.shown_by),
            warnings=(*of_kind(facts, "warning", "unmatched"), *(w for one in quoted for w in one.warnings)),
            refusal=next(filter(None, refusals), None),
        )

    def in_output(self, number: Number, before: int | None = None) -> Basis | None:
        """Find the number in output that the model saw. It is no better than what was printed."""
        found = []
        for entry in reversed(self._seen):
            step = entry.step.number
            for part in entry.trace.output if before is None or step < before else ():
                for seen in shown_numbers(part.text) if part.origin.facts else ():
                    if states(number, seen) and (basis := self.of_expression(seen, part.origin)):
                        if basis.kind != "assumed":
                            place = Place(f"the output of step {step}", step, part.origin.line or None)
                            basis = basis._replace(kind="quoted", place=place)
                        found.append(
                            (number.value != seen.value, basis._replace(shown_by=(*basis.shown_by, step)))
                        )
        return min(found, key=lambda one: (one[0], one[1].kind == "assumed"))[1] if found else None

    def _quoted_input(self, value: float, origin: Origin) -> Basis | None:
        """Find where a number in the code is from. Among data, a short one matches output too often by chance."""
        if place := self._quotes.given_for_code(value):
            return Basis("quoted", place)
        for number in numbers_in(f"{value:.15g}"):
            if number.digits >= 3 or not has_data(origin.facts):
                if basis := self.in_output(number, before=origin.step):
                    return basis
                if number.digits >= 3 and (place := self._quotes.profiled(number)):
                    return Basis("quoted", place)
        return None


def last_output(entries: list[Entry]) -> list[Basis]:
    """Return what typed words rest on: the last computed output of these steps, if there is any."""
    for entry in reversed(entries):
        if any(part.is_computed for part in entry.trace.output):
            step, warnings = entry.step.number, tuple(of_kind(entry.trace.printed, "warning", "unmatched"))
            return [Basis("quoted", Place(f"the output of step {step}"), (), (step,), warnings)]
    return []


def shown_numbers(output: str) -> Iterator[Number]:
    """Yield the numbers in output, with a table's length and without its row numbers. A space may part two."""
    has_row_numbers = output.startswith(" ") and _ROW_NUMBER.findall(output)[:3] == ["0", "1", "2"]
    for number in numbers_in(_ROW_NUMBER.sub("", output) if has_row_numbers else output):
        yield number
        if " " in number.text and not number.is_date:
            yield from numbers_in(number.text.replace(" ", "; "))
    if output.count("\n") > 2:
        yield from numbers_in(str(len(_TABLE_ROW.findall(output))))


def _typed_values(facts: frozenset[Fact]) -> list[float]:
    """Return the typed numbers in a value. Among data, 0 and 1 are flags or counters, and 1, 2, 3… are ranks."""
    values = dict.fromkeys(float(fact.value) for fact in of_kind(facts, "value", "operand"))
    if has_data(facts):
        for neutral in (
            *(value for value in values if value < _NEGLIGIBLE),
            *takewhile(values.__contains__, count(1)),
        ):
            values.pop(neutral, None)
    return list(values)
