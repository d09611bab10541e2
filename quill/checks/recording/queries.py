"""The facts behind the result of a SQL query, from DuckDB's own parse of it."""

from collections.abc import Iterator
from typing import Any

from quill.checks.recording.facts import (
    NOTHING,
    Facts,
    arithmetic,
    in_column,
    literal_operand,
    steering,
    union,
)
from quill.checks.sql_tree import Node, arguments, children
from quill.checks.trace import Fact

_STEERING_CLAUSES = frozenset(
    {"where_clause", "having", "qualify", "condition", "filter", "when_expr", "partitions", "sample"}
)
_IGNORED_CLAUSES = frozenset({"group_expressions", "orders", "order_bys", "type_expr"})
_CARRY = frozenset({"ifnull", "greatest", "least", "if", "list_value", "concat", "||", "unnest"})
_RANDOM = frozenset({"random", "uuid", "gen_random_uuid"})
_COLUMN = frozenset({Fact("data")})


def query_facts(statement: Node, step: int, line: int) -> Facts:
    """Return the query's typed and random values. Those of a named result column are tied to that column."""

    def of(node: Any) -> Facts:
        if literal := node.get("literal"):
            text = str(literal.get("text", "")).lstrip("-")
            is_number = literal["kind"] in ("INTEGER", "NUMERIC")
            return frozenset({Fact("value" if is_number else "text", text, step, line)})
        name = node.get("function_name", "")
        if node.get("class") == "COLUMN_REF" or name == "count_star":
            return _COLUMN | union(clauses(node))
        if name in _RANDOM:
            return frozenset({Fact("random")})
        if name in ("+", "-", "*", "/") and len(sides := arguments(node)) == 2:
            return arithmetic(*(operand(side, name.replace("-", "+")) for side in sides))
        if name and name not in _CARRY:
            first, *rest = [*map(of, arguments(node)), NOTHING]
            settings = (facts if facts >= _COLUMN else steering(facts, counts=True) for facts in rest)
            return first.union(*(() if name == "round" else settings), *clauses(node, "arguments"))
        facts = union(clauses(node))
        return steering(facts) if node.get("type", "").startswith("COMPARE_") else facts

    def operand(node: Node, operator: str) -> Facts:
        direct = "literal" in node
        return frozenset(
            literal_operand(f, operator) if direct and f.kind == "value" else f for f in of(node)
        )

    def clauses(node: Node, skipped: str = "") -> Iterator[Facts]:
        for key, child in children(node):
            if key in _STEERING_CLAUSES or key in ("limit", "offset"):
                yield steering(of(child), counts=key in ("limit", "offset"))
            elif key == "select_list" and node is statement and child.get("alias"):
                yield in_column(of(child), child["alias"])
            elif key not in _IGNORED_CLAUSES and key != skipped:
                yield of(child)

    return frozenset(fact for fact in of(statement) if fact.kind != "data")
