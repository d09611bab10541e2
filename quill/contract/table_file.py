"""The file in which the launcher hands over a frame or a database's table, with its types.

It is UTF-8 CSV with LF line ends. The first row is `SIGNATURE`, the number of rows, and a `Schema` as JSON. In the
other rows an empty field is a missing value, and `""` is empty text.
"""

from typing import Literal

from quill.contract.base import Frozen

SUFFIX = ".table"
SIGNATURE = b"quill-table,"

FieldType = Literal[
    "integer", "decimal", "float", "boolean", "date", "datetime", "utc", "seconds", "json", "binary", "text"
]
"""`integer` fits 64 bits, and `decimal` is any exact number. `utc` is a time with a zone; `seconds` is a duration."""


class Column(Frozen):
    name: str
    type: FieldType
    comment: str = ""


class ForeignKey(Frozen):
    columns: list[str]
    table: str
    references: list[str]


class Schema(Frozen):
    columns: list[Column]
    comment: str = ""
    primary_key: list[str] = []
    foreign_keys: list[ForeignKey] = []
    unreadable: list[str] = []
    """Tables and columns of the same database that were left out, since its user may not read them."""
