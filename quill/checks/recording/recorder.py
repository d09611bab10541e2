"""Records one kernel's steps: what happens while each runs, and what went into its output and answer."""

import ast
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import wraps
from itertools import islice
from types import FrameType
from typing import Any, TypeVar

import numpy as np

from quill.checks import sql_tree
from quill.checks.answer_texts import map_texts
from quill.checks.guards.filters import filter_mistakes, list_mistakes, watch_filters
from quill.checks.guards.idioms import idiom_mistakes
from quill.checks.guards.joins import join_mistakes
from quill.checks.guards.merges import watch_merges
from quill.checks.numbers import without_noise
from quill.checks.recording.expressions import Position
from quill.checks.recording.facts import for_judge
from quill.checks.recording.queries import query_facts
from quill.checks.recording.statements import Slicer
from quill.checks.recording.texts import Texts
from quill.checks.recording.variables import Variables
from quill.checks.trace import Fact, Origin, Part, Trace, of_kind
from quill.contract.report import QuillReport
from quill.contract.tables import TableProfile

T = TypeVar("T")

_QUOTING_TOOLS = frozenset({"retriever", "web_researcher", "vision_browser", "ask_user"})
"""What these return is quoted. Any other tool's result counts as data."""
_CLOCK = re.compile(
    r"\b(?:now|today|utcnow|time_ns|localtime\w*|gmtime|ctime|\w*current_(?:date|time|localtime)\w*"
    r"|transaction_timestamp|time\.(?:time|strftime)|from time import)\b",
    re.IGNORECASE,
)
_MERGE_FOR_THEMSELVES = frozenset({"pivot_table", "crosstab", "wide_to_long"})
_MOST_WARNINGS = 5


