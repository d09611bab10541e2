"""The loaded tables, and the model's ways into them."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

import duckdb

from quill.contract.base import Frozen
from quill.contract.read_options import ReadOptions
from quill.contract.tables import SQL_ROWS, DataProfile, InputFile, ReadError, TableProfile
from quill.tables.describe import describe_table
from quill.tables.disclosure import Found
from quill.tables.engine import DATABASE, attach, connect, spare_memory, stored
from quill.tables.errors import TableError, Unreadable
from quill.tables.frames import fits, to_frame
from quill.tables.loading import Loader
from quill.tables.lookup import find_values
from quill.tables.names import UNPACKED, as_identifier, split_suffix
from quill.tables.notes import hidden_tables
from quill.tables.profiling import profile_table
from quill.tables.queries import Queries
from quill.tables.quoting import listed
from quill.tables.texts import read_text
from quill.tables.views import with_totals

if TYPE_CHECKING:
    import pandas as pd

_PROFILE = "profile.json"
_INPUTS = "inputs.json"
_ALWAYS_FITS = 50
"""Rows. They would need over a megabyte each not to, and a folder of small files is spared a query for each."""


class _Inputs(Frozen):
    files: list[InputFile]
    """With each archive's members in its place."""
    options: ReadOptions


class Catalog:
    """The stored tables are attached read-only; what the model creates lives in memory beside them."""

    def __init__(
        self, db: duckdb.DuckDBPyConnection, scratch: Path, profile: DataProfile, memory: int
    ) -> None:
        attach(db, scratch, writable=False)
        self.profile = profile
        self._db = db
        self._budget = _frame_budget(memory)
        self._scratch, self._memory = scratch, memory
        self._names = {table.name.lower(): table.name for table in profile.tables}
        self._queries = Queries(db, self._names, self._budget)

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
        skipped: Sequence[ReadError] = (),
        private: int = 0,
        progress: Callable[[str], None] = lambda _: None,
    ) -> Self:
        """Read each file once into `scratch`. `memory` is the bytes that this whole process may use.

        `skipped` and `private` are what the launcher left out.
        During a long load `progress` is also called from another thread.
        """
        scratch.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(scratch / UNPACKED, ignore_errors=True)
        for name in (_PROFILE, DATABASE, f"{DATABASE}.wal"):
            (scratch / name).unlink(missing_ok=True)
        db = connect(memory, threads, scratch)
        attach(db, scratch, writable=True)
        loader = Loader(db, scratch, options, memory, head)
        profile = loader.load(files, progress)
        left_out = {"skipped": [*profile.skipped, *skipped], "private": profile.private + private}
        tables = [_with_fit(db, table, _frame_budget(memory)) for table in profile.tables]
        profile = profile.model_copy(update={**left_out, "tables": tables})
        db.execute("CHECKPOINT stored; DETACH stored")
        (scratch / _INPUTS).write_text(_Inputs(files=loader.files.all, options=options).model_dump_json())
        (scratch / _PROFILE).write_bytes(profile.model_dump_json().encode())
        return cls(db, scratch, profile, memory)

    @classmethod
    def reopen(cls, scratch: Path, *, memory: int, threads: int) -> Self:
        """Open what `load` stored. Any number of processes may do so at once."""
        profile = DataProfile.model_validate_json((scratch / _PROFILE).read_bytes())
        return cls(connect(memory, threads, scratch), scratch, profile, memory)

    @cached_property
    def _inputs(self) -> _Inputs:
        return _Inputs.model_validate_json((self._scratch / _INPUTS).read_bytes())

    @cached_property
    def _paths(self) -> dict[str, str]:
        return {os.path.realpath(file.path): file.name for file in self._inputs.files}

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def resolve(self, name: str) -> str:
        """The stored name of the table that `name` means: its own in any case, its file's or its sheet's."""
        name = str(name)
        if name.lower() in self._names:
            return self._names[name.lower()]
        key = as_identifier(split_suffix(name)[0]).lower()
        matches = (
            self.table_for_path(name)
            or [own for lower, own in self._names.items() if lower.rstrip("_") == key]
            or [t.name for t in self.profile.tables if as_identifier(split_suffix(t.file)[0]).lower() == key]
            or [own for lower, own in self._names.items() if lower.endswith(f"_{key.removeprefix('t_')}")]
        )
        if len(matches) == 1:
            return matches[0]
        problem = f"{name!r} could be several tables" if matches else f"There is no table {name!r}"
        if not matches and (texts := self._files_named(name, self.profile.texts)):
            raise TableError(f"{name!r} is text, not a table. Use read_text({listed(texts[:1], 1, 300)}).")
        names = matches or [table.name for table in self.profile.listed]
        more = ", … (find_tables(query) searches them all)" if len(names) > 60 else ""
        raise TableError(f"{problem}. Use one of: {', '.join(names[:60]) or '(none was loaded)'}{more}.")

    def table_for_path(self, path: str | PurePath) -> list[str]:
        """The tables that came from the input that `path` names, in full or by its last parts."""
        file = self._paths.get(os.path.realpath(path))
        given = f"/{PurePath(path).as_posix().lower()}"
        tables = [(table.name, table.file, f"/{table.file.lower()}") for table in self.profile.tables]
        return (
            [name for name, own, _ in tables if own == file]
            or [name for name, _, own in tables if own == given]
            or [name for name, _, own in tables if given.endswith(own) or own.endswith(given)]
        )

    def profile_text(self, name: str) -> str:
        name = self.resolve(name)
        table = next(table for table in self.profile.tables if table.name == name)
        if table.family:
            # In a large family, a member's profile is only an outline.
            units = {column.name: column.unit for column in table.columns}
            table = table.model_copy(
                update={"columns": profile_table(self._db, stored(name), name, 0, units).columns}
            )
        return describe_table(table)

    def find_tables(self, query: str) -> str:
        from quill.tables.search import find_tables

        return find_tables(self._db, self.profile, query, self.read_text)

    def rank_tables(self, question: str) -> dict[str, float]:
        from quill.tables.search import rank_tables

        return rank_tables(self._db, self.profile, question)

    def text_named(self, name: str) -> str:
        """The input that `name` means: its own name, its path, or the last parts of either."""
        files = [file.name for file in self._inputs.files]
        if len(found := self._files_named(name, self.profile.texts) or self._files_named(name, files)) == 1:
            return found[0]
        problem = f"{name!r} could be several files" if found else f"There is no file {name!r}"
        others = listed(found or self.profile.texts or files, 20, 300)
        raise TableError(f"{problem}. Use one of: {others}. For a document, use retriever(query).")

    def read_text(self, name: str) -> str:
        """`name` is an input's own."""
        file = next(file for file in self._inputs.files if file.name == name)
        return read_text(file, self._inputs.options.get("encoding"), self._budget // 4)

    def _files_named(self, name: str, among: Sequence[str]) -> list[str]:
        if not among:
            return []
        own, given = self._paths.get(os.path.realpath(name), name), f"/{name.lower()}"
        return (
            [file for file in among if file == own]
            or [file for file in among if f"/{file.lower()}".endswith(given)]
            or [file for file in among if f"/{file.lower()}".rpartition(".")[0].endswith(given)]
        )

    def find_values(self, texts: Sequence[str], columns: Mapping[str, Sequence[str]]) -> Found:
        return find_values(self._db, texts, columns)

    def table_named(self, name: str) -> TableProfile:
        """The table that `name` means, which may be a hidden sheet that was not loaded."""
        try:
            name = self.resolve(name)
        except TableError:
            key = as_identifier(str(name)).lower()
            for table in hidden_tables(self.profile):
                if key in (table.name.lower(), as_identifier(table.sheet).lower()):
                    return table
            raise
        return next(table for table in self.profile.tables if table.name == name)

    def load_dataset(self, name: str, *, totals: bool = False, **reading: object) -> "pd.DataFrame":
        """`reading` may have `header`, `dates` and `decimal`, with which the table's files are read again."""
        table = self.table_named(name)
        if table.name.lower() in self._names and all(value is None for value in reading.values()):
            return self._frame(self._db, table.name, totals)
        from quill.tables.rereading import changed_options, counterpart

        options = changed_options(self._inputs.options, table.sheet, **{"header": None} | reading)
        names = {other.file for other in self.profile.tables if other.family == table.name} or {table.file}
        files = [file for file in self._inputs.files if file.name in names]
        with TemporaryDirectory(dir=self._scratch) as folder, connect(self._memory, 1, Path(folder)) as db:
            attach(db, Path(folder), writable=True)
            again = Loader(db, Path(folder), options, self._memory, 0).load(files, lambda _: None)
            return self._frame(db, counterpart(table, self.profile, again), totals)

    def _frame(self, db: duckdb.DuckDBPyConnection, name: str, totals: bool) -> "pd.DataFrame":
        return to_frame(
            db, with_totals(db, name) if totals else stored(name), f"The table {name}", self._budget
        )

    def load_grid(self, name: str, rows: Sequence[int] | None = None) -> "pd.DataFrame":
        """`rows` has the first and last row to give."""
        from quill.tables.rereading import grid_source

        table = self.table_named(name)
        if members := [other.name for other in self.profile.tables if other.family == table.name]:
            raise TableError(f"{table.name} is several files or sheets. Use one, such as {members[0]!r}.")
        file = next(file for file in self._inputs.files if file.name == table.file)
        with TemporaryDirectory(dir=self._scratch) as folder:
            try:
                cells = grid_source(file, table.sheet, Path(folder), self._inputs.options, self._memory)
            except Unreadable as error:
                raise TableError(f"Can't read the cells of {table.name}: {error}") from None
            if rows:
                cells = f'(FROM {cells} WHERE "row" BETWEEN {int(rows[0])} AND {int(rows[-1])})'
            try:
                return to_frame(self._db, cells, "", self._budget)
            except TableError:
                raise TableError(
                    "That is too many cells for the memory. Use load_grid(name, rows=(1, 1000))."
                ) from None

    def sql(self, query: str, frames: Mapping[str, "pd.DataFrame"] = {}) -> "pd.DataFrame":
        return self._queries.sql(query, frames)

    def tables_in(self, query: str) -> set[str]:
        return self._queries.tables_in(query)


def _frame_budget(memory: int) -> int:
    return spare_memory(memory) // 2


def _with_fit(db: duckdb.DuckDBPyConnection, table: TableProfile, budget: int) -> TableProfile:
    """Mark a table that `load_dataset` would refuse, wherever the prompt might otherwise advise that call."""
    advised = not table.family and (table.rows <= SQL_ROWS or table.totals or table.notes)
    if advised and table.rows > _ALWAYS_FITS and not fits(db, stored(table.name), table.rows, budget):
        return table.model_copy(update={"too_large": True})
    return table
