"""What the kernel and the guards reported while a step ran."""

import ast
from dataclasses import dataclass, field

Notes = list[tuple[int, str]]
"""Each with its line of the model's code."""


@dataclass
class Events:
    tables: set[str] = field(default_factory=set)
    queries: dict[str, bool] = field(default_factory=dict)
    """Whether each read a stored table."""
    tools: set[str] = field(default_factory=set)
    """Tools whose results are data, as opposed to text to be cited."""
    mistakes: Notes = field(default_factory=list)
    repeated_columns: Notes = field(default_factory=list)
    """Those whose values a one-to-many merge repeated."""


def noted_at(node: ast.expr, notes: Notes) -> frozenset[str]:
    return frozenset(text for line, text in notes if node.lineno <= line <= (node.end_lineno or node.lineno))
