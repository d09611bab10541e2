"""Follows origins through the statements of a step."""

import ast
from collections.abc import Sequence

from quill.checks.watch.events import Events
from quill.checks.watch.flow.effects import Effects
from quill.checks.watch.flow.expressions import Expressions
from quill.checks.watch.flow.literals import typed_column
from quill.checks.watch.flow.origin import NOTHING, Origin, combined
from quill.checks.watch.flow.variables import Variables
from quill.checks.watch.probes import Probes
from quill.checks.watch.syntax import Function, as_written, is_method_call, root, stored, strings

_BUDGET = 5000
"""After this many statements in a step, no call is followed and no loop takes a second turn."""


class Statements:
    """Takes every branch and two turns of every loop, and combines what they leave in the variables."""

    def __init__(self, variables: Variables, effects: Effects, probes: Probes, events: Events) -> None:
        self._variables = variables
        self._effects = effects
        self._expressions = Expressions(variables, effects, probes, events, self._invoke)
        self._origin = self._expressions.origin
        self._calling: list[Function] = []
        self._returned = NOTHING
        self._budget = _BUDGET

    def follow(self, tree: ast.Module, failed: bool) -> None:
        for statement in tree.body:
            if failed:  # It may have stopped at any statement.
                self._run_one_of([statement], [])
            else:
                self._statement(statement)

    def _run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _run_one_of(self, *branches: Sequence[ast.stmt]) -> None:
        before = self._variables.origins
        after: dict[str, Origin] = {}
        for branch in branches:
            self._variables.origins = dict(before)
            self._run(branch)
            for name, origin in self._variables.origins.items():
                after[name] = origin | after.get(name, NOTHING)
        self._variables.origins = after

    def _statement(self, node: ast.stmt) -> None:
        variables = self._variables
        self._budget -= 1
        match node:
            case ast.FunctionDef(name=name):
                variables.functions[name] = node
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                variables.functions[name] = function
            case ast.ClassDef():
                self._define_class(node)
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign(target, value)
            case ast.AugAssign(target=target, op=op, value=value):
                self._store(target, variables.controlled(self._origin(ast.BinOp(target, op, value))))
            case ast.Return(value=value) | ast.Expr(ast.Yield(value=value) | ast.YieldFrom(value=value)):
                self._returned |= variables.controlled(self._origin(value))
            case ast.Expr():
                value = as_written(node)
                result = variables.controlled(self._origin(value))
                if value is not node.value:
                    self._effects.printed |= result
                if is_method_call(value):  # Its result is unused, so it is there to alter its object.
                    variables.alter(value, result)
            case ast.If(test=test, body=body, orelse=orelse):
                choice = bool(orelse) or isinstance(body[-1], ast.Return)
                with variables.under(self._origin(test), choice):
                    self._run_one_of(body, orelse)
            case ast.Match(subject=subject, cases=cases):
                with variables.under(self._origin(subject), choice=True):
                    self._run_one_of([], *(case.body for case in cases))
            case ast.For(target=target, iter=source):
                self._store(target, items := self._origin(source))
                self._loop(node, items)
            case ast.While(test=test):
                self._loop(node, self._origin(test))
            case ast.Try(body=body, handlers=handlers, orelse=orelse, finalbody=finalbody):
                self._run_one_of(body + orelse, *(handler.body for handler in handlers))
                self._run(finalbody)
            case ast.With(items=managers, body=body):
                for manager in managers:
                    self._store(manager.optional_vars, self._origin(manager.context_expr))
                self._run(body)

    def _loop(self, loop: ast.For | ast.While, control: Origin) -> None:
        with self._variables.under(control):
            self._run_one_of([], loop.body * (2 if self._budget > 0 else 1))
        self._run(loop.orelse)

    def _define_class(self, node: ast.ClassDef) -> None:
        """An instance holds its arguments and what the class assigns. A method is followed when called."""
        methods = {f".{part.name}": part for part in node.body if isinstance(part, ast.FunctionDef)}
        self._variables.functions.update(methods)
        fields = node.body + (methods[".__init__"].body if ".__init__" in methods else [])
        self._variables.origins[node.name] = combined(
            self._origin(part.value) for part in fields if isinstance(part, ast.Assign | ast.AnnAssign)
        )

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        controlled = self._variables.controlled
        match target, value:
            case ast.Tuple(elts=parts), ast.Tuple(elts=values) if len(parts) == len(values):
                for part, origin in zip(parts, list(map(self._origin, values)), strict=True):
                    self._store(part, controlled(origin))
                return
        origin = controlled(self._origin(value))
        if self._variables.control.data and isinstance(value, ast.Name):  # As in `if fit > best: best_k = k`.
            origin = origin.as_codes()
        if isinstance(target, ast.Subscript):
            origin |= typed_column(target.slice, value, origin)
        self._store(target, origin)

    def _store(self, target: ast.expr | None, origin: Origin) -> None:
        match target:
            case ast.Name() | ast.Starred():
                self._variables.bind(target, origin)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                for part in parts:
                    self._store(part, origin)
            case ast.Subscript() | ast.Attribute():
                if isinstance(target, ast.Subscript):
                    origin |= self._origin(target.slice).influence
                if origin.data:
                    columns = strings(target) or self._variables[root(target)].typed_columns
                    self._variables.overwrite_columns(root(target), columns)
                self._variables.alter(target, origin | self._expressions.mistakes_at(target))

    def _invoke(self, function: Function, args: Sequence[Origin], keywords: dict[str, Origin]) -> Origin:
        """Follow a call to one of the model's own functions."""
        given = combined([*args, *keywords.values()])
        if function in self._calling or self._budget <= 0:
            return given
        signature = function.args
        positional = [arg.arg for arg in signature.posonlyargs + signature.args]
        parameters = {arg.arg: given for arg in ast.walk(signature) if isinstance(arg, ast.arg)}
        parameters.update(zip(positional[::-1], map(self._origin, signature.defaults[::-1]), strict=False))
        parameters.update(zip(positional, args, strict=False))
        parameters.update({name: origin for name, origin in keywords.items() if name in parameters})
        shared = {name for node in ast.walk(function) if isinstance(node, ast.Global) for name in node.names}
        outer, self._returned = self._returned, NOTHING
        self._calling.append(function)
        with self._variables.local(parameters.keys() | stored(function) - shared):
            self._variables.origins.update(parameters)
            if isinstance(function, ast.Lambda):
                self._budget -= 1
                self._returned = self._origin(function.body)
            else:
                self._run(function.body)
        self._calling.pop()
        result, self._returned = self._returned, outer
        return result
