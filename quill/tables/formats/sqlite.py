"""SQLite databases: every table."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from quill.contract.tables import DATABASE_LOGS
from quill.tables.errors import Unreadable
from quill.tables.formats.records import stage_records
from quill.tables.quoting import identifier
from quill.tables.raw import RawTable


def read_sqlite(path: Path, folder: Path) -> Iterator[RawTable]:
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
            listing = (
                "SELECT name FROM pragma_table_list WHERE type = 'table' AND substr(name, 1, 7) != 'sqlite_'"
            )
            names = sorted(name for (name,) in db.execute(listing))
            for name in names:
                rows = db.execute(f"SELECT * FROM {identifier(name)}")
                table = stage_records([column[0] for column in rows.description], rows, folder)
                yield replace(table, part=name if len(names) > 1 else "")
    except sqlite3.Error as error:
        raise Unreadable(f"the database is damaged or cut short ({error}). Copy it again.") from None
