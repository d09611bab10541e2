"""Watches the model's code run in the kernel, to tell what the data produced from what the model typed."""

import ast
import math
from contextlib import ExitStack
from typing import Any

from quill.checks.figures import Pool, find_figures, sizes_in
from quill.checks.trace import Trace
from quill.checks.watch.dependencies import reads_clock, variable_use
from quill.checks.watch.events import Events
from quill.checks.watch.flow.effects import Effects
from quill.checks.watch.flow.masks import computed_part, mask_of, without_typed_figures
from quill.checks.watch.flow.origin import Origin, combined
from quill.checks.watch.flow.statements import Statements
from quill.checks.watch.flow.variables import Variables
from quill.checks.watch.guards import Guards
from quill.checks.watch.labels import LabelIndex
from quill.checks.watch.probes import Probes, as_text
from quill.checks.watch.syntax import called, stored
from quill.contract.report import QuillReport

_QUOTING_TOOLS = frozenset({"retriever", "web_researcher", "vision_browser"})
"""What these return must be cited. Any other tool's result counts as data."""
_LIMIT = 500
"""Of the items in any list of a trace."""
_WARNINGS = 5


class Witness:
    """For one kernel: `prepare` a step, run what that returns while reporting to `saw_*`, then `finish`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._probes = Probes(namespace)
        self._guards = Guards(namespace)
        self._labels = LabelIndex()
        self._variables = Variables()
        self._seen: set[float] = set()
        """The computed numbers that the model has been shown."""
        self._watching = ExitStack()
        self._reset()

    def _reset(self) -> None:
        self._watching.close()
        self._tree = ast.Module([], [])
        self._events = Events()
        self._answered: list[str] = []

    def prepare(self, tree: ast.Module) -> ast.Module:
        self._reset()
        self._tree = tree
        if any(called(node) in {"merge", "join"} for node in self._nodes()):
            self._watching.enter_context(self._guards.watch_merges(self._events))
        try:
            return self._probes.instrument(tree)
        except RecursionError:
            return tree

    def saw_data(self, frame: Any, tables: set[str], query: str | None) -> None:
        if self._guards.querying:
            return
        self._events.tables |= tables
        if tables:
            self._labels.add(frame)
        if query is not None and query not in self._events.queries:
            self._events.queries[query] = bool(tables)
            self._guards.check_query(query, tables, self._events)

    def saw_tool(self, name: str) -> None:
        if name not in _QUOTING_TOOLS:
            self._events.tools.add(name)

    def saw_answer(self, raw: object) -> None:
        """The kernel turns a bare value into text itself, where no probe sees it."""
        if not isinstance(raw, str | list | QuillReport):
            self._answered.append(as_text(raw))

    def finish(self, output: str, answer: QuillReport | None, failed: bool) -> Trace:
        try:
            return self._trace(self._follow(failed), output, answer, failed)
        except RecursionError:
            return Trace(
                tables=sorted(self._events.tables), warnings=["The code is nested too deeply to be checked."]
            )
        finally:
            self._reset()

    def _follow(self, failed: bool) -> Effects:
        for variable, mistake in self._guards.mended(self._tree):
            self._variables.clear_of(variable, mistake)
        self._guards.check_code(self._tree, self._events)
        effects = Effects(self._events, Pool(self._seen))
        Statements(self._variables, effects, self._probes, self._events).follow(self._tree, failed)
        return effects

    def _trace(self, effects: Effects, output: str, answer: QuillReport | None, failed: bool) -> Trace:
        variables, nodes = self._variables, self._nodes()
        # Calls such as `df.info()` print without a probe.
        shown = computed_part(output, effects.printed | Origin(data=effects.read_data))
        said = (effects.answer or combined(variables.origins.values())).shown_as(self._answered)
        findings, caveats = (answer.findings, answer.caveats) if answer else ([], [])
        masks = {text: mask_of(text, said) for text in (findings + caveats)[:_LIMIT]}
        answered = "\n".join(without_typed_figures(finding, masks[finding]) for finding in findings)
        self._seen.update(sizes_in([shown, answered]))
        settings = {figure.value for text in effects.settings for figure in find_figures(text)}
        assumed = (said if answer else effects.printed).assumed | effects.plotted.assumed
        warnings = [text for _, text in self._events.mistakes] + sorted(effects.warnings)
        return Trace(
            warnings=list(dict.fromkeys(warnings))[:_WARNINGS],
            tables=sorted(self._events.tables),
            read_clock=any(map(reads_clock, nodes)),
            read_data=effects.read_data,
            variables=variable_use(self._tree, variables.functions, set(variables.origins), failed),
            shown=shown,
            shown_mistakes=sorted(effects.printed.mistakes | effects.charted.mistakes),
            settings=sorted(settings)[:_LIMIT],
            selectors=sorted(text[:2000] for text in effects.settings)[:_LIMIT],
            worked_out=sorted(filter(math.isfinite, effects.worked_out))[:_LIMIT],
            assumed=sorted(assumed, key=max, reverse=True)[:_LIMIT],
            typed_chart=effects.typed_chart,
            saved_table="save_table" in map(called, nodes),
            masks=masks,
            answered=answered,
            labels=self._labels.among(findings)[:_LIMIT],
            answer_mistakes=sorted(said.mistakes),
        )

    def _nodes(self) -> list[ast.AST]:
        """Those of the step, and of the functions of earlier steps that it names."""
        nodes, functions = list(ast.walk(self._tree)), self._variables.functions
        names = {node.id for node in nodes if isinstance(node, ast.Name)} - stored(self._tree)
        return nodes + [node for name in names & functions.keys() for node in ast.walk(functions[name])]
