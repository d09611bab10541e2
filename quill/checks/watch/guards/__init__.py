"""Notices code that runs without an error and gives a wrong result.

A warning's last sentence is advice for the model. The rest is fit for the report's reader too.
"""

import ast
import inspect
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from quill.checks.watch.events import Events, Notes
from quill.checks.watch.guards.idioms import IdleChange, idle_changes, object_tests
from quill.checks.watch.guards.joins import join_mistakes
from quill.checks.watch.guards.merges import watching_merges

_MOST_NOTES = 500
_MERGE_FOR_THEMSELVES = frozenset({"pivot_table", "crosstab", "wide_to_long"})


class Guards:
    """Each guard notes what it finds in a step's `Events`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.querying = False
        """The query that is running is a guard's own, and not the model's."""
        self._namespace = namespace
        self._idle: set[IdleChange] = set()

    def watch_merges(self, events: Events) -> AbstractContextManager[None]:
        return watching_merges(
            warn=partial(self._note, events.mistakes), repeat=partial(self._note, events.repeated_columns)
        )

    def check_query(self, query: str, tables: set[str], events: Events) -> None:
        self.querying = True
        try:
            for mistake in join_mistakes(query, tables, lambda test: self._namespace["sql"](test)):
                self._note(events.mistakes, mistake)
        finally:
            self.querying = False

    def check_code(self, tree: ast.Module, events: Events) -> None:
        changes = list(idle_changes(tree, self._namespace))
        self._idle.update(changes)
        events.mistakes += [*object_tests(tree), *((change.line, change.warning) for change in changes)]

    def mended(self, tree: ast.Module) -> list[tuple[str, str]]:
        """The earlier mistakes that this code makes good: the variable and the warning."""
        return [(change.variable, change.warning) for change in self._idle if change.is_made_by(tree)]

    def _note(self, notes: Notes, text: str) -> None:
        """Note the text at each line of the model's code that led here."""
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("__name__", "").startswith(("quill.", "pandas.")):
            if frame.f_code.co_name in _MERGE_FOR_THEMSELVES:
                return
            frame = frame.f_back
        while frame and len(notes) < _MOST_NOTES:
            if frame.f_globals is self._namespace:
                notes.append((frame.f_lineno, text))
            frame = frame.f_back
