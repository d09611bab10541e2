"""What a step depends on, other steps' variables or the clock, so that it can be replayed or reused."""

import ast
from collections.abc import Mapping

from quill.checks.trace import VariableUse
from quill.checks.watch.syntax import MUTATORS, as_written, called, is_method_call, root, stored, strings

_CLOCKS = frozenset({"now", "today", "utcnow", "time_ns", "localtime", "gmtime", "ctime"})
_DATE_PARSERS = frozenset({"Timestamp", "to_datetime", "datetime64", "date_range"})
_SQL_CLOCKS = ("current_date", "current_time", "now()", "today()", "localtimestamp")
_FIGURE = "<the open figure>"
"""Treated as a variable, which drawing alters and `save_chart` reads."""


def reads_clock(node: ast.AST) -> bool:
    """Whether this node itself does, leaving its children aside."""
    if isinstance(node, ast.Constant):
        return any(clock in text.lower() for text in strings(node) for clock in _SQL_CLOCKS)
    name = called(node)
    return (
        name in _CLOCKS
        or (name in {"time", "strftime"} and root(node) == "time")
        or (name in _DATE_PARSERS and not _CLOCKS.isdisjoint(strings(node)))
    )


def variable_use(
    tree: ast.Module, functions: Mapping[str, ast.AST], variables: set[str], failed: bool
) -> VariableUse:
    """Doubt counts as reading and as altering."""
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
        if not failed:
            binds |= _bound(statement)
            if "save_chart" in used:
                changes.discard(_FIGURE)
    return VariableUse(reads=sorted(reads), binds=sorted(binds), changes=sorted(changes))


def _bound(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.Assign(targets=targets):
            return set().union(*map(stored, targets))
        case ast.FunctionDef(name=name):
            return {name}
        case ast.Import() | ast.ImportFrom():
            return stored(statement)
    return set()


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
            case ast.Attribute(attr="plot" | "hist" | "boxplot" | "subplots"):
                altered.add(_FIGURE)
            case ast.Global(names=names):
                altered.update(names)
            case ast.Expr() if is_method_call(call := as_written(child)):
                draws = root(call) == "plt" and not ast.unparse(call).startswith("plt.rc")
                altered.add(_FIGURE if draws else root(call))
            case ast.Call() if called(child) in MUTATORS:
                altered.add(root(child))
    return altered
