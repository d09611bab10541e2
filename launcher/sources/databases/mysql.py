"""MySQL and MariaDB, through PyMySQL. Values stay in the text that the server sends."""

import configparser
import os
import ssl
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import CR, ER
from pymysql.cursors import SSCursor
from pymysql.optionfile import Parser

from launcher.errors import UsageError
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
from launcher.sources.table_files import LONGEST_BINARY, Chunk, csv_chunk
from quill.contract.table_file import Column, FieldType

_OPTION_FILE = "~/.my.cnf"
_PASSWORD_PLACES = f"MYSQL_PWD or {_OPTION_FILE}"
_PARAMETERS = ("socket", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key")
_SSL_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
_SILENT_SECONDS = 600
_CHUNK_ROWS = 200
_LOST = (CR.CR_SERVER_LOST, CR.CR_SERVER_GONE_ERROR, ER.SERVER_SHUTDOWN, 1927)  # The last is MariaDB's KILL.
_BEGIN = (
    "SET SESSION time_zone = '+00:00', sql_mode = '', sql_select_limit = 18446744073709551615",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
)
_TABLES = """SELECT table_schema, table_name, if(table_type = 'VIEW', '', table_comment)
FROM information_schema.tables WHERE table_schema = database() AND table_type <> 'SEQUENCE' ORDER BY 2"""
_SIZES = "SELECT table_name, coalesce(data_length, 0) FROM information_schema.tables WHERE table_schema = database()"
_FIELDS = """SELECT table_name, column_name, data_type, column_comment, privileges FROM information_schema.columns
WHERE table_schema = database() ORDER BY ordinal_position"""
_KEYS = """SELECT table_name, constraint_name, column_name,
    if(referenced_table_schema = table_schema, referenced_table_name,
        concat(referenced_table_schema, '.', referenced_table_name)),
    referenced_column_name
FROM information_schema.key_column_usage
WHERE table_schema = database() AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
ORDER BY constraint_name, ordinal_position"""
_BINARY = f"if(length({{0}}) <= {LONGEST_BINARY}, lower(hex({{0}})), concat('(', length({{0}}), ' bytes)'))"
_SHAPES = "geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection"
_TYPES: dict[str, tuple[FieldType, str]] = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "year"), ("integer", "{}")),
    **dict.fromkeys(("bigint", "decimal"), ("decimal", "{}")),
    **dict.fromkeys(("float", "double"), ("float", "{}")),
    **dict.fromkeys(
        ("binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector"), ("binary", _BINARY)
    ),
    **dict.fromkeys(_SHAPES.split(), ("text", "ST_AsText({})")),
    "bit": ("decimal", "{} + 0"),
    "date": ("date", "{}"),
    "datetime": ("datetime", "{}"),
    "timestamp": ("utc", "{}"),
    "json": ("json", "{}"),
}
"""For each of the server's types, the table file's type and the SQL that gives it. Any other is text."""


@contextmanager
def connect(database: Database) -> Iterator[Connection]:
    settings = _settings(database)
    try:
        connection = pymysql.connect(**settings)
    except (pymysql.Error, OSError, UnicodeError) as error:
        raise cannot_connect(database, str(error.args[-1]), _PASSWORD_PLACES) from None
    try:
        yield _Connection(connection)
    except pymysql.Error as error:
        raise copy_failed(database, str(error.args[-1]), lost=error.args[0] in _LOST) from None
    finally:
        # PyMySQL would otherwise read the rest of an abandoned table, or fail to, when the result is collected.
        if result := getattr(connection, "_result", None):
            result.unbuffered_active = False
        if connection.open:
            connection.close()


