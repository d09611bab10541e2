"""What the module for each kind of database provides: `connect(database)`, which gives a `Connection`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from launcher.boundary.text import one_line
from launcher.errors import UnavailableError, UsageError
from launcher.sources.databases.address import Database
from launcher.sources.table_files import Chunk
from quill.contract.table_file import Column, ForeignKey

CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    is_default: bool
    """Its name finds it without its schema."""
    comment: str = ""
    is_readable: bool = True
    is_secondary: bool = False
    """A partition or an extension's table, which is copied only if it is named in full."""

    @property
    def label(self) -> str:
        return self.name if self.is_default else f"{self.schema}.{self.name}"


@dataclass(frozen=True)
class Field:
    column: Column
    expression: str
    """The SQL that gives its values as a table file has them."""
    is_readable: bool = True


KeyPart = tuple[str, str, str | None, str | None]
"""A key's name and one of its columns; for a foreign key, also the table's label and column that it refers to."""


class Connection(Protocol):
    """One read-only transaction, in which every table is seen as it was at one moment."""

    def tables(self) -> list[Table]: ...

    def size(self, table: Table) -> int:
        """Return the server's figure for its bytes, which is 0 for a view."""

    def fields(self, table: Table) -> list[Field]: ...

    def keys(self, table: Table) -> list[KeyPart]: ...

    def rows(self, table: Table, fields: list[Field]) -> Iterator[Chunk]: ...


def grouped_keys(parts: Iterable[KeyPart]) -> tuple[list[str], list[ForeignKey]]:
    """Return the primary key's columns, and the foreign keys."""
    primary = []
    foreign: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for key, column, table, reference in parts:
        if table and reference:
            foreign[key, table].append((column, reference))
        else:
            primary.append(column)
    return primary, [
        ForeignKey(columns=[own for own, _ in pairs], table=table, references=[other for _, other in pairs])
        for (_, table), pairs in foreign.items()
    ]


def cannot_connect(database: Database, reason: str, variable: str) -> UsageError:
    return UsageError(
        f"Can't connect to {database}: {one_line(reason).rstrip('.')}. Check the address, the user and the"
        f" password, which may also come from {variable}."
    )


def copy_failed(database: Database, reason: str, lost: bool) -> UnavailableError | UsageError:
    reason = one_line(reason).rstrip(".")
    if lost:
        return UnavailableError(
            f"The connection to {database} was lost: {reason}. Nothing was used. Try again."
        )
    return UsageError(f"{database} refused the copy: {reason}. Nothing was used. Choose tables with --table.")
