"""What the syntax of a step says about its calls and variables."""

import ast
import re
from collections.abc import Mapping

from quill.checks.trace import Names

_CLOCKS = frozenset({"now", "today", "utcnow", "time_ns", "localtime", "gmtime", "ctime"})
_SQL_CLOCKS = ("current_date", "current_time", "now()", "today()", "localtimestamp")
_FIGURE = "<the open figure>"
MUTATORS = frozenset({"pop", "popitem", "setdefault", "fit", "fit_transform", "fit_predict"})
"""Methods that alter their object even where their result is used."""


def called(node: ast.AST) -> str:
    """The last name of what a call calls: `sum` for `df.x.sum()`."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def root(node: ast.AST) -> str:
    """The variable that a chain of attributes, subscripts and calls starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.Starred):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def strings(node: ast.AST) -> list[str]:
    return [n.value for n in ast.walk(node) if isinstance(n, ast.Constant) and isinstance(n.value, str)]


def summed(call: ast.Call) -> set[str]:
    """The columns that a call adds up as they are: `df.x.sum()`, `agg({"x": "sum"})` and the like."""
    pairs = re.findall(r"'([^']+)'[:,] \[?'sum'", " ".join(map(ast.unparse, [*call.args, *call.keywords])))
    if called(call) == "sum" or (not pairs and "sum" in strings(call)):
        match call.func:
            case ast.Attribute(value=ast.Attribute(attr=column)):
                return {column}
            case ast.Attribute(value=ast.Subscript(slice=ast.Constant() | ast.List() as columns)):
                return set(strings(columns))
    return set(pairs)


def stored(node: ast.AST) -> set[str]:
    """Every variable that the node assigns, imports or defines."""
    names = set()
    for child in ast.walk(node):
        match child:
            case (
                ast.Name(id=name, ctx=ast.Store() | ast.Del())
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
            ):
                names.add(name)
            case ast.alias(name=name, asname=alias):
                names.add(alias or name.partition(".")[0])
    return names


def reads_clock(tree: ast.AST) -> bool:
    for node in ast.walk(tree):
        if not isinstance(node, ast.Call):
            continue
        if called(node) in _CLOCKS or (called(node) in {"time", "strftime"} and root(node) == "time"):
            return True
        if called(node) in {"Timestamp", "to_datetime", "datetime64", "date_range"} and _CLOCKS & set(
            strings(node)
        ):
            return True
    return any(clock in text.lower() for text in strings(tree) for clock in _SQL_CLOCKS)


def names_of(tree: ast.Module, functions: Mapping[str, ast.AST], variables: set[str], failed: bool) -> Names:
    """What the step reads, sets and alters. Doubt counts as reading and as altering."""
    reads: set[str] = set()
    binds: set[str] = set()
    changes: set[str] = set()
    for statement in tree.body:
        used = _used(statement, variables)
        bodies = [functions[name] for name in used & functions.keys()]
        used = used.union(*(_used(body, variables) for body in bodies))
        reads |= used - binds
        changes |= stored(statement).union(*map(_altered, [statement, *bodies]))
        if any(map(_altered, bodies)):
            changes |= used & variables
        match statement:
            case ast.Assign(value=ast.Name(id=name)):  # A second name, through which it may be altered.
                changes.add(name)
        if not failed and isinstance(statement, ast.Assign | ast.Import | ast.ImportFrom | ast.FunctionDef):
            binds |= _bound(statement)
        if not failed and "save_chart" in used:
            changes.discard(_FIGURE)
    return Names(reads=sorted(reads), binds=sorted(binds), changes=sorted(changes))


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.Assign):
        return set().union(*map(stored, statement.targets))
    return {statement.name} if isinstance(statement, ast.FunctionDef) else stored(statement)


def _used(node: ast.AST, variables: set[str]) -> set[str]:
    used = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store)}
    for child in ast.walk(node):
        if isinstance(child, ast.AugAssign):
            used.add(root(child.target))
        elif called(child) in {"sql", "query", "eval"}:
            used |= {name for name in variables for text in strings(child) if name in text}
    return used | {_FIGURE} if "save_chart" in used else used


def _altered(node: ast.AST) -> set[str]:
    altered = set()
    for child in ast.walk(node):
        match child:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                altered.add(root(child))
            case ast.Global(names=names):
                altered.update(names)
            # A last line is wrapped in a call that shows it.
            case ast.Expr(
                value=ast.Call(func=ast.Name(id="__show__"), args=[ast.Call() as call]) | (ast.Call() as call)
            ):
                if isinstance(call.func, ast.Attribute):
                    altered.add(
                        _FIGURE if root(call) == "plt" and "rc" not in ast.unparse(call.func) else root(call)
                    )
            case ast.Call() if called(child) in MUTATORS:
                altered.add(root(child))
        if isinstance(child, ast.Attribute) and child.attr in {"plot", "hist", "boxplot", "subplots"}:
            altered.add(_FIGURE)
    return altered
