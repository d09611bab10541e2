"""The slice over names: carries the facts behind each value through a step's statements, after it ran."""

import ast
from collections.abc import Sequence

from quill.checks.recording.expressions import Expressions, Function
from quill.checks.recording.facts import (
    NOTHING,
    Facts,
    deciding,
    in_column,
    steering,
    union,
    using,
    whole_only,
)
from quill.checks.syntax import called, keys, root, stored
from quill.checks.trace import Fact, of_kind

_ALTERING = frozenset({"append", "extend", "insert", "add", "update", "setdefault", "write", "fit", "sort"})
_DEEPEST_CALL = 6


class Slicer(Expressions):
    _running: tuple[Function, ...] = ()
    _returned = NOTHING

    def follow(self, statements: Sequence[ast.stmt], step: int) -> None:
        self.variables.begin()
        self.step, self.plotted, self.saved = step, [], {}
        self.control = self.printed = self.answer = NOTHING
        self._block(statements)

    def bind(self, target: ast.expr, facts: Facts) -> None:
        match target:
            case ast.Name(id=name):
                self.functions.pop(name, None)
                self.variables.bind(name, facts | self.control)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for one in targets:
                    self.bind(one.value if isinstance(one, ast.Starred) else one, facts)
            case ast.Subscript() if len(columns := keys(target.slice)) == 1:
                [column] = columns
                self.columns.add(column)
                added = in_column(facts, column) | steering(self.of(target.slice)) | self.noted(target)
                replaced = column if isinstance(target.value, ast.Name) and not self.control else None
                # Assigning a column makes up for an earlier change to it that was lost.
                lost = (
                    fact
                    for fact in of_kind(self.variables.read(root(target)), "warning")
                    if fact.column == column
                )
                added -= {fact._replace(column="") for fact in lost}
                self.variables.alter(root(target), added | self.control, replaced)
            case _:
                index = steering(self.of(getattr(target, "slice", None)), counts=True)
                self.variables.alter(root(target), facts | index | self.noted(target) | self.control)

    def run(self, function: Function, step: int, call: ast.Call | None, given: Facts) -> Facts:
        """Follow one call of the model's own function. With no `call`, every parameter is `given`."""
        if function in self._running or len(self._running) > _DEEPEST_CALL:
            return given | (self._children(call) if call and function not in self._running else NOTHING)
        spec = function.args
        names = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
        defaults = dict(zip(names[::-1], spec.defaults[::-1], strict=False))
        passed: dict[str, ast.expr] = {}
        if call:
            positional = [*([call.func.value] if isinstance(call.func, ast.Attribute) else []), *call.args]
            passed = dict(zip(names, positional, strict=False)) | {
                k.arg or "": k.value for k in call.keywords
            }
            given = (
                union(map(self.of, [*positional, *passed.values()])) if len(passed) != len(names) else NOTHING
            )
        arguments = {name: self.of(node) for name, node in (defaults | passed).items()}
        before = self.step, self._running, self._returned
        self.step, self._running, self._returned = step, (*self._running, function), NOTHING
        with self.variables.scope(stored(function)):
            for name in stored(spec):
                self.variables.bind(name, arguments.get(name, given))
            self._block([ast.Return(function.body)] if isinstance(function, ast.Lambda) else function.body)
            after = {node: self.variables.read(name) - arguments[name] for name, node in passed.items()}
        returned = self._returned
        self.step, self._running, self._returned = before
        for node, added in after.items():
            if isinstance(node, ast.Name) and any(fact.column or fact.kind == "built" for fact in added):
                self.variables.alter(node.id, added)
        return returned

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function) | (
                ast.FunctionDef(name=name) as function
            ):
                self.variables.bind(name, NOTHING)
                self.functions[name] = (function, self.step)
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)) if len(
                targets
            ) == len(values):
                for target, facts in zip(targets, [self.of(value) for value in values], strict=True):
                    self.bind(target, facts)
            case ast.Assign(targets=targets):
                facts = self.of(node.value)
                for target in targets:
                    self.bind(target, facts)
            case ast.AnnAssign(value=ast.expr() as value):
                self.bind(node.target, self.of(value))
            case ast.AugAssign():
                self.bind(
                    node.target, self.of(ast.copy_location(ast.BinOp(node.target, node.op, node.value), node))
                )
            case ast.Expr():
                self._expression(node.value)
            case ast.Return():
                self._returned |= self.of(node.value) | self.control
            case ast.If():
                self._branches(self.of(node.test), [node.body, node.orelse])
            case ast.Match():
                self._branches(self.of(node.subject), [[], *(case.body for case in node.cases)])
            case ast.For() | ast.While():
                items = self.of(node.iter if isinstance(node, ast.For) else node.test)
                if isinstance(node, ast.For):
                    self.bind(node.target, items)
                # Twice, since one round may use what the round before it set.
                self._branches(whole_only(items), [[], node.body * 2 + node.orelse])
            case ast.Try():
                self._branches(
                    NOTHING, [node.body + node.orelse, *(handler.body for handler in node.handlers)]
                )
                self._block(node.finalbody)
            case ast.With():
                for item in node.items:
                    self.bind(item.optional_vars or ast.Tuple([]), self.of(item.context_expr))
                self._block(node.body)
            case ast.ClassDef():
                members = list(ast.walk(node))
                self.functions |= {
                    one.name: (one, self.step) for one in members if isinstance(one, ast.FunctionDef)
                }
                constants = (one.value for one in members if isinstance(one, ast.Assign | ast.AnnAssign))
                self.variables.bind(node.name, union(map(self.of, constants)))
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    path = {*(getattr(node, "module", None) or "").split("."), *alias.name.split(".")}
                    facts = frozenset(
                        [Fact("random")] * ("random" in path)
                        + [Fact("statistics")] * bool(path & {"stats", "statsmodels"})
                    )
                    self.variables.bind(alias.asname or alias.name.partition(".")[0], facts)
            case _:
                self._children(node)

    def _branches(self, condition: Facts, blocks: Sequence[Sequence[ast.stmt]]) -> None:
        """Any of the blocks may have run. What each sets depends on the condition too."""
        outcomes: list[dict[str, Facts]] = []
        before = self.control
        self.control |= deciding(condition)
        for block in blocks:
            with self.variables.branch(outcomes):
                self._block(block)
        self.control = before
        self.variables.merge(outcomes)

    def _expression(self, node: ast.expr) -> None:
        """A method that is called for its effect may alter its object."""
        if isinstance(node, ast.Call) and called(node) == "__show__":
            facts = self.of(node := node.args[0])
            self.printed |= self.control | using(facts)
        else:
            facts = self.of(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            alters = called(node) in _ALTERING or "inplace" in (keyword.arg for keyword in node.keywords)
            self.variables.alter(
                root(node), self.control | (facts if alters else frozenset(of_kind(facts, "data")))
            )
