"""Small questions about a piece of the model's code."""

import ast

Function = ast.FunctionDef | ast.Lambda
MUTATORS = frozenset({"pop", "popitem", "setdefault", "fit", "fit_transform", "fit_predict"})
"""Methods that alter their object even where their result is used."""


def called(node: ast.AST) -> str:
    """The last name of what a call calls: `sum` for `df.x.sum()`."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def is_method_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)


def as_written(statement: ast.Expr) -> ast.expr:
    """The expression, without the call in which the kernel wraps a step's last line to show its value."""
    match statement.value:
        case ast.Call(func=ast.Name(id="__show__"), args=[value]):
            return value
    return statement.value


def root(node: ast.AST) -> str:
    """The variable that a chain of attributes, subscripts and calls starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.Starred):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def strings(node: ast.AST) -> list[str]:
    return [n.value for n in ast.walk(node) if isinstance(n, ast.Constant) and isinstance(n.value, str)]


def stored(node: ast.AST) -> set[str]:
    """Every variable that the node assigns, imports or defines."""
    names = set()
    for child in ast.walk(node):
        match child:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                names.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.alias(name=name, asname=alias):
                names.add(alias or name.partition(".")[0])
    return names
