"""The origin of a query's result: what it reads, and what the model typed into it."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from quill.checks.watch.flow.literals import assumed
from quill.checks.watch.flow.origin import DATA, Origin, combined

_SOURCE = re.compile(r'\b(?:from|join|pivot|unpivot|summarize|describe)\s+"?(\w+)', re.IGNORECASE)
_RESULT = re.compile(
    r"""(?:\bselect|\bthen|\belse|,)\s*(?:(?:round|cast)\s*\()?
        (?P<result>'[^']*'|[-(]*\d[\d.\s()*/+-]*?)(?:,\s*\d\)|\s+as\s+\w+\)|::\w+)?
        \s*(?=,|$|;|\b(?:as|from|union|when|else|end)\b|(?<=\s)[a-z_"])""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_A_LIST = re.compile(r"\bby\s+[\w\s,.]*$|\bin\s*\([^)]*$", re.IGNORECASE)
"""A constant after a comma is not selected in `GROUP BY 1, 2` or `IN (3, 4)`."""
_OPERAND = re.compile(
    r"""'[^']*' | "[^"]*" | --.* | /\*(?s:.*?)\*/
      | (?:[*/+]|-\ |(?<=[\w)])-)[\s(]*(\d*\.?\d+)\b(?!\.) | (?<![\w.])(\d*\.?\d+)(?=\s*[*/])""",
    re.VERBOSE,
)
"""A number beside an operator. Quotes and comments match too, to be passed over."""
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def query_origin(
    text: Origin, queries: Mapping[str, bool], variables: Mapping[str, Origin]
) -> tuple[Origin, set[str]]:
    """The origin of `sql(text)`, and the SQL that steered it. Built text may be any of the step's queries."""
    ran = [query for query in queries if query in text.wording] or list(queries)
    words = {word for query in ran for word in _SOURCE.findall(query)}
    frames = combined(variables[word] for word in words & variables.keys())
    source = DATA if not ran or any(queries[query] for query in ran) else frames
    parts = list(map(_selected_constants, ran))
    typed = frozenset(constant for constants, _ in parts for constant in constants)
    steering = {rest for _, rest in parts if source.data}
    for rest in steering:
        for operands in _OPERAND.findall(rest):
            source |= assumed(Origin(carried=frozenset(operands)))
    return source | Origin(carried=typed, mistakes=text.mistakes | frames.mistakes), steering


def _selected_constants(query: str) -> tuple[list[str], str]:
    """The constants that a query selects as they are, and the query with those numbers blanked."""
    constants, rest = [], list(query)
    for match in _RESULT.finditer(query):
        text = match["result"]
        if match[0].startswith(",") and _IN_A_LIST.search(query[: match.start()][-200:]):
            continue
        if text.startswith("'"):
            constants.append(text.strip("'"))
            continue
        with suppress(SyntaxError, ValueError, ArithmeticError):
            constants.append(f"{_fold(ast.parse(text, mode='eval').body):.15g}")
            rest[match.start("result") : match.end("result")] = " " * len(text)
    return constants, "".join(rest)


def _fold(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_fold(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_fold(left), _fold(right))
    raise ValueError(node)
