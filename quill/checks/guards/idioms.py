"""Idioms that models still write, and that pandas 3 runs without the old effect."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from quill.checks.guards import warning
from quill.checks.syntax import called, keys, root
from quill.checks.trace import Fact

_INDEXERS = ("loc", "iloc", "at", "iat")


def idiom_mistakes(nodes: list[ast.AST], namespace: Mapping[str, object]) -> Iterator[tuple[ast.expr, Fact]]:
    """Yield each such expression with its warning. A lost change is tied to its column until that is assigned."""
    for node in nodes:
        match node:
            case ast.Call(func=ast.Attribute(value=part, attr=method)) if any(
                ast.unparse(keyword) == "inplace=True"
                for keyword in node.keywords
                if keyword.arg == "inplace"
            ):
                fix = f"Assign the result: {ast.unparse(part)} = {ast.unparse(part)}.{method}(...)."
            case ast.Subscript(value=part, ctx=ast.Store()):
                part = part.value if isinstance(part, ast.Attribute) and part.attr in _INDEXERS else part
                fix = f"Write {root(part)}.loc[rows, column] = value."
            case ast.Compare() | ast.Call() if _tests_for_object(node):
                said = f"`{ast.unparse(node)}` does not find text columns, whose dtype is str."
                yield node, warning("text_dtype", said, "Use pd.api.types.is_string_dtype(column).")
                continue
            case _:
                continue
        frame: Any = namespace.get(root(part))
        if type(frame).__name__ != "DataFrame":
            continue
        match part:
            case ast.Attribute(value=ast.Name(), attr=column) if column in frame.columns:
                pass
            case ast.Subscript(value=ast.Name() | ast.Attribute(value=ast.Name(), attr="loc" | "iloc")):
                column = min(keys(part.slice) | keys(getattr(node, "slice", part)), default="")
            case _:
                continue
        said = f"`{ast.unparse(node)}` changed only a copy, so {root(part)} is as it was."
        yield node, warning("lost_change", said, fix)._replace(column=column)


def _tests_for_object(node: ast.Compare | ast.Call) -> bool:
    if isinstance(node, ast.Call):
        return called(node) == "is_object_dtype"
    wanted = node.comparators[0]
    name = getattr(wanted, "id", None) or getattr(wanted, "attr", None) or getattr(wanted, "value", None)
    return name in ("object", "O", "object_") and "dtype" in ast.unparse(node.left)
