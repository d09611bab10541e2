"""Runs the manager's code in the kernel, and checks its answers against the record of what ran."""

import sys
from importlib import import_module
from threading import Thread
from typing import Any

from pydantic_core import to_jsonable_python

from quill.agent.member import Tools
from quill.checks.judge.record import Chart, Record
from quill.contract.report import Draft, QuillReport, Step
from quill.kernel.client import Kernel
from quill.tables import caveats
from quill.workspace import QuestionLog, Sources

_CHECKS = "quill.checks.judge.review"


class AnswerRefusedError(Exception):
    """An answer failed a check. The text tells the model why."""


class KernelExecutor:
    def __init__(self, kernel: Kernel, log: QuestionLog, sources: Sources) -> None:
        self.record = Record()
        self.last_number = 0
        """The manager's steps are numbered through the whole conversation."""
        self._kernel, self._log, self._sources = kernel, log, sources
        self._charts: dict[str, Chart] = {}
        self._tables: list[str] = []
        self._variables: dict[str, Any] = {}

    def begin(self, question: str) -> None:
        """Start a question, with no charts or tables saved for it yet."""
        self.record.begin(question)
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

    def review(self, answer: QuillReport) -> Draft:
        """Return the draft of an answer that passes Quill's checks, or raise `AnswerRefusedError`."""
        from quill.checks.judge.review import review  # See `warm_up`.

        profile = self._kernel.profile
        verdict = review(
            answer, self.record, profile=profile, charts=self._charts, retrieved=self._sources.retrieved
        )
        if verdict.refusals:
            raise AnswerRefusedError("\n".join(verdict.refusals))
        code = "\n".join(step.code for step in verdict.script)
        return Draft(
            status=verdict.status,
            findings=verdict.findings,
            chart_paths=verdict.chart_paths,
            table_paths=self._tables,
            sources=verdict.sources,
            caveats=[*verdict.caveats, *caveats(profile, set(verdict.tables), code)],
            evidence=verdict.evidence,
            script=verdict.script,
            typed_findings=verdict.typed_findings,
            read_clock=verdict.read_clock,
        )
