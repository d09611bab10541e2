"""The loaded tables, and the model's ways into them."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import duckdb

from quill.contract.tables import (
    ColumnProfile,
    ColumnType,
    DataProfile,
    InputFile,
    ReadError,
    ReadOptions,
    TableProfile,
)
from quill.tables.describe import describe
from quill.tables.errors import TableError

if TYPE_CHECKING:
    import pandas as pd

TYPES: dict[str, ColumnType] = {"BIGINT": "integer", "DOUBLE": "number", "DATE": "date"}


class Catalog:
    def __init__(self, connection: duckdb.DuckDBPyConnection, profile: DataProfile) -> None:
        self._connection = connection
        self.profile = profile

    @classmethod
    def load(
        cls,
        files: Sequence[InputFile],
        scratch: Path,
        options: ReadOptions,
        *,
        memory: int,
        threads: int,
        head: int = 3,
        progress: Callable[[str], None] = lambda _: None,
    ) -> Self:
        scratch.mkdir(parents=True, exist_ok=True)
        tables, errors = [], []
        with duckdb.connect(scratch / "tables.duckdb") as db:
            for file in files:
                name = re.sub(r"\W+", "_", Path(file.name).stem).lower()
                try:
                    db.read_csv(file.path).to_table(name)
                except duckdb.Error as error:
                    errors.append(ReadError(file=file.name, message=str(error)))
                    continue
                table = db.table(name)
                columns = [
                    ColumnProfile(name=c, type=TYPES.get(str(t), "text"))
                    for c, t in zip(table.columns, table.types, strict=True)
                ]
                tables.append(TableProfile(name=name, file=file.name, rows=len(table), columns=columns))
        (scratch / "profile.json").write_text(DataProfile(tables=tables, errors=errors).model_dump_json())
        return cls.reopen(scratch, memory=memory, threads=threads)

    @classmethod
    def reopen(cls, scratch: Path, *, memory: int, threads: int) -> Self:
        db = duckdb.connect(scratch / "tables.duckdb", read_only=True, config={"threads": threads})
        return cls(db, DataProfile.model_validate_json((scratch / "profile.json").read_bytes()))

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def resolve(self, name: str) -> str:
        """Return the stored name of the table that `name` means."""
        for table in self.profile.tables:
            if name.lower() in (table.name, table.file.lower()):
                return table.name
        raise TableError(f"No table {name!r}. The tables: {', '.join(t.name for t in self.profile.tables)}.")

    def load_dataset(self, name: str) -> "pd.DataFrame":
        return self.sql(f'FROM "{self.resolve(name)}"')

    def sql(self, query: str, frames: Mapping[str, "pd.DataFrame"] = {}) -> "pd.DataFrame":
        for name in frames.keys() - {table.name for table in self.profile.tables}:
            self._connection.register(name, frames[name])
        return self._connection.execute(query).df()

    def tables_in(self, query: str) -> set[str]:
        return {t.name for t in self.profile.tables} & set(re.findall(r"\w+", query.lower()))

    def table_for_path(self, path: str | Path) -> list[str]:
        return [t.name for t in self.profile.tables if Path(t.file).name == Path(path).name]

    def profile_text(self, name: str) -> str:
        return describe(DataProfile(tables=[t for t in self.profile.tables if t.name == self.resolve(name)]))
