"""What the model's code may import. The list guides the model; the sandbox is the boundary."""

import ast
from collections.abc import Collection

DATA_STACK = (
    "pandas",
    "numpy",
    "matplotlib",
    "seaborn",
    "scipy",
    "sklearn",
    "statsmodels",
    "dateutil",
    "mpl_toolkits",
)
STANDARD = (
    *("bisect", "calendar", "collections", "copy", "dataclasses", "datetime", "decimal", "difflib", "enum"),
    *("fractions", "functools", "heapq", "io", "itertools", "json", "math", "numbers", "operator", "pprint"),
    *("random", "re", "statistics", "string", "textwrap", "time", "typing", "unicodedata", "warnings"),
    *("zoneinfo", "__future__"),
)
ALLOWED = (*DATA_STACK, *STANDARD)
_INSTEAD = {
    "plotly": "Use plt.",
    "duckdb": "Use sql(query).",
    "sqlite3": "Use sql(query).",
}


def check(tree: ast.Module, defined: Collection[str]) -> None:
    """Refuse before anything runs. An import that nothing uses, or of a name already there, is dropped."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for node in ast.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(body := getattr(node, field, None), list):
                body[:] = [_vetted(statement, used.difference(defined)) for statement in body]


def _vetted(statement: ast.stmt, needed: set[str]) -> ast.stmt:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return statement
    kept = []
    for alias in statement.names:
        source = statement.module or "" if isinstance(statement, ast.ImportFrom) else alias.name
        package = source.partition(".")[0]
        if package in ALLOWED:
            kept.append(alias)
        elif alias.name == "*" or (alias.asname or alias.name.partition(".")[0]) in needed:
            advice = _INSTEAD.get(package) or f"You may import {', '.join(DATA_STACK[:7])} and basic modules."
            raise ImportError(f"{package} can't be imported here. {advice}")
    statement.names = kept
    return statement if kept else ast.copy_location(ast.Pass(), statement)
