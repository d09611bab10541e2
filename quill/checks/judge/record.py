"""The manager's steps through a whole conversation, and which of them an answer needs."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace

from quill.checks.trace import Trace, VariableUse
from quill.contract.report import Step


@dataclass(frozen=True)
class Entry:
    step: Step
    trace: Trace
    question: int
    kernel: int
    """Steps share variables only if they ran in the same kernel."""


@dataclass(frozen=True)
class Chart:
    """A chart that was saved during this question."""

    step: int
    blank: bool


class Record:
    def __init__(self) -> None:
        self.questions: list[str] = []
        self.entries: list[Entry] = []
        self._kernel = 0
        self._ran: list[tuple[str, VariableUse | None]] = []

    def begin(self, question: str) -> None:
        """From here on the model sees its last answer, and may retype from that as from output."""
        if self.current and (last := self.entries[-1]).trace.answered:
            shown = f"{last.trace.shown}\n{last.trace.answered}"
            self.entries[-1] = replace(last, trace=last.trace.model_copy(update={"shown": shown}))
        self.questions.append(question)
        self._ran = []

    def add(self, step: Step, trace: Trace | None) -> None:
        """Note a step. No trace means that the kernel was killed, and every variable with it."""
        self._ran.append((_canonical(step.code), trace.variables if trace else None))
        if trace is None:
            self._kernel += 1
        else:
            self.entries.append(Entry(step, trace, len(self.questions), self._kernel))

    def repeats(self, code: str) -> int:
        """How often this question ran the code, comments and layout aside, since its variables changed."""
        wanted, count, own = _canonical(code), 0, VariableUse()
        for ran, use in self._ran:
            if ran == wanted:
                count, own = count + 1, use or own
            elif use is None or _disturbs(use, own):
                count = 0
        return count

    @property
    def current(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.question == len(self.questions)]

    def needed_by(self, numbers: Iterable[int]) -> list[Entry]:
        """The steps with these numbers and those that made their variables, in the order that they ran."""
        roots = set(numbers)
        needed: list[Entry] = []
        wanted: set[str] = set()
        kernel = self._kernel
        for entry in reversed(self.entries):
            if entry.kernel != kernel:
                kernel, wanted = entry.kernel, set()
            use = entry.trace.variables
            if entry.step.number in roots or wanted.intersection(use.changes):
                needed.append(entry)
                wanted = wanted.difference(use.binds).union(use.reads)
        return needed[::-1]


def _disturbs(later: VariableUse, earlier: VariableUse) -> bool:
    """Whether the later step changed what the earlier one reads, or altered what it had set."""
    altered = set(later.reads).intersection(earlier.binds)
    return bool(altered.union(earlier.reads).intersection(later.changes))


def _canonical(code: str) -> str:
    try:
        return ast.dump(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError):
        return code.strip()
