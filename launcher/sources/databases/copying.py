"""Chooses a database's tables, and copies each with its types, keys and comments."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

from launcher import extras
from launcher.boundary.text import one_line
from launcher.errors import UsageError
from launcher.sources.databases.address import Database
from launcher.sources.databases.command_line import hide_addresses
from launcher.sources.databases.connection import Connection, Table, grouped_keys
from launcher.sources.table_files import Writer
from quill.contract.limits import MB
from quill.contract.table_file import Schema

MOST_TABLES = 500
_MOST_NAMED = 20
_ADVICE = "Choose fewer tables, or a view, with --table"


def copy_databases(urls: Sequence[str], patterns: Sequence[str], policy_file: Path, writer: Writer) -> None:
    databases = list(map(Database.parse, urls))
    hide_addresses(urls)
    for database in databases:
        if (rule := database.rule(policy_file)).decision == "deny":
            raise UsageError(f"Quill may not connect to {database}. {rule.reason}")
        extras.require(database.system)
    unmatched = set(patterns)
    every: list[Table] = []
    for database in databases:
        with import_module(f"launcher.sources.databases.{database.system}").connect(database) as connection:
            every += (tables := connection.tables())
            unmatched -= {pattern for pattern in patterns if any(matches(t, pattern) for t in tables)}
            if unmatched and database is databases[-1]:
                raise UsageError(f"--table {min(unmatched)!r} matches no table. There are: {_names(every)}.")
            _copy_tables(database, connection, tables, patterns, writer)


def matches(table: Table, pattern: str) -> bool:
    """Tell whether a name or a pattern, with or without a schema and in any case, chooses the table."""
    names, pattern = (table.name.lower(), f"{table.schema}.{table.name}".lower()), pattern.lower()
    candidates = names if "." in pattern else names[:1]
    return pattern in names or (not table.is_secondary and any(fnmatchcase(n, pattern) for n in candidates))


def _copy_tables(
    database: Database, connection: Connection, tables: list[Table], patterns: Sequence[str], writer: Writer
) -> None:
    wanted = [table for table in tables if any(matches(table, pattern) for pattern in patterns or ["*"])]
    chosen = [table for table in wanted if table.is_readable]
    refused = [table for table in wanted if not table.is_readable]
    if refused and (patterns or not chosen):
        raise UsageError(
            f"The user of {database} may not read {_names(refused)}. Choose others with --table."
        )
    if not (chosen or patterns):
        raise UsageError(f"{database} has no tables. Check the database's name in the address.")
    if len(chosen) > MOST_TABLES:
        raise UsageError(f"{database} has {len(chosen):,} tables, and the limit is {MOST_TABLES}. {_ADVICE}.")
    sizes = {table: connection.size(table) for table in chosen}
    size, largest = sum(sizes.values()), sorted(chosen, key=sizes.__getitem__, reverse=True)
    writer.require_room(size, f"The {size / MB:,.0f} MB of {database} ({_names(largest)})", _ADVICE)
    for table in chosen:
        fields = connection.fields(table)
        readable = [field for field in fields if field.is_readable]
        hidden = [f"{table.label}.{field.column.name}" for field in fields if not field.is_readable]
        primary, foreign = grouped_keys(connection.keys(table))
        schema = Schema(
            columns=[field.column for field in readable],
            comment=table.comment,
            primary_key=primary,
            foreign_keys=foreign,
            unreadable=hidden + [other.label for other in refused],
        )
        place = [database.system, database.authority or "local", database.name or "default", table.label]
        writer.table(place, schema, connection.rows(table, readable), _ADVICE)


def _names(tables: Sequence[Table]) -> str:
    more = f" and {len(tables) - _MOST_NAMED:,} more" if len(tables) > _MOST_NAMED else ""
    return one_line(", ".join(table.label for table in tables[:_MOST_NAMED])) + more or "none"
