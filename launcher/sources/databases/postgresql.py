"""PostgreSQL, through psycopg. The server writes the CSV, and the launcher only passes it on."""

import os
import select
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from psycopg import pq

from launcher.sources.databases.address import Database
from launcher.sources.databases.connection import (
    CONNECT_SECONDS,
    Connection,
    Field,
    KeyPart,
    Table,
    cannot_connect,
    copy_failed,
)
from launcher.sources.table_files import LONGEST_BINARY, Chunk
from quill.contract.table_file import Column, FieldType

_DEFAULTS = {
    "fallback_application_name": "quill-sandbox",
    # A network that goes silent is noticed within a minute, and not after the system's two hours.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
_BEGIN = """BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 3; SET LOCAL synchronize_seqscans = off"""
_TABLES = """
SELECT n.nspname, c.relname, pg_table_is_visible(c.oid),
    coalesce(obj_description(c.oid, 'pg_class'), ''),
    has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT') AND c.relispopulated,
    c.relispartition OR EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relnatts > 0
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY 1, 2"""
_SIZE = """SELECT coalesce(sum(pg_table_size(relid)), pg_table_size(%(table)s::regclass), 0)::bigint
FROM pg_partition_tree(%(table)s::regclass)"""
_FIELDS = """
WITH RECURSIVE types AS (
    SELECT attnum, atttypid AS type FROM pg_attribute
    WHERE attrelid = %(table)s::regclass AND attnum > 0 AND NOT attisdropped
    UNION ALL SELECT attnum, typbasetype FROM types JOIN pg_type t ON t.oid = type AND t.typtype = 'd')
SELECT attname, CASE WHEN t.typcategory IN ('A', 'C') THEN 'nested' ELSE t.typname END,
    coalesce(col_description(attrelid, attnum), ''), has_column_privilege(attrelid, attnum, 'SELECT')
FROM types JOIN pg_attribute USING (attnum) JOIN pg_type t ON t.oid = type AND t.typtype <> 'd'
WHERE attrelid = %(table)s::regclass ORDER BY attnum"""
_KEYS = """
SELECT conname, own.attname,
    CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text ELSE n.nspname || '.' || c.relname END, other.attname
FROM pg_constraint CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS k(own, other, position)
    JOIN pg_attribute own ON (own.attrelid, own.attnum) = (conrelid, k.own)
    LEFT JOIN pg_attribute other ON (other.attrelid, other.attnum) = (confrelid, k.other)
    LEFT JOIN pg_class c ON c.oid = confrelid LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE conrelid = %(table)s::regclass AND contype IN ('p', 'f') AND c.relispartition IS NOT TRUE
ORDER BY conname, position"""
_BINARY = f"""CASE WHEN length({{0}}) <= {LONGEST_BINARY} THEN encode({{0}}, 'hex')
ELSE '(' || length({{0}}) || ' bytes)' END"""
_TYPES: dict[str, tuple[FieldType, str]] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), ("integer", "{}")),
    **dict.fromkeys(("float4", "float8"), ("float", "{}")),
    **dict.fromkeys(("json", "jsonb"), ("json", "{}")),
    "numeric": ("decimal", "{}"),
    "money": ("decimal", "{}::numeric"),
    "bool": ("boolean", "{}"),
    "date": ("date", "{}"),
    "timestamp": ("datetime", "{}"),
    "timestamptz": ("utc", "{}"),
    "interval": ("seconds", "extract(epoch FROM {})"),
    "bpchar": ("text", "{}::text"),
    "bytea": ("binary", _BINARY),
    "nested": ("json", "to_json({})"),
}
"""For each of the server's types, the table file's type and the SQL that gives it. Any other is text."""


@contextmanager
def connect(database: Database) -> Iterator[Connection]:
    given = {
        "host": database.host,
        "port": database.port,
        "user": database.user,
        "dbname": database.name,
        "password": database.password,
    }
    settings: dict[str, Any] = {
        **_DEFAULTS,
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", CONNECT_SECONDS),
        **database.parameters,
        **{key: value for key, value in given.items() if value},
        "client_encoding": "UTF8",
    }
    try:
        connection = psycopg.connect(psycopg.conninfo.make_conninfo(**settings), autocommit=True)
    except psycopg.ProgrammingError:
        # The driver's message quotes the parameter, which may be the end of a password.
        raise cannot_connect(database, "a parameter is not one of libpq's", "PGPASSWORD") from None
    except (psycopg.Error, UnicodeError) as error:
        reason = str(error).splitlines()[0].rpartition("failed: ")[2].removeprefix("FATAL:")
        raise cannot_connect(database, reason, "PGPASSWORD or ~/.pgpass") from None
    with closing(connection):
        try:
            connection.execute(_BEGIN)
            yield _Connection(connection)
        except psycopg.Error as error:
            lost = connection.broken or (error.sqlstate or "08").startswith(("08", "57P"))
            raise copy_failed(database, str(error).splitlines()[0], lost) from None


class _Connection:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection

    def tables(self) -> list[Table]:
        return [Table(*row) for row in self._connection.execute(_TABLES)]

    def size(self, table: Table) -> int:
        [(size,)] = self._connection.execute(_SIZE, {"table": _path(table)}).fetchall()
        return int(size)

    def fields(self, table: Table) -> list[Field]:
        fields = []
        for name, own_type, comment, readable in self._connection.execute(_FIELDS, {"table": _path(table)}):
            kind, expression = _TYPES.get(own_type, ("text", "{}"))
            column = Column(name=name, type=kind, comment=comment)
            fields.append(Field(column, expression.format(_quoted(name)), readable))
        return fields

    def keys(self, table: Table) -> list[KeyPart]:
        return self._connection.execute(_KEYS, {"table": _path(table)}).fetchall()

    def rows(self, table: Table, fields: list[Field]) -> Iterator[Chunk]:
        """psycopg's own `copy` takes several times as long for each row as libpq, so this calls libpq."""
        query = f"SELECT {', '.join(field.expression for field in fields)} FROM {_path(table)}"
        server = self._connection.pgconn
        server.send_query(f"COPY ({query}) TO STDOUT (FORMAT csv)".encode())
        while server.flush():
            select.select([], [server.socket], [])
        self._await_result()
        while True:
            size, row = server.get_copy_data(1)
            rows = []
            while size > 0:
                rows.append(row)
                size, row = server.get_copy_data(1)
            yield len(rows), b"".join(rows)
            if size < 0:
                break
            self._receive()
        # Only this says whether the rows ended because they were all sent.
        while self._await_result():
            pass

    def _await_result(self) -> bool:
        """Raise the server's error if that is its next result, and tell whether there was a result."""
        server = self._connection.pgconn
        while server.is_busy():
            self._receive()
        result = server.get_result()
        if result and result.status == pq.ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)
        return result is not None

    def _receive(self) -> None:
        """Wait in Python, where Ctrl-C is noticed."""
        select.select([self._connection.pgconn.socket], [], [])
        self._connection.pgconn.consume_input()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _path(table: Table) -> str:
    return f"{_quoted(table.schema)}.{_quoted(table.name)}"
