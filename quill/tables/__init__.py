"""The table reader.

`files` takes each input through `formats` (to rows) and `layout` (to tables). `families` groups like tables, and
`loading` takes each table or family through `cells` (to types), `store` and `profiling`. `catalog` then gives the
tables to the model's code, and `describe` and `overview` give them to its prompt.

Exports are lazy: the agent imports this package and must not pay for DuckDB.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quill.tables.catalog import Catalog
    from quill.tables.errors import TableError
    from quill.tables.frames import profile_dataframe
    from quill.tables.notes import caveats

__all__ = ["Catalog", "TableError", "caveats", "profile_dataframe"]

_MODULES = {"Catalog": "catalog", "TableError": "errors", "caveats": "notes", "profile_dataframe": "frames"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
