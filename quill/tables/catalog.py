"""The loaded tables, and the model's ways into them."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

import duckdb
from duckdb import StatementType

from quill.contract.base import Frozen
from quill.contract.read_options import ReadOptions
from quill.contract.tables import SQL_ROWS, DataProfile, InputFile, ReadError, TableProfile
from quill.tables.describe import describe_table
from quill.tables.disclosure import Found
from quill.tables.engine import DATABASE, attach, connect, spare_memory, stored
from quill.tables.errors import TableError, Unreadable
from quill.tables.frames import fits, most_rows, queryable, to_frame
from quill.tables.loading import Loader
from quill.tables.lookup import find_values
from quill.tables.names import UNPACKED, as_identifier, split_suffix
from quill.tables.notes import hidden_tables
from quill.tables.profiling import profile_table
from quill.tables.quoting import identifier, listed, literal
from quill.tables.texts import read_text
from quill.tables.views import with_totals

if TYPE_CHECKING:
    import pandas as pd

_PROFILE = "profile.json"
_INPUTS = "inputs.json"
_ALWAYS_FITS = 50
"""Rows. They would need over a megabyte each not to, and a folder of small files is spared a query for each."""
_RESULT = "memory.main.quill_result"
_LISTING = re.compile(
    r"(?i)\bshow[\s_]+(all\s+)?tables|\binformation_schema\b|\b(duckdb|sqlite|pg)_(tables|columns|master|schema|class)\b"
)
_REFUSED = (StatementType.LOAD, StatementType.DETACH, StatementType.SET, StatementType.EXTENSION)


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
        self._derived: dict[str, set[str]] = {}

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


def _frame_budget(memory: int) -> int:
    return spare_memory(memory) // 2


def _with_fit(db: duckdb.DuckDBPyConnection, table: TableProfile, budget: int) -> TableProfile:
    """Mark a table that `load_dataset` would refuse, wherever the prompt might otherwise advise that call."""
    advised = not table.family and (table.rows <= SQL_ROWS or table.totals or table.notes)
    if advised and table.rows > _ALWAYS_FITS and not fits(db, stored(table.name), table.rows, budget):
        return table.model_copy(update={"too_large": True})
    return table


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
