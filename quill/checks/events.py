"""What the kernel reported while a step ran."""

import ast
from dataclasses import dataclass, field


@dataclass
class Events:
    tables: set[str] = field(default_factory=set)
    queries: dict[str, bool] = field(default_factory=dict)
    """Whether each read a stored table."""
    tools: set[str] = field(default_factory=set)
    """Tools whose results are data, as opposed to text to be cited."""
    mistakes: list[tuple[int, str]] = field(default_factory=list)
    """Each with its line."""
    idle: dict[ast.AST, str] = field(default_factory=dict)
    """The calls and assignments that changed only a copy, with their warnings."""
    repeated: list[tuple[int, str]] = field(default_factory=list)
    """The columns whose values a one-to-many merge repeated, each with the merge's line."""


def at(node: ast.expr, noted: list[tuple[int, str]]) -> frozenset[str]:
    """What was noted on the node's lines."""
    return frozenset(text for line, text in noted if node.lineno <= line <= (node.end_lineno or node.lineno))
