"""Run the model's SQL over the stored tables and its own DataFrames, and tell which tables a query reads."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import duckdb
from duckdb import StatementType

from quill.tables.errors import TableError
from quill.tables.frames import most_rows, queryable, to_frame
from quill.tables.quoting import identifier, literal

if TYPE_CHECKING:
    import pandas as pd

_RESULT = "memory.main.quill_result"
_LISTING = re.compile(
    r"(?i)\bshow[\s_]+(all\s+)?tables|\binformation_schema\b|\b(duckdb|sqlite|pg)_(tables|columns|master|schema|class)\b"
)
_REFUSED = (StatementType.LOAD, StatementType.DETACH, StatementType.SET, StatementType.EXTENSION)


class Queries:
    def __init__(self, db: duckdb.DuckDBPyConnection, names: Mapping[str, str], budget: int) -> None:
        """`names` has the stored tables' names, by their lower case. `budget` is the bytes for a result."""
        self._db, self._names, self._budget = db, names, budget
        self._derived: dict[str, set[str]] = {}

    def sql(self, query: str, frames: Mapping[str, "pd.DataFrame"] = {}) -> "pd.DataFrame":
        """Run DuckDB SQL over the stored tables and `frames`, and return the last statement's result."""
        import pandas as pd

        words = _words(query) - self._names.keys()
        named = {name: frame for name, frame in frames.items() if name.lower() in words}
        result = pd.DataFrame()
        try:
            for name, frame in named.items():
                if not (frame := queryable(frame)).columns.empty:
                    self._db.register(name, frame)
            for statement in self._db.extract_statements(query):
                result = self._run(statement)
        except duckdb.OutOfMemoryException:
            raise TableError(
                "The query ran out of memory. Aggregate or filter earlier, or use approx_quantile and "
                "approx_count_distinct. The user can raise the limit with --memory."
            ) from None
        except duckdb.Error as error:
            if not re.search(r"read-only|base table|is not an? table|of type View", str(error)):
                raise
            raise TableError(
                "The loaded tables are read-only. Use SELECT, or CREATE TABLE a new one."
            ) from None
        finally:
            for name in named:
                self._db.unregister(name)
        return result

    def _run(self, statement: duckdb.Statement) -> "pd.DataFrame":
        import pandas as pd

        if statement.type in _REFUSED:
            raise TableError("Extensions and settings can't be changed here. Use plain SELECT queries.")
        relation = self._db.sql(_unterminated(statement.query))
        if statement.type in (StatementType.CREATE, StatementType.ALTER):
            self._note_created(statement.query)
        if relation is None:
            return pd.DataFrame()
        if statement.type == StatementType.EXPLAIN:
            return pd.DataFrame(relation.df())
        if _LISTING.search(re.sub(r"'[^']*'|--.*", " ", statement.query)):
            # It would list the table that holds its result.
            return pd.DataFrame(relation.limit(most_rows(len(relation.columns), self._budget) // 20).df())
        # Held by DuckDB first, which can spill to disk, so that its size is known before pandas gets it.
        try:
            relation.limit(most_rows(len(relation.columns), self._budget) + 1).create(_RESULT)
            return to_frame(self._db, _RESULT, "The result", self._budget)
        finally:
            self._db.execute(f"DROP TABLE IF EXISTS {_RESULT}")

    def _note_created(self, query: str) -> None:
        """Remember what a new table was made from, and let none hide a stored one from later queries."""
        created = self._db.execute(
            "SELECT table_catalog, table_name, table_type FROM information_schema.tables "
            "WHERE table_catalog IN ('memory', 'temp') AND table_schema = 'main'"
        ).fetchall()
        for catalog, name, kind in created:
            if name.lower() in self._names:
                self._db.execute(
                    f"DROP {'VIEW' if kind == 'VIEW' else 'TABLE'} {catalog}.main.{identifier(name)}"
                )
                raise TableError(
                    f"{name} is a loaded table, which can't be replaced. Give yours another name."
                )
            if name.lower() in _words(query):
                self._derived[name.lower()] = self.tables_in(query)

    def tables_in(self, query: str) -> set[str]:
        """The stored tables that `query` reads, directly or through tables and views that the model made."""
        [(tree,)] = self._db.execute(
            f"SELECT json_serialize_sql({literal(query.replace(chr(0), ''))})"
        ).fetchall()
        parsed = json.loads(tree)
        # Only SELECT can be serialised; in any other statement, each word may be a table.
        words = _words(query) if parsed["error"] else set(_table_names(parsed))
        direct = {self._names[word] for word in words if word in self._names}
        return direct.union(*(self._derived.get(word, ()) for word in words))


def _unterminated(statement: str) -> str:
    """Less its semicolon and any comment after that, so that it can be a subquery."""
    text = statement.encode()
    ends = (start for start, _ in duckdb.tokenize(statement) if text[start : start + 1] == b";")
    return text[: next(ends, len(text))].decode()


def _words(query: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"'[^']*'|--.*", " ", query.lower())))


def _table_names(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if node.get("type") == "BASE_TABLE":
            yield node["table_name"].lower()
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _table_names(child)
