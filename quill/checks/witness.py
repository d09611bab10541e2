"""Watches the model's code run in the kernel, to tell what the data produced from what the model typed."""

import ast
import inspect
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from quill.checks import guards
from quill.checks.events import Events
from quill.checks.expressions import Function
from quill.checks.figures import Pool, find_figures
from quill.checks.flow import Flow
from quill.checks.labels import LabelIndex
from quill.checks.origin import Origin, computed_part, join, typed_part, without_typed_figures
from quill.checks.probes import Probes, as_text
from quill.checks.syntax import called, names_of, reads_clock, stored
from quill.checks.trace import Trace
from quill.contract.report import QuillReport

QUOTING_TOOLS = frozenset({"retriever", "web_researcher", "vision_browser"})
"""What these return must be cited. Any other tool's result counts as data."""
_LIMIT = 500
"""Of the items in any list of a trace."""


class Witness:
    """For one kernel: `prepare` a step, run what that returns while reporting to `saw_*`, then `finish`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._probes = Probes(namespace)
        self._labels = LabelIndex()
        self._variables: dict[str, Origin] = {}
        self._functions: dict[str, Function] = {}
        self._seen: set[float] = set()
        self._idle: set[guards.IdleChange] = set()
        self._guards = ExitStack()
        self._testing_join = False
        self._reset()

    def _reset(self) -> None:
        self._guards.close()
        self._tree = ast.Module([], [])
        self._events = Events()
        self._answered: list[str] = []

    def prepare(self, tree: ast.Module, step: int) -> ast.Module:
        self._reset()
        self._tree = tree
        if any(called(node) in {"merge", "join"} for part in self._code() for node in ast.walk(part)):
            self._guards.enter_context(
                guards.watching_merges(
                    partial(self._note, self._events.mistakes), partial(self._note, self._events.repeated)
                )
            )
        try:
            return self._probes.instrument(tree)
        except RecursionError:
            return tree

    def saw_data(self, frame: Any, tables: set[str], query: str | None) -> None:
        if self._testing_join:
            return
        self._events.tables |= tables
        if tables:
            self._labels.add(frame)
        if query is not None and query not in self._events.queries:
            self._events.queries[query] = bool(tables)
            self._testing_join = True
            try:
                for mistake in guards.join_mistakes(query, tables, lambda test: self._namespace["sql"](test)):
                    self._note(self._events.mistakes, mistake)
            finally:
                self._testing_join = False

    def saw_tool(self, name: str, result: object) -> None:
        if name not in QUOTING_TOOLS:
            self._events.tools.add(name)

    def saw_answer(self, raw: object) -> object:
        if not isinstance(raw, str | list | QuillReport):
            self._answered.append(as_text(raw))
        return raw

    def finish(self, output: str, answer: QuillReport | None, failed: bool) -> Trace:
        try:
            return self._trace(output, answer, failed)
        except RecursionError:
            return Trace(
                tables=sorted(self._events.tables), warnings=["The code is nested too deeply to be checked."]
            )
        finally:
            self._reset()

    def _trace(self, output: str, answer: QuillReport | None, failed: bool) -> Trace:
        events = self._events
        events.mistakes += guards.object_tests(self._tree)
        events.idle = {change.node: change.warning for change in self._note_idle_changes()}
        flow = Flow(self._variables, self._functions, self._probes, events, Pool(self._seen))
        for statement in self._tree.body:  # A step that failed may have stopped at any of them.
            flow.maybe_run([statement], *([[]] if failed else []))
        self._variables = flow.variables

        # Calls such as `df.info()` print without a probe.
        shown = computed_part(output, flow.printed | Origin(flow.read_data))
        said = (flow.answer or join(self._variables.values())).shown_as(self._answered)
        findings = answer.findings[:_LIMIT] if answer else []
        caveats = answer.caveats[:_LIMIT] if answer else []
        typed = {text: typed_part(text, said) for text in findings + caveats}
        answered = "\n".join(without_typed_figures(finding, typed[finding]) for finding in findings)
        figures = find_figures(f"{shown}\n{answered}")
        self._seen.update(size for figure in figures for size, _ in figure.readings())
        fresh = [*events.idle.values(), *sorted(flow.warnings)]
        return Trace(
            warnings=list(dict.fromkeys([text for _, text in events.mistakes] + fresh))[:5],
            tables=sorted(events.tables),
            read_clock=any(map(reads_clock, self._code())),
            read_data=flow.read_data,
            names=names_of(self._tree, self._functions, set(self._variables), failed),
            shown=shown,
            shown_caveats=sorted(flow.printed.mistakes | flow.charted.mistakes),
            settings=sorted({figure.value for text in flow.settings for figure in find_figures(text)})[
                :_LIMIT
            ],
            selectors=sorted(text[:2000] for text in flow.settings)[:_LIMIT],
            worked_out=sorted(value for value in flow.worked_out if abs(value) < float("inf"))[:_LIMIT],
            assumed=sorted((said if answer else flow.printed).assumed)[:_LIMIT],
            typed_chart=flow.typed_chart,
            saved_table=any(called(node) == "save_table" for part in self._code() for node in ast.walk(part)),
            typed=typed,
            answered=answered,
            labels=self._labels.among(findings)[:_LIMIT],
            answer_caveats=sorted(said.mistakes),
        )

    def _note_idle_changes(self) -> list[guards.IdleChange]:
        """Forget the idle changes that this step makes good, and return its own."""
        fresh = list(guards.idle_changes(self._tree, self._namespace))
        for _, variable, column, warning in self._idle:
            if guards.mends(self._tree, variable, column, warning) and variable in self._variables:
                origin = self._variables[variable]
                self._variables[variable] = replace(origin, mistakes=origin.mistakes - {warning})
        self._idle.update(fresh)
        return fresh

    def _code(self) -> list[ast.AST]:
        """The step, and the functions of earlier steps that it names."""
        names = {node.id for node in ast.walk(self._tree) if isinstance(node, ast.Name)} - stored(self._tree)
        return [self._tree, *(self._functions[name] for name in names & self._functions.keys())]

    def _note(self, noted: list[tuple[int, str]], text: str) -> None:
        """Note the text at each line of the model's code that led to it, unless pandas merged for itself."""
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("__name__", "").startswith(("quill.", "pandas.")):
            if frame.f_code.co_name in {"pivot_table", "crosstab", "wide_to_long"}:
                return
            frame = frame.f_back
        while frame and len(noted) < _LIMIT:
            if frame.f_globals is self._namespace:
                noted.append((frame.f_lineno, text))
            frame = frame.f_back
