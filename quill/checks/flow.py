"""Follows origins through the statements of a step, after it has run."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from quill.checks.expressions import Expressions, Function
from quill.checks.literals import typed_column
from quill.checks.origin import TYPED, Origin, join
from quill.checks.syntax import root, stored, strings

_CALLS = 500
"""How many calls to the model's own functions are followed in a step."""


class Flow(Expressions):
    """Takes every branch and two turns of every loop, and joins what they leave in the variables."""

    _control = TYPED
    """What decides whether the current statement runs."""
    _choice = TYPED
    """The part of that which picks one of several branches."""
    _returned = TYPED
    _calling: tuple[Function, ...] = ()
    _calls = 0

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def maybe_run(self, *branches: Sequence[ast.stmt]) -> None:
        """Run one of the branches, without knowing which."""
        before = self.variables
        after: dict[str, Origin] = {}
        for branch in branches:
            self.variables = dict(before)
            self.run(branch)
            after.update({name: origin | after.get(name, TYPED) for name, origin in self.variables.items()})
        self.variables = after

    def invoke(self, function: Function, args: Sequence[Origin], keywords: dict[str, Origin]) -> Origin:
        given = join([*args, *keywords.values()])
        self._calls += 1
        if function in self._calling or self._calls > _CALLS:
            return given
        signature = function.args
        positional = [arg.arg for arg in signature.posonlyargs + signature.args]
        parameters = {arg.arg: given for arg in ast.walk(signature) if isinstance(arg, ast.arg)}
        parameters.update(zip(positional[::-1], map(self.origin, signature.defaults[::-1]), strict=False))
        parameters.update(zip(positional, args, strict=False))
        parameters.update({name: origin for name, origin in keywords.items() if name in parameters})
        shared = {name for node in ast.walk(function) if isinstance(node, ast.Global) for name in node.names}
        outer = self._returned, self._calling
        self._returned, self._calling = TYPED, (*self._calling, function)
        with self.scope(parameters.keys() | stored(function) - shared):
            self.variables.update(parameters)
            if isinstance(function, ast.Lambda):
                self._returned = self.origin(function.body)
            else:
                self.run(function.body)
        result = self._returned
        self._returned, self._calling = outer
        return result

    def controlled(self, origin: Origin) -> Origin:
        return origin.chosen_by(self._choice) | self._control

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef(name=name):
                self.functions[name] = node
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                self.functions[name] = function
            case ast.ClassDef(name=name, body=body):
                # An instance holds its arguments and what the class assigns. A method is followed when called.
                methods = {f".{part.name}": part for part in body if isinstance(part, ast.FunctionDef)}
                self.functions.update(methods)
                fields = body + (methods[".__init__"].body if ".__init__" in methods else [])
                self.variables[name] = join(
                    self.origin(part.value) for part in fields if isinstance(part, ast.Assign | ast.AnnAssign)
                )
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign(target, value)
            case ast.AugAssign(target=target, op=op, value=value):
                self.store(target, self.controlled(self.origin(ast.BinOp(target, op, value))))
            case (
                ast.Expr(value=ast.Yield(value=value) | ast.YieldFrom(value=value)) | ast.Return(value=value)
            ):
                self._returned |= self.controlled(self.origin(value))
            case (
                ast.Expr(value=ast.Call(func=ast.Name(id="__show__"), args=[call]) as value)
                | ast.Expr(value=call as value)
            ):
                result = self.origin(value)
                if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
                    self.alter(call, result if call is value else self.origin(call))
            case ast.If(test=test, body=body, orelse=orelse):
                with self._under(self.origin(test), choice=bool(orelse) or isinstance(body[-1], ast.Return)):
                    self.maybe_run(body, orelse)
            case ast.Match(subject=subject, cases=cases):
                with self._under(self.origin(subject), choice=True):
                    self.maybe_run([], *(case.body for case in cases))
            case ast.For(target=target, iter=source, body=body, orelse=orelse):
                items = self.iterate(target, source)
                with self._under(items):
                    self.maybe_run([], body * (1 if self._nested(node) else 2))
                self.run(orelse)
            case ast.While(test=test, body=body):
                with self._under(self.origin(test)):
                    self.maybe_run([], body * (1 if self._nested(node) else 2))
            case ast.Try(body=body, handlers=handlers, orelse=orelse, finalbody=finalbody):
                self.maybe_run(body + orelse, *(handler.body for handler in handlers))
                self.run(finalbody)
            case ast.With(items=managers, body=body):
                for manager in managers:
                    self.store(manager.optional_vars, self.origin(manager.context_expr))
                self.run(body)

    @staticmethod
    def _nested(loop: ast.stmt) -> bool:
        """Whether the loop is so deep that two turns of each level would take too long."""
        return loop.col_offset > 16

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if (
            isinstance(target, ast.Tuple)
            and isinstance(value, ast.Tuple)
            and len(target.elts) == len(value.elts)
        ):
            for part, origin in zip(target.elts, list(map(self.origin, value.elts)), strict=True):
                self.store(part, self.controlled(origin))
            return
        origin = self.controlled(self.origin(value))
        if self._control.data and isinstance(value, ast.Name):
            origin = origin.as_codes()
        if isinstance(target, ast.Subscript):
            origin |= typed_column(target.slice, value, origin)
        self.store(target, origin)

    def store(self, target: ast.expr | None, origin: Origin) -> None:
        match target:
            case ast.Name(id=name):
                self.variables[name] = origin
                self.functions.pop(name, None)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                for part in parts:
                    self.store(part, origin)
            case ast.Starred(value=value):
                self.store(value, origin)
            case ast.Subscript() | ast.Attribute():
                keys = strings(target)
                origin |= self.origin(target.slice).influence if isinstance(target, ast.Subscript) else TYPED
                whole = self.variables.get(root(target), TYPED)
                if origin.data:
                    whole = replace(
                        whole, typed_columns=whole.typed_columns.difference(keys or whole.typed_columns)
                    )
                if root(target) in self.variables:
                    self.variables[root(target)] = whole | origin | self.idle(target)

    @contextmanager
    def _under(self, test: Origin, choice: bool = False) -> Iterator[None]:
        outer = self._control, self._choice
        self._control |= test.influence
        self._choice |= test.influence if choice else TYPED
        yield
        self._control, self._choice = outer
