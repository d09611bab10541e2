"""Joins in SQL that multiply or lose rows, or whose "one" side is summed.

Unless its keys show the join to be sound, the query's own FROM and WHERE clauses are run again with each
table's rows numbered. Counting the distinct numbers shows which rows were repeated or lost, however the join is
written.
"""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from quill.checks.guards import warning
from quill.checks.guards.lookups import is_sound_lookup, summed
from quill.checks.guards.merges import multiplied, overcounted
from quill.checks.sql_tree import Node, parse, select, selects, walk
from quill.checks.trace import Fact
from quill.contract.tables import TableProfile


def join_mistakes(
    statement: Node, stored: Collection[TableProfile], sql: Callable[[str], Any]
) -> Iterator[Fact]:
    for query in selects(statement):
        if query["from_table"]["type"] == "JOIN":
            try:
                if not is_sound_lookup(query, stored, sql):
                    yield from _mistakes(query, {table.name.lower() for table in stored}, sql)
            except Exception:  # The join needs its enclosing query, or more memory than is left.
                continue


def _mistakes(query: Node, stored: set[str], sql: Callable[[str], Any]) -> Iterator[Fact]:
    joins: list[Node] = []
    tables: list[Node] = []
    source = {"from_table": _numbered(query["from_table"], joins, tables), "cte_map": query["cte_map"]}
    names = [table.get("table_name") or table.get("alias") or "a subquery" for table in tables]
    where = _conjuncts(query.get("where_clause"))
    links = [one for one in where if _is_link(one)]
    conditions = [one for join in joins for one in _conjuncts(join.get("condition"))]
    by_name = any(join.get("using_columns") or join["ref_type"] == "NATURAL" for join in joins)
    if len(set(names)) < len(names) or not (by_name or links or any(map(_is_link, conditions))):
        return  # A self join, a cross join or a join on ranges is meant to pair rows.
    if sum(join["ref_type"] == "CROSS" for join in joins) > len(links):
        return

    def count(filters: list[Node]) -> list[int]:
        distinct = (f"count(__row{n}), count(DISTINCT __row{n})" for n in range(len(tables)))
        clause = {"class": "CONJUNCTION", "type": "CONJUNCTION_AND", "children": filters}
        chosen = clause if len(filters) > 1 else next(iter(filters), None)
        return [int(n) for n in sql(select(", ".join(distinct), **source, where_clause=chosen)).iloc[0]]

    def alone(table: Node, columns: str) -> str:
        return select(columns, from_table=table, cte_map=query["cte_map"])

    counts = count(where)
    repeated = [rows > distinct for rows, distinct in zip(counts[::2], counts[1::2], strict=True)]
    named = f"The SQL join of {' and '.join(names)}"
    if all(repeated) and _ignores_repeats(query):
        return
    if all(repeated):
        sizes = " and ".join(f"{size:,}" for size in counts[1::2])
        yield multiplied(named, f"{sizes} rows became {max(counts):,}")
        return
    for table in (table for table, repeats in zip(tables, repeated, strict=True) if repeats):
        if added := set(summed(query, table.get("alias") or table.get("table_name", ""))):
            own = {name.lower() for name in sql(alone(table, "*") + " LIMIT 0")}
            yield from (overcounted(name) for name in added if name.lower() in own)
    is_look_up = all(join["join_type"] == "INNER" for join in joins) and all(map(_is_link, conditions))
    if is_look_up and {name.lower() for name in names} <= stored:
        main = repeated.index(False)
        matched = (counts if links == where else count(links))[2 * main + 1]
        if lost := int(sql(alone(tables[main], "count(*)")).iloc[0, 0]) - matched:
            yield warning(
                "lost_rows",
                f"{named} leaves out the rows of {names[main]} that have no match: {lost:,} in the whole table.",
                "If they should count, use LEFT JOIN.",
            )


def _numbered(node: Node, joins: list[Node], tables: list[Node]) -> Node:
    """Return the FROM clause with a column `__rowN` added to its N-th table, and collect its joins and tables."""
    if node["type"] == "JOIN":
        if node["join_type"] in ("SEMI", "ANTI"):
            return node | {"left": _numbered(node["left"], joins, tables)}
        joins.append(node)
        return node | {side: _numbered(node[side], joins, tables) for side in ("left", "right")}
    inner = select(f"*, row_number() OVER () AS __row{len(tables)}", from_table=node)
    tables.append(node)
    [(_, outer)] = parse(f"FROM ({inner})")
    return dict(outer["from_table"], alias=node.get("alias") or node.get("table_name", ""))


def _conjuncts(condition: Node | None) -> list[Node]:
    if condition and condition["type"] == "CONJUNCTION_AND":
        return [one for child in condition["children"] for one in _conjuncts(child)]
    return [condition] if condition else []


def _is_link(condition: Node) -> bool:
    """Whether the condition equates two columns, or expressions on columns."""
    return condition["type"] in ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM") and all(
        any(node.get("class") == "COLUMN_REF" for node in walk(condition[side])) for side in ("left", "right")
    )


def _ignores_repeats(query: Node) -> bool:
    """Whether the result is the same however often a row stands in the join."""
    calls = [node for node in walk({"columns": query["select_list"]}, False) if node.get("function_name")]
    if calls:
        return all(call.get("distinct") or call["function_name"] in ("min", "max") for call in calls)
    return any(modifier["type"] == "DISTINCT_MODIFIER" for modifier in query["modifiers"])
