"""Excel and OpenDocument workbooks: every sheet."""

import json
import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from quill.contract.limits import MB
from quill.contract.read_options import HasHeader
from quill.tables.errors import NoTable, Unreadable
from quill.tables.formats.text import MAX_UNPACKED, check_expansion
from quill.tables.layout.tables import read_grid
from quill.tables.raw import Note, RawTable, staged_rows

_OWN_MEMORY = 120 * MB
"""What this process holds while its child reads the workbook."""
_DAMAGED = "it is damaged, cut short or not a workbook. Open it in a spreadsheet and save it again."
_PASSWORD = "it is encrypted with a password. Save a copy without one."
_TOO_LARGE = (
    "a sheet is too large for the memory. Save it as CSV, which has no such limit, or raise --memory."
)


def _inspect_archive(path: Path) -> list[Note]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            check_expansion(path.stat().st_size, size)
            if any(member.flag_bits & 1 for member in members):
                raise Unreadable(_PASSWORD)
            if not any(m.filename.startswith(("xl/", "content.xml")) for m in members):
                raise NoTable("it is a zip archive, not a workbook. Unpack it, and pass the files.")
            if size > 2 * MAX_UNPACKED:
                raise Unreadable(_TOO_LARGE)
            for member in members:
                if member.filename.startswith("xl/worksheets/") and _has_unsaved_formula(archive, member):
                    text = "the workbook has formulas with no saved result, read as missing"
                    return [Note(f"{text}: open it in a spreadsheet and save it", matters=True)]
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise Unreadable(_DAMAGED) from None
    return []


def _has_unsaved_formula(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    """calamine gives these as blank cells. A formula whose saved result is empty text has `t="str"`."""
    unsaved = rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>|</c>)'
    with archive.open(member) as file:
        return any(
            b"</f>" in chunk and re.search(unsaved, chunk) for chunk in iter(lambda: file.read(MB), b"")
        )


def read_workbook(
    path: Path, folder: Path, said: HasHeader | None, memory: int, *, zipped: bool
) -> Iterator[RawTable]:
    shared = _inspect_archive(path) if zipped else []
    program = Path(__file__).with_name("sheets.py")
    done = subprocess.run(
        [sys.executable, "-P", program, path, folder, str(max(memory - _OWN_MEMORY, 64 * MB))],
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    if done.returncode:
        if done.stderr.strip() == b"password":
            raise Unreadable(_PASSWORD)
        raise Unreadable(_TOO_LARGE if done.returncode < 0 or b"MemoryError" in done.stderr else _DAMAGED)
    sheets = json.loads(done.stdout)
    for sheet in sheets:
        notes = list(shared)
        if sheet["hidden"]:
            notes.append(Note("this sheet is hidden in the workbook", matters=True))
        if sheet["merged"]:
            notes.append(Note("labels merged over several rows repeated in each"))
        part = sheet["name"] if len(sheets) > 1 else ""
        for table in read_grid(staged_rows(Path(sheet["path"])), folder, said):
            yield replace(table, part=part, notes=table.notes + notes, native=frozenset(sheet["native"]))
        Path(sheet["path"]).unlink()
