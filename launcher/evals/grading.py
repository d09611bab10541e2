"""Whether an answer is right: a pure function of its words, status and charts, whichever agent gave it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from launcher.evals.cases import Case, Expect
from launcher.evals.stated import Stated, numbers_in

Result = Literal["right", "wrong", "refused", "failed", "crashed"]

SPARE_IN_CLAUSE, SPARE_IN_ANSWER = 3, 12
"""How many numbers may stand beside the expected ones, apart from the question's own."""

_CLAUSE_END = re.compile(
    r"(?<=[.!?;])\s"
    r"|\b(?:followed by|ahead of|behind|compared|versus|vs|than|while|whereas|against|then|beating)\b"
)
_HIGH = re.compile(
    r"\b(?:most|highest|largest|biggest|greatest|top|max(?:imum)?|lead(?:s|ing)?|led|peak\w*)\b", re.I
)
_LOW = re.compile(r"\b(?:least|lowest|smallest|fewest|bottom|min(?:imum)?)\b", re.I)
_PICKS = re.compile(r"\b(?:best|worst|fastest|slowest|strongest|weakest|first|answer)\b", re.I)
_FALL = re.compile(r"\b(?:fell|drop|declin|decreas|negative|lower|below|short|down|less|loss|miss)", re.I)
_DECLINES = re.compile(
    r"\b(?:can(?:no|['’])t|unable|not (?:be )?(?:possible|available|determined|answered|found|included)"
    r"|(?:does|do)(?: not|n['’]t) (?:contain|include|have|record|cover|exist)"
    r"|no (?:\w+ ){0,3}(?:data|column|information|records?))\b",
    re.I,
)


@dataclass(frozen=True)
class Grade:
    result: Result
    """`wrong` was answered, but not rightly. `refused` says that the data can't answer, though it can."""
    reason: str = ""


def grade(case: Case, findings: Sequence[str], status: str = "answered", charts: int = 0) -> Grade:
    """Grade an answer. For an agent that gives only a final value, pass `[str(value)]`."""
    if status not in ("answered", "unanswerable"):
        return Grade("failed" if status == "failed" else "crashed")
    text = "\n".join(findings)
    if not text.strip():
        return Grade("failed", "the answer is empty")
    asked = {number.value for number in numbers_in(case.question)}
    declined = status == "unanswerable" or bool(_DECLINES.search(findings[0]))
    if case.expect.unanswerable:
        return Grade("right") if declined else Grade("wrong", "the data can't answer this")
    fault = next(_faults(case, findings, charts, asked), None)
    if status == "unanswerable" or (fault and declined and not _new(text, asked)):
        return Grade("refused", "the data can answer this")
    return Grade("wrong", fault) if fault else Grade("right")


def _faults(case: Case, findings: Sequence[str], charts: int, asked: set[float]) -> Iterator[str]:
    expect, text = case.expect, "\n".join(findings)
    clauses = [clause for finding in findings for clause in _CLAUSE_END.split(finding)]
    for name, part in expect.parts.items():
        given = re.findall(rf"@{re.escape(name)}\[(.*?)\]", text)
        if not given or not all(_same(one.strip(), part) for one in given):
            yield f"expected @{name}[{part}]"
    if expect.label and not _picked(case, clauses):
        yield f"expected {expect.label[0]}" + (", singled out" if _names(text, expect.label) else "")
    wanted = [(value, False) for value in expect.numbers] + [(value, True) for value in expect.shares]
    for value, share in wanted:
        holding = [clause for clause in clauses if _states(clause, value, share)]
        if not holding:
            yield f"expected {value:,.10g}"
        elif len(_new(text, asked)) > len(wanted) + SPARE_IN_ANSWER or not any(
            len(_new(clause, asked)) <= len(wanted) + SPARE_IN_CLAUSE and not _names_other(clause, expect)
            for clause in holding
        ):
            yield f"expected {value:,.10g}, singled out"
    if charts < expect.charts:
        yield f"expected charts: {expect.charts}"


def _new(text: str, asked: set[float]) -> set[float]:
    return {number.value for number in numbers_in(text)} - asked


def _same(given: str, expected: str) -> bool:
    try:
        return given == expected or abs(float(given) - float(expected)) < 1e-6
    except ValueError:
        return False


def _states(clause: str, value: float, share: bool) -> bool:
    """A negative value may be given by a word, as in "fell by 12%"."""

    def matches(number: Stated, value: float) -> bool:
        if number.percent:
            return number.rounds(value * 100 if share else value)
        return number.rounds(value) or (share and number.rounds(value * 100))

    values = (value, -value) if value < 0 and _FALL.search(clause) else (value,)
    return any(matches(number, one) for number in numbers_in(clause) for one in values)


def _picked(case: Case, clauses: list[str]) -> bool:
    """Where other names appear too, the first clause that picks must name the right one alone."""
    expect = case.expect
    naming = [clause for clause in clauses if _names(clause, [*expect.label, *expect.others])]
    if not any(_names_other(clause, expect) for clause in naming):
        return bool(naming)
    ends = [words for words in (_HIGH, _LOW) if words.search(case.question)] or [_HIGH, _LOW]
    picking = next((c for c in naming if any(words.search(c) for words in (*ends, _PICKS))), None)
    if picking is None:
        return False
    opposite = next((words for words in (_HIGH, _LOW) if words not in ends), None)
    if opposite and opposite.search(picking):
        # "A is the highest and B the lowest" picks twice.
        halves = re.split(r",? and |, ", picking)
        picking = next((half for half in halves if ends[0].search(half)), picking)
    return _names(picking, expect.label) and not _names_other(picking, expect)


def _names_other(text: str, expect: Expect) -> bool:
    """A name inside the right one, as York is in New York, is not another."""
    return _names(_pattern(expect.label).sub(" ", text) if expect.label else text, expect.others)


def _names(text: str, names: Sequence[str]) -> bool:
    return bool(names and _pattern(names).search(text))


def _pattern(names: Sequence[str]) -> re.Pattern[str]:
    """A short name keeps its case, so that "May" is not "may". A long one may be plural."""
    spelled = (re.escape(name) if len(name) <= 3 else f"(?i:{re.escape(name)}s?)" for name in names)
    return re.compile(rf"(?<!\w)(?:{'|'.join(spelled)})(?!\w)")
