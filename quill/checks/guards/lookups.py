"""Shows from its keys that a SQL join only looks rows up by a unique key, so that it need not be run again."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from quill.checks.sql_tree import Node, arguments, walk
from quill.contract.tables import ColumnProfile, TableProfile

Tables = dict[str, TableProfile]
"""By the name that the query gives each, in lower case."""


class Key(NamedTuple):
    alias: str
    table: TableProfile
    column: ColumnProfile

    def is_unique(self, sql: Callable[[str], Any]) -> bool:
        distinct = self.column.distinct
        if distinct is None:  # The profile counts only texts.
            distinct = int(sql(f"SELECT count(DISTINCT k) FROM ({self.query})").iloc[0, 0])
        return distinct == self.table.rows

    @property
    def query(self) -> str:
        column, table = (one.name.replace('"', '""') for one in (self.column, self.table))
        return f'SELECT "{column}" AS k FROM "{table}"'


def summed(query: Node, alias: str) -> Iterator[str]:
    """Yield the columns that the query adds up as they are, unless it says that they are another table's."""
    for node in walk({"columns": query["select_list"]}, into_subqueries=False):
        if node.get("function_name") == "sum" and not node.get("distinct"):
            *owner, column = arguments(node)[0].get("column_names") or [""]
            if not owner or owner[-1].lower() == alias.lower():
                yield column


def is_sound_lookup(query: Node, stored: Collection[TableProfile], sql: Callable[[str], Any]) -> bool:
    """Whether each join adds a stored table by its unique key, loses no row, and has none of its columns summed."""
    ctes = {cte["key"].lower() for cte in query["cte_map"]["map"]}
    known = {table.name.lower(): table for table in stored if table.name.lower() not in ctes}
    joins: list[Node] = []
    first = query["from_table"]
    while first["type"] == "JOIN":
        joins.insert(0, first)
        first = first["left"]
    tables = _table(first, known)
    for join in joins:
        added = _table(join["right"], known)
        keys = _keys(join, tables, added)
        if len(keys) != 2 or keys[0].column.type != keys[1].column.type:
            return False
        many, one = keys if len(joins) > 1 else sorted(keys, key=lambda key: -key.table.rows)
        own = {column.name.lower() for column in one.table.columns}
        if any(name.lower() in own for name in summed(query, one.alias)) or not one.is_unique(sql):
            return False
        if join["join_type"] == "INNER" and not _all_match(many, one, sql):
            return False
        tables |= added
    return True


def _table(node: Node, known: Tables) -> Tables:
    name = node.get("table_name", "").lower()
    is_stored = name in known and not node.get("column_name_alias")
    return {node["alias"].lower() or name: known[name]} if is_stored else {}


def _keys(join: Node, left: Tables, right: Tables) -> list[Key]:
    """Return the left and right columns of a join on one pair of plain columns."""
    condition = join.get("condition") or {}
    if len(using := join.get("using_columns", ())) == 1:
        names = [using, using]
    elif condition.get("type") == "COMPARE_EQUAL":
        names = [condition[side].get("column_names", [""]) for side in ("left", "right")]
    else:
        return []
    for order in (names, names[::-1]):
        found = [_named(name, tables) for name, tables in zip(order, (left, right), strict=True)]
        if all(len(keys) == 1 for keys in found):
            return [key for [key] in found]
    return []


def _named(name: list[str], tables: Tables) -> list[Key]:
    *owner, wanted = (part.lower() for part in name)
    return [
        Key(alias, table, column)
        for alias, table in tables.items()
        for column in table.columns
        if column.name.lower() == wanted and owner in ([], [alias])
    ]


def _all_match(many: Key, one: Key, sql: Callable[[str], Any]) -> bool:
    column = many.column
    if not column.missing and len(set(column.values) & set(one.column.values)) == column.distinct:
        return True
    return bool(sql(f"FROM ({many.query}) a ANTI JOIN ({one.query}) b USING (k) LIMIT 1").empty)