class Recorder:
    """`prepare` a step, run it while reporting to the `saw_*` methods, then `finish`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._texts = Texts(namespace)
        self._slicer = Slicer(Variables(namespace), self._texts)
        self._sql: Callable[[str], Any] = str
        self._watching = ExitStack()
        self.guarding = False
        """Whether a guard is at work, so that what it does with pandas or SQL is not the model's doing."""
        self.begin(0)

    def provide(self, data_tools: dict[str, Any]) -> None:
        """Give the model's code its data tools, and `assumed`."""
        self._namespace.update(data_tools, assumed=self.assumed)
        self._sql = data_tools["sql"]
        self._slicer.sources |= {name for name, tool in data_tools.items() if callable(tool)} - {"sql"}

    def begin(self, step: int) -> None:
        self._step, self._tree, self._nodes = step, ast.Module([], []), list[ast.AST]()
        self._slicer.notes, self._slicer.tables = {}, {}
        self._filters: dict[object, tuple[Position, Fact] | None] = {}
        self._answered_at = Origin()
        self._queries: set[tuple[Position, str]] = set()

    def prepare(self, tree: ast.Module) -> None:
        """Instrument the step's code in place, and start the guards."""
        self._tree, self._nodes = tree, list(ast.walk(tree))
        with suppress(RecursionError):
            self._texts.instrument(tree, self._step)
        for watching in (watch_merges(self._note), *watch_filters(self._saw_filter, self._is_models)):
            self._watching.enter_context(watching)

    def assumed(self, value: T, why: str) -> T:
        """Declare a value that is your own, and not the data's, so that the report marks it. Returns the value."""
        if not (isinstance(why, str) and why.strip()):
            raise ValueError("assumed(value, why) needs a reason that the reader can judge.")
        shown = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        self._note(Fact("assumed", _shortened(without_noise(str(shown))), detail=_shortened(why, 500)))
        return value

    def noting_file(self, save: Callable[..., str]) -> Callable[..., str]:
        """Wrap `save_table`, so that the facts of its argument are kept under the file name that it returns."""

        @wraps(save)
        def saving(*args: Any, **kwargs: Any) -> str:
            self._note(Fact("file", name := save(*args, **kwargs)))
            return name

        return saving

    def saw_variable(self, name: str) -> None:
        """Note a variable that the caller, and not the model, defined."""
        self._slicer.variables.facts[name] = frozenset({Fact("data")})

    def saw_tool(self, name: str) -> None:
        if name not in _QUOTING_TOOLS:
            self._note(Fact("data"))

    def saw_data(
        self, frame: Any, tables: set[str], query: str | None, profiles: Sequence[TableProfile] = ()
    ) -> None:
        """Note that the code got a frame from these stored tables, through `query` if it is given."""
        if self.guarding or not (position := self._position()):
            return
        self._slicer.columns.update(map(str, getattr(frame, "columns", ())))
        for table in tables:
            self._note(Fact("data", table))
        if query is not None and (position, query) not in self._queries:
            self._queries.add((position, query))
            self.guarding = True
            try:
                self._saw_query(query, frame, [one for one in profiles if one.name in tables], position)
            finally:
                self.guarding = False

    def saw_reading(self, table: str, arguments: dict[str, object]) -> None:
        """Note the arguments, other than None, with which the code loaded a table."""
        for name, value in arguments.items():
            if value is not None:
                self._note(Fact("data", table, detail=_shortened(f"{name}={value}")))

    def saw_answer(self) -> None:
        if frame := self._frame():
            code = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
            self._answered_at = Origin(_step_of(frame), frame.f_lineno, _shortened(code, 200))

    def finish(
        self, output: str, answer: QuillReport | None, failure: BaseException | None
    ) -> tuple[Trace, QuillReport | None]:
        """Return the step's trace, and its answer with the noise of binary fractions taken out."""
        self._watching.close()
        slicer, variables = self._slicer, self._slicer.variables
        for position, fact in filter(None, self._filters.values()):
            noted = slicer.notes.setdefault(position, set())
            if fact.kind == "unmatched" or not of_kind(noted, "unmatched", "warning"):  # One cause is enough.
                noted.add(fact)
        for node, fact in idiom_mistakes(self._nodes, self._namespace):
            slicer.notes.setdefault((self._step, node.end_lineno, node.end_col_offset), set()).add(fact)
        with suppress(RecursionError):  # What was not followed counts as typed.
            slicer.follow(self._statements_run(failure), self._step)
        texts: dict[str, list[Part]] = {}

        def split(_: str, text: str) -> str:
            found = self._texts.split(text, self._answered_at._replace(facts=slicer.answer))
            parts = [part._replace(text=without_noise(part.text)) for part in found]
            texts[text := "".join(part.text for part in parts)] = parts
            return text

        answer = answer and map_texts(answer, split)
        events = {
            (fact.value, fact.detail): fact._replace(step=step, line=line or 0, column="")
            for (step, line, _), facts in slicer.notes.items()
            for fact in facts
        }.values()
        warnings = of_kind(events, "unmatched", "warning")
        functions = (slicer.functions[name][1] for name in variables.reads & slicer.functions.keys())
        code = "".join(
            line for step in {self._step, *functions} for line in linecache.getlines(f"<step {step}>")
        )
        trace = Trace.model_construct(
            output=list(self._texts.split(output, Origin(self._step, facts=slicer.printed))),
            texts=texts,
            answer=for_judge(slicer.answer),
            printed=for_judge(slicer.printed),
            plotted=list(dict.fromkeys(map(for_judge, slicer.plotted))),
            events=[*of_kind(events, "data", "assumed"), *warnings[:_MOST_WARNINGS]],
            reads=variables.reads,
            binds=set() if failure else variables.binds,
            changes=variables.changes,
            p_value=self._smallest_p_value(),
            read_clock=bool(_CLOCK.search(code)),
            saved={
                fact.value: for_judge(slicer.saved.get(fact.value, ())) for fact in of_kind(events, "file")
            },
        )
        return trace, answer

    def _statements_run(self, failure: BaseException | None) -> list[ast.stmt]:
        """A statement that failed as a whole set nothing, but a loop may have done part of its work."""
        frames = traceback.extract_tb(failure.__traceback__) if failure else ()
        failed = next((frame for frame in frames if frame.filename.startswith("<step ")), None)
        if not failed:
            return self._tree.body
        begun = [
            one
            for one in self._tree.body
            if (one.lineno, one.col_offset) <= (failed.lineno, failed.colno or 0)
        ]
        return begun[:-1] if begun and isinstance(begun[-1], ast.Assign) else begun

    def _saw_query(self, query: str, result: Any, stored: list[TableProfile], position: Position) -> None:
        tables = {table.name for table in stored}
        read, written = self._slicer.tables.setdefault(position, (set(), set()))
        for word in re.findall(r"\w+", query):
            if f"table {word.lower()}" in self._slicer.variables.facts or word not in tables:
                is_frame = hasattr(self._namespace.get(word), "columns")
                read.add(word if is_frame else f"table {word.lower()}")
        for target, statement in sql_tree.parse(query):
            # The profile says nothing of a table that the model made under a stored table's name.
            made = written | self._slicer.variables.facts.keys()
            stored = [table for table in stored if f"table {table.name.lower()}" not in made]
            written.update([f"table {target.lower()}"] if target else [])
            facts = (
                query_facts(statement, position[0], position[1] or 0)
                if statement
                else {Fact("threshold", query)}
            )
            for fact in (
                *facts,
                *join_mistakes(statement, stored, self._sql),
                *list_mistakes(statement, stored, self._sql),
            ):
                self._note(fact)
            for fact in () if target else filter_mistakes(statement, result, self._sql):
                self._note(fact)

    def _saw_filter(self, condition: object, make_warning: Callable[[], Fact] | None) -> None:
        """A condition that matches in any group or round of a loop is no mistake."""
        if self.guarding:
            return
        if make_warning is None:
            self._filters[condition] = None
        elif condition not in self._filters and (position := self._position()):
            self.guarding = True
            try:
                self._filters[condition] = (position, make_warning())
            finally:
                self.guarding = False

    def _smallest_p_value(self) -> float:
        found = [1.0]
        for name in self._slicer.variables.changes:
            if of_kind(self._slicer.variables.facts.get(name, ()), "statistics"):
                with suppress(Exception):  # The value is of any type.
                    value = self._namespace[name]
                    value = (
                        value if isinstance(value, float) else getattr(value, "pvalue", None) or value.pvalues
                    )
                    found += [float(p) for p in np.ravel(value) if p >= 0]
        return min(found)

    def _note(self, fact: Fact) -> None:
        """Attach the fact to the expression of the model's that is running."""
        if position := self._position():
            fact = fact._replace(step=position[0], line=position[1] or 0) if fact.kind == "assumed" else fact
            self._slicer.notes.setdefault(position, set()).add(fact)

    def _is_models(self, frame: FrameType) -> bool:
        return frame.f_globals is self._namespace and frame.f_code.co_filename.startswith("<step ")

    def _frame(self) -> FrameType | None:
        frame: FrameType | None = sys._getframe()
        while frame and not self._is_models(frame):
            frame = None if frame.f_code.co_name in _MERGE_FOR_THEMSELVES else frame.f_back
        return frame

    def _position(self) -> Position | None:
        if not (frame := self._frame()):
            return None
        _, line, _, column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
        return _step_of(frame), line, column


def _step_of(frame: FrameType) -> int:
    return int(frame.f_code.co_filename.strip("<step >"))


def _shortened(text: str, limit: int = 120) -> str:
    text = " ".join(text.encode(errors="replace").decode().split())
    return text if len(text) <= limit else f"{text[:limit]}…"
