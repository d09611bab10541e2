"""The manager's steps through a whole conversation, and which of them an answer needs."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace

from quill.checks.trace import Trace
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
    def __init__(self, blind: bool = False) -> None:
        """A blind model sees no output and no answer, so nothing that it types can rest on them."""
        self._blind = blind
        self.questions: list[str] = []
        self.quotable: list[tuple[str, str]] = []
        """What the person wrote, each text with the name by which the report calls it."""
        self.entries: list[Entry] = []
        self._kernel = 0
        self._ran: list[tuple[str, Trace | None]] = []

    def begin(self, question: str, notes: str = "") -> None:
        """Start a question."""
        self.show_answer()
        self.questions.append(question)
        self.add_quotable(notes, "your notes")
        self._ran = []

    def show_answer(self) -> None:
        """Count the last step's answer as part of its output, since the model is about to see it."""
        if not self._blind and self.current and (last := self.entries[-1]).trace.texts:
            said = [part for parts in last.trace.texts.values() for part in parts]
            seen = {"output": last.trace.output + said, "printed": last.trace.printed | last.trace.answer}
            self.entries[-1] = replace(last, trace=last.trace.model_copy(update=seen))

    def add_quotable(self, text: str, where: str) -> None:
        """Let answers quote the numbers in a text of the person's, such as a note or a reply."""
        if (text, where) not in self.quotable:
            self.quotable.append((text, where))

    def allow_repeat(self) -> None:
        """Let the model run its last step again, to stand by an answer that was sent back with a warning."""
        self._ran.pop()

    def add(self, step: Step, trace: Trace | None) -> None:
        """Note a step. No trace means that the kernel was killed, and every variable with it."""
        self._ran.append((_canonical(step.code), trace))
        for reply in (call.result for call in step.tool_results if call.tool == "ask_user"):
            self.add_quotable(str(reply), "your reply")
        if trace is None:
            self._kernel += 1
        else:
            unseen: dict[str, object] = {"output": [], "printed": frozenset()} if self._blind else {}
            self.entries.append(
                Entry(step, trace.model_copy(update=unseen), len(self.questions), self._kernel)
            )

    def repeats(self, code: str) -> int:
        """How often this question ran the code, comments and layout aside, since its variables changed."""
        wanted, count, own = _canonical(code), 0, Trace()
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
            use = entry.trace
            if entry.step.number in roots or wanted.intersection(use.changes):
                needed.append(entry)
                wanted = wanted.difference(use.binds).union(use.reads)
        return needed[::-1]


def _disturbs(later: Trace, earlier: Trace) -> bool:
    """Whether the later step changed what the earlier one reads, or altered what it had set."""
    altered = later.reads & earlier.binds
    return bool(altered.union(earlier.reads).intersection(later.changes))


def _canonical(code: str) -> str:
    try:
        return ast.dump(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError):
        return code.strip()
