"""Idioms that models still write, and that pandas 3 runs without the old effect."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from quill.checks.watch.syntax import called, root


class IdleChange(NamedTuple):
    """A change that pandas made to a copy, and dropped."""

    line: int
    variable: str
    column: str
    method: str
    """Empty for an assignment."""
    warning: str

    def is_made_by(self, tree: ast.Module) -> bool:
        """Whether the code assigns the column, or calls the method again."""
        for node in ast.walk(tree):
            match node:
                case ast.Assign(
                    targets=[ast.Subscript(value=ast.Name() | ast.Attribute(value=ast.Name())) as target]
                ) if root(target) == self.variable and self.column in ast.unparse(target):
                    return True
                case ast.Call(func=ast.Attribute(attr=self.method)) if root(node) == self.variable:
                    return True
        return False


def idle_changes(tree: ast.Module, namespace: Mapping[str, object]) -> Iterator[IdleChange]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(value=part, attr=method), keywords=keywords) if (
                "inplace=True" in map(ast.unparse, keywords)
            ):
                fix = f"Assign the result: {ast.unparse(part)} = {ast.unparse(part)}.{method}(...)."
            case ast.Subscript(value=part, ctx=ast.Store()):
                if isinstance(part, ast.Attribute) and part.attr in {"loc", "iloc", "at", "iat"}:
                    part = part.value
                method, fix = "", f"Write {root(part)}.loc[rows, column] = value."
            case _:
                continue
        frame: Any = namespace.get(root(part))
        if type(frame).__name__ != "DataFrame":
            continue
        match part:
            case ast.Attribute(value=ast.Name(), attr=column) if column in frame.columns:
                pass
            case ast.Subscript(
                value=ast.Name() | ast.Attribute(value=ast.Name(), attr="loc" | "iloc"), slice=key
            ):
                keys = [key, node.slice] if isinstance(node, ast.Subscript) else [key]
                column = next((str(key.value) for key in keys if isinstance(key, ast.Constant)), "")
            case _:
                continue
        warning = f"`{ast.unparse(node)}` changed only a copy, so {root(part)} is as it was. {fix}"
        yield IdleChange(node.lineno, root(part), column, method, warning)


def object_tests(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Tests for text by `object`, which pandas 3 no longer uses for it: the line and a warning."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            left, right = (ast.unparse(side) for side in (node.left, node.comparators[0]))
            wrong = "dtype" in left and right in {"object", "'object'", "'O'", "np.object_"}
        else:
            wrong = called(node) == "is_object_dtype"
        if wrong and isinstance(node, ast.expr):
            yield (
                node.lineno,
                f"`{ast.unparse(node)}` does not find text columns, whose dtype is str. "
                "Use pd.api.types.is_string_dtype(column).",
            )
