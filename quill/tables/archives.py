"""A zip archive is a folder: the same files are taken from it, within limits on their size and count."""

import filecmp
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from quill.contract.folders import HIDDEN, LITTER, MOST_FILES, OPENING_BYTES, PRIVATE, suffix_of, why_left_out
from quill.contract.limits import MB
from quill.contract.tables import DATABASE_LOGS, InputFile, ReadError
from quill.tables.errors import Unreadable
from quill.tables.formats.text import MAX_UNPACKED, check_expansion
from quill.tables.names import UNPACKED, unpacked_path
from quill.tables.quoting import printable

_UNPACK = "Unpack it, and pass the folder."


@dataclass
class Contents:
    files: list[InputFile] = field(default_factory=list)
    skipped: list[ReadError] = field(default_factory=list)
    private: int = 0


def unpack(file: InputFile, scratch: Path, others: Sequence[InputFile]) -> Contents:
    """Unpack the members that may be read. `others` are the other inputs."""
    (scratch / UNPACKED).mkdir(exist_ok=True)
    try:
        with zipfile.ZipFile(file.path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_limits(members, Path(file.path).stat().st_size)
            return _extract(archive, members, file, scratch, others)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError):
        raise Unreadable("the archive is damaged or cut short. Download or compress it again.") from None
    except NotImplementedError:
        raise Unreadable(f"the archive uses a kind of compression that Quill lacks. {_UNPACK}") from None


def _check_limits(members: Sequence[zipfile.ZipInfo], packed: int) -> None:
    """The library reads no more of a member than its stated size."""
    size = sum(member.file_size for member in members)
    if len(members) > MOST_FILES:
        raise Unreadable(f"the archive holds {len(members):,} files, and the limit is {MOST_FILES:,}.")
    check_expansion(packed, size)
    if size > MAX_UNPACKED + packed:
        raise Unreadable(
            f"the archive unpacks to over {MAX_UNPACKED // MB} MB, which is the limit. {_UNPACK}"
        )
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable(f"the archive is encrypted with a password. {_UNPACK}")


def _extract(
    archive: zipfile.ZipFile,
    members: Sequence[zipfile.ZipInfo],
    file: InputFile,
    scratch: Path,
    others: Sequence[InputFile],
) -> Contents:
    contents, hidden = Contents(), set()
    named = {
        printable(member.filename.replace("\\", "/")).removeprefix("./").lstrip("/"): member
        for member in members
    }
    if len(named) < len(members):
        raise Unreadable(f"the archive holds two files of one name. {_UNPACK}")
    loose = {PurePosixPath(other.name).name: other for other in others}
    for inner, member in named.items():
        parts, name = PurePosixPath(inner).parts, f"{file.name}/{inner}"
        is_log = any(inner.endswith(end) and inner.removesuffix(end) in named for end in DATABASE_LOGS)
        if is_log or any(map(LITTER.fullmatch, parts)):
            continue
        depth = next((i for i, part in enumerate(parts, 1) if part.startswith(HIDDEN) and part != ".."), 0)
        reason = PRIVATE if depth else why_left_out(inner, partial(_opening, archive, member))
        if reason == PRIVATE:
            hidden.add(parts[: depth or None])
            continue
        if not reason and suffix_of(inner) == ".zip":
            reason = f"It is an archive within an archive. {_UNPACK}"
        if not reason:
            path = unpacked_path(scratch, name)
            for end in ("", *DATABASE_LOGS):
                if inner + end in named:
                    with archive.open(named[inner + end]) as source, Path(f"{path}{end}").open("wb") as out:
                        shutil.copyfileobj(source, out)
            twin = loose.get(parts[-1])
            if not (twin and filecmp.cmp(twin.path, path, shallow=False)):
                contents.files.append(
                    file.model_copy(update={"name": name, "path": str(path), "scanned": True})
                )
                continue
            reason = "It is a copy of a file that was read."
        contents.skipped.append(ReadError(file=name, message=reason))
    contents.private = len(hidden)
    return contents


def _opening(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as source:
        start = source.read(OPENING_BYTES)
    return (
        zlib.decompressobj(wbits=31).decompress(start, OPENING_BYTES) if start[:2] == b"\x1f\x8b" else start
    )
