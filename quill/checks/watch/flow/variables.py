"""What is known of the model's variables. It lasts from step to step, as they do."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from quill.checks.watch.flow.origin import NOTHING, Origin
from quill.checks.watch.syntax import Function, root, stored


class Variables:
    def __init__(self) -> None:
        self.origins: dict[str, Origin] = {}
        self.functions: dict[str, Function] = {}
        """The model's own. A method is filed as `.name`, whatever its class."""
        self.control = NOTHING
        """What decides whether the current statement runs."""
        self._choice = NOTHING
        """The part of that which picks one of several branches."""

    def __getitem__(self, name: str) -> Origin:
        return self.origins.get(name, NOTHING)

    def bind(self, target: ast.expr, origin: Origin) -> None:
        for name in stored(target):
            self.origins[name] = origin
            self.functions.pop(name, None)

    def alter(self, node: ast.expr, origin: Origin) -> None:
        """Add to the variable that a method call or an assignment to a part starts from."""
        if root(node) in self.origins:
            self.origins[root(node)] |= origin

    def overwrite_columns(self, name: str, columns: Iterable[str]) -> None:
        if whole := self.origins.get(name):
            self.origins[name] = whole._replace(typed_columns=whole.typed_columns.difference(columns))

    def clear_of(self, name: str, mistake: str) -> None:
        if whole := self.origins.get(name):
            self.origins[name] = whole._replace(mistakes=whole.mistakes - {mistake})

    def controlled(self, origin: Origin) -> Origin:
        """The origin, given the conditions under which the current statement runs."""
        return origin.chosen_by(self._choice) | self.control

    @contextmanager
    def under(self, test: Origin, choice: bool = False) -> Iterator[None]:
        outer = self.control, self._choice
        self.control |= test.influence
        self._choice |= test.influence if choice else NOTHING
        try:
            yield
        finally:
            self.control, self._choice = outer

    @contextmanager
    def local(self, names: set[str]) -> Iterator[None]:
        outer = {name: self.origins[name] for name in names & self.origins.keys()}
        try:
            yield
        finally:
            for name in names:
                self.origins.pop(name, None)
            self.origins.update(outer)
