"""Reads SQL for typed results, and for joins whose keys can be tested."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

_RESULT = re.compile(
    r"""(?:\bselect|\bthen|\belse|,)\s*(?:(?:round|cast)\s*\()?
        (?P<result>'[^']*'|[-(]*\d[\d.\s()*/+-]*?)(?:,\s*\d\)|\s+as\s+\w+\)|::\w+)?
        \s*(?=,|$|;|\b(?:as|from|union|when|else|end)\b|(?<=\s)[a-z_"])""",
    re.IGNORECASE | re.VERBOSE,
)
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_NAME = r'(?:\w+|"[^"]+")'
_KEYWORD = (
    r"(?:on|using|join|inner|left|right|full|cross|semi|anti|asof|where|group|order|limit|having|union)\b"
)
_TABLE = re.compile(
    rf"\b(?:(?:(?P<filter>semi|anti|asof)|(?P<outer>left|right|full|outer))\s+)?(?:from"
    rf"|join)\s+(?P<table>{_NAME})(?:\s+(?:as\s+)?(?!{_KEYWORD})(?P<alias>\w+))?"
    rf"(?:\s+using\s*\((?P<using>[^)]*)\)|\s+on\s+(?P<on>.*?)(?=\b{_KEYWORD}|\)|;|$))?",
    re.IGNORECASE | re.DOTALL,
)
_EQUALITY = re.compile(rf"\(?\s*({_NAME})\.({_NAME})\s*=\s*({_NAME})\.({_NAME})")


@dataclass(frozen=True)
class Join:
    """Names are as the query spells them."""

    left: str
    right: str
    left_keys: list[str]
    right_keys: list[str]
    inner: bool = True

    def keys_query(self) -> str:
        """SQL that counts the matched keys which repeat, and the rows which have no match."""
        left, right = (
            f"(SELECT {', '.join(f'{key} AS k{n}' for n, key in enumerate(keys))}, count(*) AS n"
            f" FROM {table} GROUP BY ALL)"
            for table, keys in ((self.left, self.left_keys), (self.right, self.right_keys))
        )
        return f"""
            SELECT count(*) FILTER (l.n > 1 AND r.n > 1) AS both_repeat,
                count(*) FILTER (l.n > 1 AND r.n > 0) AS left_repeats,
                count(*) FILTER (r.n > 1 AND l.n > 0) AS right_repeats,
                coalesce(sum(l.n) FILTER (r.n IS NULL), 0) AS left_lost,
                coalesce(sum(r.n) FILTER (l.n IS NULL), 0) AS right_lost
            FROM {left} l FULL JOIN {right} r USING ({", ".join(f"k{n}" for n in range(len(self.left_keys)))})
        """


def summed_from(query: str, table: str) -> list[str]:
    """The columns that a query adds up as they are, unless it says that they are another table's."""
    names = {match["alias"] or table for match in _TABLE.finditer(query) if match["table"] == table}
    sums = re.findall(rf"\bsum\(\s*(?:({_NAME})\.)?({_NAME})\s*\)", query, re.IGNORECASE)
    return [column.strip('"') for owner, column in sums if owner in {"", *names}]


def typed_results(query: str) -> tuple[list[str], str]:
    """The constants that a query selects as they are, and the query with those numbers blanked."""
    results, rest = [], list(query)
    for match in _RESULT.finditer(query):
        text = match["result"]
        try:
            result = (
                text.strip("'")
                if text.startswith("'")
                else f"{_fold(ast.parse(text, mode='eval').body):.15g}"
            )
        except (SyntaxError, ValueError, ArithmeticError):
            continue
        positional = re.search(
            r"\bby\s+[\w\s,.]*$|\bin\s*\([^)]*$", query[: match.start()][-200:], re.IGNORECASE
        )
        if not (positional and match[0].startswith(",")):
            results.append(result)
            if not text.startswith("'"):
                rest[match.start("result") : match.end("result")] = " " * len(text)
    return results, "".join(rest)


def _fold(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_fold(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_fold(left), _fold(right))
    raise ValueError(node)


def plain_joins(query: str, tables: set[str]) -> Iterator[Join]:
    """The joins of two different stored tables on nothing but equal columns."""
    stored = {table.lower() for table in tables}
    aliases: dict[str, str] = {}
    previous = ""
    for match in _TABLE.finditer(query):
        table = match["table"]
        alias = (match["alias"] or table).lower()
        aliases[alias] = table
        join = None
        if match["using"]:
            keys = [key.strip() for key in match["using"].split(",")]
            join = Join(previous, table, keys, keys)
        elif match["on"]:
            join = _equalities(match["on"], alias, aliases)
        previous = table
        if (
            join
            and not match["filter"]
            and len({side.strip('"').lower() for side in (join.left, table)} & stored) == 2
        ):
            yield replace(join, inner=not match["outer"])


def _equalities(condition: str, alias: str, aliases: dict[str, str]) -> Join | None:
    pairs = []
    for part in re.split(r"\band\b", condition, flags=re.IGNORECASE):
        if not (match := _EQUALITY.fullmatch(part.strip())):
            return None
        one, other = (match[1].lower(), match[2]), (match[3].lower(), match[4])
        pairs.append((other, one) if one[0] == alias else (one, other))
    lefts = {left[0] for left, _ in pairs}
    if len(lefts) != 1 or (left := aliases.get(lefts.pop())) is None:
        return None
    return Join(left, aliases[alias], [one[1] for one, _ in pairs], [other[1] for _, other in pairs])
