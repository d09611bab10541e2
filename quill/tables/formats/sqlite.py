"""SQLite databases: every table and view."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from quill.contract.tables import DATABASE_LOGS
from quill.tables.engine import interrupting
from quill.tables.errors import Unreadable
from quill.tables.formats.converted import VIEW_ROWS, VIEW_SECONDS, VIEW_TOO_LARGE, SkippedView
from quill.tables.formats.records import stage_records
from quill.tables.quoting import identifier
from quill.tables.raw import RawTable

_LISTING = "SELECT name FROM pragma_table_list WHERE type = ? AND substr(name, 1, 7) != 'sqlite_'"


def read_sqlite(path: Path, folder: Path) -> Iterator[RawTable | SkippedView]:
    # SQLite must write beside a database to apply its log, and the inputs are read-only.
    logs = [log for end in DATABASE_LOGS if (log := Path(f"{path}{end}")).exists() and log.stat().st_size]
    address = f"{path.absolute().as_uri()}?immutable=1"
    if logs:
        for file in (path, *logs):
            shutil.copyfile(file, folder / file.name)
        address = (folder / path.name).absolute().as_uri()
    try:
        with closing(sqlite3.connect(address, uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            names, views = (sorted(name for (name,) in db.execute(_LISTING, [k])) for k in ("table", "view"))
            for name in names:
                yield replace(_read(db, name, folder), part=name if len(names) > 1 else "")
            if views:
                sizes = (db.execute(f"SELECT count(*) FROM {identifier(n)}").fetchone()[0] for n in names)
                most = VIEW_ROWS + sum(sizes)
                yield from (_read_view(db, name, folder, most) for name in views)
    except sqlite3.Error as error:
        raise Unreadable(f"the database is damaged or cut short ({error}). Copy it again.") from None


def _read(db: sqlite3.Connection, name: str, folder: Path) -> RawTable:
    rows = db.execute(f"SELECT * FROM {identifier(name)}")
    return stage_records([column[0] for column in rows.description], rows, folder)


def _read_view(db: sqlite3.Connection, name: str, folder: Path, most: int) -> RawTable | SkippedView:
    try:
        with interrupting(db.interrupt, VIEW_SECONDS):
            if db.execute(f"SELECT 1 FROM {identifier(name)} LIMIT 1 OFFSET {most}").fetchall():
                return SkippedView(name, VIEW_TOO_LARGE)
            return replace(_read(db, name, folder), part=name)
    except sqlite3.OperationalError as error:
        slow = error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT
        return SkippedView(
            name, VIEW_TOO_LARGE if slow else "it fails, perhaps for want of a table or a function"
        )