def _settings(database: Database) -> dict[str, Any]:
    """Return the driver's arguments. The URL comes first, then the option file, then the variables."""
    given = {key.lower().replace("_", "-").removeprefix("unix-"): v for key, v in database.parameters.items()}
    given.pop("charset", None)
    if not given.keys() <= set(_PARAMETERS):
        raise UsageError(f"A mysql:// address takes only these parameters: {', '.join(_PARAMETERS)}.")
    saved = _saved_options()
    options = saved | given
    mode = options.get("ssl-mode", "VERIFY_IDENTITY" if "ssl-ca" in options else "PREFERRED").upper()
    if mode not in _SSL_MODES:
        raise UsageError(f"ssl-mode takes one of: {', '.join(_SSL_MODES)}.")
    if not (name := database.name or saved.get("database")):
        raise UsageError(f"{database} names no database. Add its name after the last /.")
    host, port = database.server
    host = database.host or saved.get("host") or host
    # As for the mysql client, a saved socket is for localhost alone.
    local = host in ("", "localhost") and not database.port
    optional_tls = mode == "DISABLED" or (mode == "PREFERRED" and "ssl-cert" not in options)
    return {
        "host": host or None,
        "port": database.port or (int(saved["port"]) if saved.get("port", "").isdecimal() else port),
        "unix_socket": (options if local else given).get("socket"),
        "user": database.user or saved.get("user"),
        "password": os.fsencode(
            database.password or saved.get("password") or os.environ.get("MYSQL_PWD", "")
        ),
        "database": name,
        "charset": "utf8mb4",
        "conv": pymysql.converters.encoders,  # With no decoders.
        "connect_timeout": CONNECT_SECONDS,
        "read_timeout": _SILENT_SECONDS,
        "ssl_disabled": mode == "DISABLED",
        "ssl": None if optional_tls else _tls(database, mode, options),
    }


def _tls(database: Database, mode: str, options: dict[str, str]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=options.get("ssl-ca"))
        if "ssl-cert" in options:
            context.load_cert_chain(options["ssl-cert"], options.get("ssl-key"))
    except OSError as error:
        raise UsageError(f"A certificate for {database} can't be read: {error.strerror}.") from None
    # The certificates that MySQL makes for itself don't pass Python 3.13's strict checks.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.check_hostname = mode == "VERIFY_IDENTITY"
    context.verify_mode = ssl.CERT_REQUIRED if mode.startswith("VERIFY") else ssl.CERT_NONE
    return context


def _saved_options() -> dict[str, str]:
    parser = Parser(strict=False)
    try:
        lines = Path(_OPTION_FILE).expanduser().read_text("utf-8").splitlines()
        parser.read_file(line for line in lines if not line.startswith("!"))
    except FileNotFoundError:
        return {}
    except (OSError, UnicodeError, configparser.Error):
        # The parser's message would quote the line, which may hold the password.
        raise UsageError(f"{_OPTION_FILE} can't be read as an option file. Mend it.") from None
    items = parser.items("client") if parser.has_section("client") else []
    return {key: parser.get("client", key) for key, value in items if value}


class _Connection:
    def __init__(self, connection: "pymysql.Connection[Any]") -> None:
        self._connection = connection
        for statement in _BEGIN:
            self._query(statement)
        self._sizes = dict(self._query(_SIZES))
        self._fields, self._keys = self._by_table(_FIELDS), self._by_table(_KEYS)

    def tables(self) -> list[Table]:
        return [
            Table(schema, name, True, comment, any("select" in row[-1] for row in self._fields[name]))
            for schema, name, comment in self._query(_TABLES)
        ]

    def size(self, table: Table) -> int:
        return int(self._sizes[table.name])

    def fields(self, table: Table) -> list[Field]:
        fields = []
        for name, own_type, comment, privileges in self._fields[table.name]:
            kind, expression = _TYPES.get(own_type, ("text", "{}"))
            column = Column(name=name, type=kind, comment=comment)
            fields.append(Field(column, expression.format(_quoted(name)), "select" in privileges))
        return fields

    def keys(self, table: Table) -> list[KeyPart]:
        return self._keys[table.name]

    def rows(self, table: Table, fields: list[Field]) -> Iterator[Chunk]:
        cursor: Any = self._connection.cursor(SSCursor)
        try:
            cursor.execute(f"SELECT {', '.join(f.expression for f in fields)} FROM {_quoted(table.name)}")
            while rows := cursor.fetchmany(_CHUNK_ROWS):
                yield csv_chunk(zip(*rows, strict=True))
        finally:
            # Closing it would read every row that is left.
            cursor.connection = None

    def _query(self, query: str) -> list[Any]:
        with self._connection.cursor() as cursor:
            cursor.execute(query)
            # Some servers give the catalogue's text as bytes.
            return [
                tuple(v.decode() if isinstance(v, bytes) else v for v in row) for row in cursor.fetchall()
            ]

    def _by_table(self, query: str) -> defaultdict[str, list[Any]]:
        found = defaultdict(list)
        for table, *rest in self._query(query):
            found[table].append(tuple(rest))
        return found


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
