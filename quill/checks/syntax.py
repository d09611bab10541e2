"""Small questions about a piece of the model's code."""

import ast


def called(node: ast.AST) -> str:
    """Return the last name of what a call calls: `sum` for `df.x.sum()`."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def root(node: ast.AST) -> str:
    """Return the variable that a chain of attributes, subscripts and calls starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.Starred):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def is_string(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def strings(node: ast.AST) -> set[str]:
    return {n.value for n in ast.walk(node) if isinstance(n, ast.Constant) and isinstance(n.value, str)}


def keys(node: ast.expr) -> set[str]:
    """Return the columns that a subscript names: one, a list, or the last part of `.loc[rows, columns]`."""
    node = node.elts[-1] if isinstance(node, ast.Tuple) and node.elts else node
    return (
        strings(node) if all(map(is_string, node.elts if isinstance(node, ast.List) else [node])) else set()
    )


def stored(node: ast.AST) -> set[str]:
    """Return every variable and parameter that the node binds, less those that it declares global."""
    names, shared = set(), set()
    for child in ast.walk(node):
        match child:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.Global() | ast.Nonlocal():
                shared.update(child.names)
    return names - shared
