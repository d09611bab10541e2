"""Runs the manager's code in the kernel, and checks its answers against the record of what ran."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from quill.agent.member import Tools
from quill.checks.judge.record import Chart, Record
from quill.checks.judge.refusal import Refusal
from quill.contract.report import Draft, QuillReport, Step, ToolResult
from quill.kernel.client import Kernel
from quill.tables import caveats
from quill.workspace import QuestionLog, Sources

if TYPE_CHECKING:
    from quill.checks.judge.review import Review

_CHECKS = "quill.checks.judge.review"


class AnswerRefusedError(Exception):
    """An answer failed a check. The text tells the model why."""

    def __init__(self, refusals: Sequence[Refusal]) -> None:
        super().__init__("\n".join(refusal.text for refusal in refusals))
        self.refusals = refusals


class KernelExecutor:
    def __init__(self, kernel: Kernel, log: QuestionLog, sources: Sources, blind: bool = False) -> None:
        self.record = Record(blind)
        self.last_number = 0
        """The manager's steps are numbered through the whole conversation."""
        self._kernel, self._log, self._sources = kernel, log, sources
        self._charts: dict[str, Chart] = {}
        self._tables: list[str] = []
        self._variables: dict[str, Any] = {}

    def begin(self, question: str, notes: str = "") -> None:
        """Start a question, with no charts or tables saved for it yet."""
        self.record.begin(question, notes)
        self._charts, self._tables = {}, []

    def next_number(self) -> int:
        self.last_number += 1
        return self.last_number

    def warm_up(self) -> None:
        """Start importing what will run the model's code and check its answer, while the model thinks."""
        self._kernel.warm_up()
        if _CHECKS not in sys.modules:
            Thread(target=import_module, args=(_CHECKS,), daemon=True).start()

    def send_variables(self, variables: dict[str, Any]) -> None:
        """Define variables in the kernel before the next step."""
        self._variables = to_jsonable_python(variables)

    def run(self, code: str, tools: Tools) -> tuple[Step, QuillReport | None]:
        """Run one step's code, and return the step and the answer that it gave, if any."""
        number = self.next_number()
        self._log.progress("code", code, number)
        variables, self._variables = self._variables, {}
        try:
            step, ran = self._kernel.run(code, number, tools, variables)
        except BaseException:
            step = Step(number=number, code=code, error="The question ended during this step.", ran=False)
            self.record.add(step, None)
            self._log.add_step(step)
            raise
        self.record.add(step, ran.trace)
        if ran.trace is None:
            self._charts = {}
        self._charts |= {name: Chart(number, blank) for name, blank in ran.charts.items()}
        self._tables = ran.tables
        return step, ran.answer

    def rerun(self, recorded: Step) -> tuple[Step, QuillReport | None]:
        """Run a stored step under its own number. Its tools answer from the record."""
        by_tool: dict[str, list[ToolResult]] = defaultdict(list)
        for result in recorded.tool_results:
            by_tool[result.tool].append(result)
        self.last_number = recorded.number - 1
        return self.run(recorded.code, {tool: _player(results) for tool, results in by_tool.items()})

    def judge(self, answer: QuillReport) -> "Review":
        """Return the draft of the last step's answer, and the reasons to refuse it."""
        from quill.checks.judge.review import review  # See `warm_up`.

        profile, retrieved = self._kernel.profile, self._sources.retrieved
        verdict = review(answer, self.record, profile=profile, charts=self._charts, retrieved=retrieved)
        numbers = {step.number for step in verdict.draft.script}
        script = [entry for entry in self.record.entries if entry.step.number in numbers]
        tables = {table for entry in script for table in entry.trace.tables}
        readings = {reading for entry in script for reading in entry.trace.readings}
        about_data = caveats(profile, tables, "\n".join(entry.step.code for entry in script), readings)
        more = {"table_paths": self._tables, "caveats": [*verdict.draft.caveats, *about_data]}
        return verdict._replace(draft=verdict.draft.model_copy(update=more))

    def review(self, answer: QuillReport) -> Draft:
        """Return the draft of an answer that passes Quill's checks, or raise `AnswerRefusedError`."""
        refusals, draft = self.judge(answer)
        if not refusals:
            return draft
        if all(refusal.code == "unmatched_filter" for refusal in refusals):
            self.record.allow_repeat()
        raise AnswerRefusedError(refusals)


def _player(results: list[ToolResult]) -> Callable[..., JsonValue]:
    def play(*args: JsonValue, **kwargs: JsonValue) -> JsonValue:
        """Return a tool call's recorded result.

        A result for other arguments would be about something else, such as last month's top region.
        """
        for result in results:
            if result.arguments == [list(args), kwargs]:
                results.remove(result)
                return result.result
        raise LookupError("the record has no result for these arguments; ask the question again instead")

    return play
