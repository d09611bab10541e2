"""Excel and OpenDocument workbooks: every visible sheet."""

import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from quill.contract.limits import MB
from quill.tables.errors import NoTable, Unreadable
from quill.tables.formats.text import MAX_UNPACKED, check_expansion
from quill.tables.layout.header import Said
from quill.tables.layout.looks import Looks
from quill.tables.layout.tables import read_grid
from quill.tables.quoting import counted, listed
from quill.tables.raw import Note, RawTable, staged_rows

_OWN_MEMORY = 120 * MB
"""What this process holds while its child reads the workbook."""
_DAMAGED = "it is damaged, cut short or not a workbook. Open it in a spreadsheet and save it again."
_PASSWORD = "it is encrypted with a password. Save a copy without one."
_SWAPPED = (
    "a spreadsheet had swapped day and month where it could, and left the other dates as text: swapped back"
)
_UNSAVED = "with no saved result read as missing: open the workbook in a spreadsheet and save it"
_TOO_LARGE = (
    "a sheet is too large for the memory. Save it as CSV, which has no such limit, or raise --memory."
)


def _inspect_archive(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, EOFError, NotImplementedError):
        raise Unreadable(_DAMAGED) from None
    size = sum(member.file_size for member in members)
    check_expansion(path.stat().st_size, size)
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable(_PASSWORD)
    if not any(m.filename.startswith(("xl/", "content.xml")) for m in members):
        raise NoTable("it is a zip archive, not a workbook. Unpack it, and pass the files.")
    if size > 2 * MAX_UNPACKED:
        raise Unreadable(_TOO_LARGE)


def convert_workbook(path: Path, folder: Path, memory: int, only: str | None, *, grid: bool = False) -> Any:
    """Have `quill.tables.sheets` write the sheets as CSV, and return its reply."""
    order = {"source": str(path), "folder": str(folder), "only": only, "grid": grid}
    for calculate in (True, False):
        done = subprocess.run(
            [sys.executable, "-P", "-m", "quill.tables.sheets"],
            input=json.dumps(
                order | {"calculate": calculate, "memory": max(memory - _OWN_MEMORY, 64 * MB)}
            ).encode(),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[3]), "RAYON_NUM_THREADS": "1"},
        )
        if not done.returncode:
            return json.loads(done.stdout)
        # If the formulas are beyond the library or the memory, they are left missing.
        if b"calculating" not in done.stderr:
            break
    if done.stderr.strip() == b"password":
        raise Unreadable(_PASSWORD)
    raise Unreadable(_TOO_LARGE if done.returncode < 0 or b"MemoryError" in done.stderr else _DAMAGED)


def read_workbook(
    path: Path, folder: Path, said: Said, memory: int, *, zipped: bool, only: str | None = None
) -> Iterator[RawTable]:
    """The tables of every visible sheet, or else of `only` that one."""
    if zipped:
        _inspect_archive(path)
    found = convert_workbook(path, folder, memory, only)
    sheets, hidden = found["sheets"], found["hidden"]
    if hidden and not sheets:
        raise NoTable(f"only its hidden sheets may have cells ({listed(hidden)}). Unhide them, and save it.")
    notes = []
    if not found["styled"]:
        notes.append(Note("the cell formats can't be read, so hidden rows and currencies are unknown", True))
    several = len(sheets) + len(hidden) > 1
    for sheet in sheets:
        for table in sheet_tables(Path(sheet["path"]), sheet["looks"], said, sheet["name"], several=several):
            named = (
                [Note(f"the workbook's hidden sheets were not loaded: {listed(hidden, 8)}")] if hidden else []
            )
            yield replace(table, notes=table.notes + notes + named, hidden_sheets=hidden)
            hidden = []


def sheet_tables(
    path: Path, about: dict[str, Any], said: Said, name: str, *, several: bool
) -> Iterator[RawTable]:
    """`path` and `about` are what `SheetWriter` made of a sheet."""
    column_notes = [
        *((i, Note(_SWAPPED, matters=True)) for i in about["swapped"]),
        *(
            (i, Note(f"{counted(n, 'formula')} with no saved result worked out"))
            for i, n in about["computed"]
        ),
        *((i, Note(f"{counted(n, 'formula')} {_UNSAVED}", matters=True)) for i, n in about["unsaved"]),
    ]
    known: dict[str, Any] = {
        key: dict(about[key]) for key in ("bold", "sums", "indents", "merges", "currencies")
    }
    known |= {key: frozenset(about[key]) for key in ("hidden_rows", "hidden_columns", "absent", "native")}
    looks = Looks(left=about["left"], column_notes=column_notes, **known)
    notes = [Note("labels merged over several rows repeated in each")] if about["repeated"] else []
    for table in read_grid(staged_rows(path), path.parent, said, looks=looks):
        yield replace(table, part=name if several else "", sheet=name, notes=table.notes + notes)
    path.unlink()
