"""The kernel as a smolagents executor, with the record that the checks need."""

import sys
from collections.abc import Callable
from importlib import import_module
from itertools import count
from threading import Thread
from typing import Any

from pydantic_core import to_jsonable_python
from smolagents.local_python_executor import CodeOutput

from quill.checks.judge.record import Chart, Record
from quill.contract.report import Step
from quill.workspace import Workspace

_CHECKS = "quill.checks.judge.review"


class KernelExecutor:
    def __init__(self, workspace: Workspace) -> None:
        self.record = Record()
        self.charts: dict[str, Chart] = {}
        """Those saved for this question, and likewise `tables`."""
        self.tables: list[str] = []
        self.step = Step(number=0)
        """The latest."""
        self.next_number = count(1).__next__
        self._workspace = workspace
        self._tools: dict[str, Callable[..., Any]] = {}
        self._variables: dict[str, Any] = {}

    def begin(self, question: str) -> None:
        self.record.begin(question)
        self.charts, self.tables = {}, []

    def warm_up(self) -> None:
        """The wait for the model is the time to import what runs its code and checks its answer."""
        self._workspace.kernel.warm_up()
        if _CHECKS not in sys.modules:
            Thread(target=import_module, args=(_CHECKS,), daemon=True).start()

    def send_tools(self, tools: dict[str, Any]) -> None:
        self._tools = {
            name: _task_only(tool) if hasattr(tool, "max_steps") else tool
            for name, tool in tools.items()
            if name != "final_answer"
        }

    def send_variables(self, variables: dict[str, Any]) -> None:
        self._variables = to_jsonable_python(variables)

    def __call__(self, code: str) -> CodeOutput:
        number = self.next_number()
        self._workspace.tell("code", code, number)
        variables, self._variables = self._variables, {}
        try:
            self.step, ran = self._workspace.kernel.run(code, number, self._tools, variables)
        except BaseException:
            self.step = Step(number=number, code=code, error="The question ended during this step.")
            self.record.add(self.step, None)
            raise
        self.record.add(self.step, ran.trace)
        if ran.trace is None:
            self.charts = {}
        self.charts |= {name: Chart(number, blank) for name, blank in ran.charts.items()}
        self.tables = ran.tables
        return CodeOutput(output=ran.answer, logs=ran.output, is_final_answer=ran.answer is not None)


def _task_only(agent: Callable[[str], object]) -> Callable[[str], object]:
    """Any other argument would reach the sub-agent's `run`, where it could raise its step limit."""

    def delegate(task: str) -> object:
        return agent(str(task))

    return delegate
