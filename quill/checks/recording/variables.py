"""The facts behind each of the model's variables, and how the current step uses them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType

from quill.checks.recording.facts import NOTHING, Facts


class Variables:
    def __init__(self, namespace: Mapping[str, object]) -> None:
        self.facts: dict[str, Facts] = {}
        self._namespace = namespace
        self._local: set[str] = set()
        self.begin()

    def begin(self) -> None:
        """Start a step. `Trace` describes the three sets."""
        self.reads: set[str] = set()
        self.binds: set[str] = set()
        self.changes: set[str] = set()

    def read(self, name: str) -> Facts:
        if name not in self.binds and name not in self._local:
            self.reads.add(name)
        return self.facts.get(name, NOTHING)

    def bind(self, name: str, facts: Facts) -> None:
        self.facts[name] = facts
        if name not in self._local:
            self.binds.add(name)
            self.changes.add(name)

    def alter(self, name: str, added: Facts, replaced_column: str | None = None) -> None:
        """Note a change to the object itself, which reaches every name that it has."""
        value = None if name in self._local else self._namespace.get(name)
        if isinstance(value, ModuleType):
            self.changes |= {name} - {"plt"}  # A seed or an option lasts, but each chart starts afresh.
            return
        aliases = [other for other, same in self._namespace.items() if same is value and value is not None]
        for other in aliases or [name]:
            kept = (fact for fact in self.read(other) if fact.column != replaced_column)
            self.facts[other] = added.union(kept)
            self.changes |= {other} - self._local

    @contextmanager
    def scope(self, names: set[str]) -> Iterator[None]:
        """Make the names local to a function or a comprehension."""
        outer, local = {name: self.facts.get(name, NOTHING) for name in names}, self._local
        self._local = local | names
        try:
            yield
        finally:
            self.facts.update(outer)
            self._local = local

    @contextmanager
    def branch(self, outcomes: list[dict[str, Facts]]) -> Iterator[None]:
        """Follow code that may not have run, and add its outcome to those that `merge` will take."""
        facts, binds = dict(self.facts), set(self.binds)
        yield
        outcomes.append(self.facts)
        self.facts, self.binds = facts, binds

    def merge(self, outcomes: list[dict[str, Facts]]) -> None:
        self.facts = dict(outcomes[0])
        for outcome in outcomes[1:]:
            for name, facts in outcome.items():
                if (known := self.facts.get(name, NOTHING)) is not facts:
                    self.facts[name] = known | facts
