"""The sandbox's side of blind mode: reduce what a step did to one of the gateway's outcomes."""

import re
from collections.abc import Sequence

from quill.checks.judge.record import Entry
from quill.checks.trace import Trace
from quill.contract.outcomes import LAST_LINE, OUTCOMES
from quill.contract.report import Step
from quill.contract.requests import Outcome

_CAUSES = {
    "killed": r"\AThe step was killed|^MemoryError|Unable to allocate",
    "sql_error": r"^(Parser|Binder|Catalog|Conversion|InvalidInput)Exception",
    "not_one_value": r"unsupported format string passed to (Series|DataFrame|numpy)|truth value of a",
    "not_dates": r"Can only use \.dt accessor|^DateParseError|doesn't match format|Unknown datetime string",
    "not_numbers": r"does not support operation|Cannot perform reduction|[Cc]ould not convert|Unable to parse string",
    "missing_values": r"contains NaN|infs or NaNs|contains inf|non-finite values|float NaN to integer",
    "SyntaxError": r"^(Indentation|Tab)Error",
    "ImportError": r"^ModuleNotFoundError",
    "NameError": r"^UnboundLocalError",
}
"""What says more than the error's class does, or names a subclass."""


def outcome(code: str, line: int = 0) -> Outcome:
    return Outcome(code=code, line=line if 0 < line <= LAST_LINE else 0)


def step_outcome(step: Step, entries: Sequence[Entry], refusal: str | None) -> Outcome:
    """Sum up a step that ran. `refusal` is the code for which its answer was refused, if it was."""
    trace = next((entry.trace for entry in entries if entry.step.number == step.number), Trace())
    known = {fact.value for entry in entries if entry.trace is not trace for fact in entry.trace.unmatched}
    # An empty selection is the cause of whatever went wrong after it.
    if lines := [fact.line for fact in trace.unmatched if fact.value not in known]:
        return outcome("unmatched_filter", min(lines))
    if step.error:
        return _error_outcome(step.error)
    lines_of_guards: dict[str, int] = dict(reversed(trace.guards))
    code = refusal or next((guard for guard, _ in trace.guards), "ran")
    return outcome(code, lines_of_guards.get(code, 0))


def has_first_empty_filter(entries: Sequence[Entry]) -> bool:
    """Whether the last of a question's steps is the first in which a filter left no row.

    A blind model knows no range or code, so it gets one chance to mend such a filter.
    """
    *earlier, last = ("empty_filter" in dict(entry.trace.guards) for entry in entries)
    return last and not any(earlier)


def _error_outcome(error: str) -> Outcome:
    """Classify an error as the kernel words it: the failing lines, then the exception."""
    places = re.match(r"(?:Line (\d+): .*\n)*", error)
    assert places
    message = error[places.end() :]
    named = re.match(r"\w+Error", message)
    causes = (code for code, pattern in _CAUSES.items() if re.search(pattern, message))
    code = next(causes, named[0] if named and named[0] in OUTCOMES else "error")
    return outcome(code, int(places[1] or 0))
