"""SQL as DuckDB's own parser sees it: text to syntax trees, and back."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb

Node = dict[str, Any]
_WRITES = re.compile(
    r"""\s*(?:create\b[\w\s]*?\b(?:table|view)(?:\s+if\s+not\s+exists)?|insert\s+into)\s+"?(\w+)"?\s*(?:\(.*?\)\s*)??(?:as\b)?""",
    re.IGNORECASE | re.DOTALL,
)


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})


def parse(query: str) -> Iterator[tuple[str | None, Node]]:
    """Yield each statement's SELECT, with the table that it fills, if any. Only a SELECT has a tree."""
    for statement in _parser().extract_statements(query):
        writes = _WRITES.match(statement.query)
        select = statement.query[writes.end() if writes else 0 :]
        parsed = json.loads(_call("json_serialize_sql", select))
        yield writes[1] if writes else None, {} if parsed["error"] else parsed["statements"][0]["node"]


def select(columns: str, **clauses: Any) -> str:
    """Return the text of a query that selects `columns`, with these parsed clauses."""
    [(_, template)] = parse(f"SELECT {columns}")
    return _call(
        "json_deserialize_sql", json.dumps({"error": False, "statements": [{"node": template | clauses}]})
    )


def text_of(expression: Node) -> str:
    return select("1", select_list=[expression]).removeprefix("SELECT ")


def children(node: Node) -> Iterator[tuple[str, Node]]:
    """Yield the nodes directly below this one, each with the name of the clause that holds it."""
    for key, value in node.items():
        for item in value if isinstance(value, list) else [value]:
            yield from (
                (key, one) for one in (item if isinstance(item, list) else [item]) if isinstance(one, dict)
            )


def walk(node: Node, into_subqueries: bool = True) -> Iterator[Node]:
    yield node
    for key, child in children(node):
        if into_subqueries or key not in ("subquery", "cte_map"):
            yield from walk(child, into_subqueries)


def selects(node: Node, ctes: tuple[Node, ...] = ()) -> Iterator[Node]:
    """Yield every SELECT in the tree, made able to run alone by giving it the WITH clauses around it."""
    ctes += tuple(node.get("cte_map", {}).get("map", ()))
    if node.get("type") == "SELECT_NODE":
        yield node | {"cte_map": {"map": list({cte["key"]: cte for cte in ctes}.values())}}
    for _, child in children(node):
        yield from selects(child, ctes)


def arguments(function: Node) -> list[Node]:
    return [argument["expression"] for argument in function.get("arguments", ())]


def _call(function: str, text: str) -> str:
    quoted = text.replace("'", "''").replace("\0", "")
    return str(_parser().execute(f"SELECT {function}('{quoted}')").fetchall()[0][0])
