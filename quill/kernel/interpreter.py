"""Runs the model's code, one step at a time, in one namespace."""

import ast
import linecache
import re
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from pydantic_core import to_jsonable_python

from quill.contract.report import QuillReport
from quill.kernel.feedback import imports, tracebacks
from quill.kernel.feedback.output import BoundedOutput
from quill.kernel.messages import Ran, Run, Running, ToKernel, ToolCall, ToolReply
from quill.kernel.pipe import Pipe
from quill.kernel.tools import answers
from quill.kernel.tools.help import help_text
from quill.start_up import importing
from quill.tables import Catalog

if TYPE_CHECKING:
    from quill.checks.recording.recorder import Recorder
    from quill.kernel.charts.figures import Charts
    from quill.kernel.tools.saving import Tables

_DRAWS = re.compile(r"plt|plot|chart|hist|fig|sns|seaborn")
"""Every way to matplotlib spells one of these, and a step without them need not wait for its import."""


class _Answered(BaseException):
    """Ends the step, past any `except Exception` of the model's."""


class Interpreter:
    def __init__(self, catalog: Catalog, outputs: Path, pipe: Pipe[ToKernel], expect_charts: bool) -> None:
        """A batch starts a kernel for each question, and there an import that goes unused slows the others."""
        self._catalog, self._outputs, self._pipe = catalog, outputs, pipe
        self._answer: QuillReport | None = None
        self._charts: Charts | None = None
        self._namespace: dict[str, Any] = {
            "__name__": "__main__",
            "__show__": _show,
            **answers.NAMES,
            "final_answer": self._final_answer,
            "help": self._help,
        }
        self._warm_ups: list[Callable[[], object]] = [lambda: self._recorder]
        if expect_charts:
            self._warm_ups += [self._load_charts, _warm_charts]

    def warm_up(self, until: Callable[[], bool]) -> None:
        """Use the wait for the model to import what its code will probably need."""
        while self._warm_ups and not until():
            self._warm_ups.pop(0)()

    def run(self, request: Run) -> Ran:
        recorder = self._recorder
        recorder.begin(request.step)
        if _DRAWS.search(request.code):
            self._load_charts()
        if request.new_question:
            self._tables.begin()
            if self._charts:
                self._charts.begin()
        for name in request.tools:
            self._namespace.setdefault(name, partial(self._call_tool, name))
        self._namespace.update(request.variables)
        for name in request.variables:
            recorder.saw_variable(name)
        self._answer = None
        self._pipe.send(Running())

        output, error, failed, charts = BoundedOutput(), None, None, {}
        with redirect_stdout(output), redirect_stderr(output):
            try:
                try:
                    self._execute(request, recorder)
                except _Answered:
                    pass
                except BaseException:
                    charts = self._charts.end_step(failed=True) if self._charts else {}
                    raise
                charts = self._charts.end_step(final=self._answer is not None) if self._charts else {}
            except BaseException as failure:
                failed = failure
                error = tracebacks.explain(failure, self._namespace, self._catalog.profile)
        answer = None if error else self._with_saved_names(self._answer)
        trace, answer = recorder.finish(output.text, answer, failed)
        shown = "\n".join(filter(None, [output.text.rstrip(), *trace.warnings]))
        return Ran(
            output=shown, error=error, answer=answer, trace=trace, charts=charts, tables=self._tables.saved
        )

    def _execute(self, request: Run, recorder: "Recorder") -> None:
        name = tracebacks.file_name(request.step)
        linecache.cache[name] = (len(request.code), None, request.code.splitlines(keepends=True), name)
        tree = ast.parse(request.code, name)
        imports.check(tree, self._namespace)
        if tree.body and isinstance(last := tree.body[-1], ast.Expr):
            last.value = ast.Call(ast.Name("__show__", ast.Load()), [last.value], [])
        recorder.prepare(ast.fix_missing_locations(tree))
        exec(compile(tree, name, "exec"), self._namespace)

    @cached_property
    def _recorder(self) -> "Recorder":
        """With it come pandas and the data tools."""
        with importing():
            from quill.checks.recording.recorder import Recorder
            from quill.kernel.tools.data import DataTools

        warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
        recorder = Recorder(self._namespace)
        recorder.provide(DataTools(self._catalog, recorder, self._namespace).names())
        self._namespace["save_table"] = recorder.noting_file(self._tables.save_table)
        return recorder

    @cached_property
    def _tables(self) -> "Tables":
        from quill.kernel.tools.saving import Tables

        return Tables(self._outputs)

    def _load_charts(self) -> None:
        if self._charts is None:
            with importing():
                from quill.kernel.charts import figures
            import matplotlib.pyplot as plt

            figures.setup()
            self._charts = figures.Charts(self._outputs)
            self._namespace.update(plt=plt, save_chart=self._charts.save_chart)

    def _with_saved_names(self, answer: QuillReport | None) -> QuillReport | None:
        chart = self._charts.resolve if self._charts else str
        return answer and answers.with_saved_names(answer, chart, self._tables.resolve)

    def _help(self, subject: object = None) -> None:
        """Print what a function takes and does. With no argument, list Quill's functions."""
        print(help_text(self._namespace, subject))

    def _final_answer(self, *given: object, **fields: Any) -> NoReturn:
        """End the question with a text, a list of findings or a QuillReport. Write figures with f-strings."""
        self._recorder.saw_answer()
        answer = answers.from_call(given, fields)
        self._tables.check([path for section in answer.sections for path in section.table_paths])
        self._answer = answer
        raise _Answered

    def _call_tool(self, tool: str, /, *args: object, **kwargs: object) -> object:
        plain = to_jsonable_python([args, kwargs], fallback=answers.plain)
        self._pipe.send(ToolCall(tool=tool, args=plain[0], kwargs=plain[1]))
        reply = self._pipe.receive()
        assert isinstance(reply, ToolReply)
        if reply.error:
            raise RuntimeError(reply.error)
        self._recorder.saw_tool(tool)
        return reply.result


def _show(value: object) -> None:
    """Print a step's last expression, as a notebook would, unless it is only a chart's part."""
    if value is not None and not type(value).__module__.startswith("matplotlib"):
        print(value)


def _warm_charts() -> None:
    from quill.kernel.charts.figures import warm

    warm()
