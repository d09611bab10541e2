"""A text file as plain UTF-8, whatever its encoding and whether or not it is gzipped."""

import codecs
import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from quill.contract.limits import MB
from quill.tables.errors import NoTable, Unreadable
from quill.tables.raw import Note

MAX_UNPACKED = 500 * MB
MAX_EXPANSION = 200
_SUSPECT_SIZE = 32 * MB
_EVIDENCE = 200_000


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > _SUSPECT_SIZE and unpacked > packed * MAX_EXPANSION:
        raise Unreadable(
            f"it unpacks to over {MAX_EXPANSION} times its size, like a zip bomb. If you trust it, pass CSV."
        )


def chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(MB), b"")


def unpacked(path: Path, folder: Path) -> Path:
    target, size = folder / "unpacked", 0
    try:
        with path.open("rb") as packed, gzip.open(packed) as file, target.open("wb") as out:
            while chunk := file.read(MB):
                size += out.write(chunk)
                check_expansion(packed.tell(), size)
                if size > MAX_UNPACKED + path.stat().st_size:
                    raise Unreadable(f"it unpacks to over {MAX_UNPACKED // MB} MB. Unpack it, and pass that.")
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise Unreadable("its gzip data is damaged or cut short. Download or compress it again.") from None
    return target


def _evidence(path: Path) -> bytes:
    """The bytes that can tell encodings apart: none in ASCII, else the lines around the first others."""
    for chunk in chunks(path):
        if not chunk.isascii() or b"\0" in chunk:
            first = len(chunk) - len(chunk.lstrip(bytes(range(1, 128))))
            start = chunk.rfind(b"\n", 0, max(first - 2000, 0)) + 1
            part = chunk[start : start + _EVIDENCE]
            return part if len(part) < _EVIDENCE or b"\0" in part else part.rpartition(b"\n")[0] or part
    return b""


class LikeFiles:
    """Files that start with the same line come from one program, so all of them together show its encoding."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def evidence(self, path: Path, own: bytes) -> bytes:
        return self._pools.get(_first_line(path), own) if self._paths[1:] and _is_legacy(own) else own

    @cached_property
    def _pools(self) -> dict[bytes, bytes]:
        pools: dict[bytes, bytes] = defaultdict(bytes)
        for path in self._paths:
            if len(pools[line := _first_line(path)]) < _EVIDENCE and _is_legacy(own := _evidence(path)):
                pools[line] += own + b"\n"
        return {line: pool for line, pool in pools.items() if pool}


def _first_line(path: Path) -> bytes:
    """Less its digits, which in a title may be a date."""
    with path.open("rb") as file:
        return file.readline(1000).translate(None, b"0123456789")


def _is_legacy(evidence: bytes) -> bool:
    return b"\0" not in evidence and evidence.decode(errors="ignore").encode() != evidence


@lru_cache(maxsize=8)
def _detected(evidence: bytes) -> str | None:
    import chardet

    # Among all the code pages that there have ever been, a short file's few accents fit some DOS one.
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(evidence, encoding_era=era, max_bytes=len(evidence), prefer_superset=True)[
        "encoding"
    ]


def as_utf8(
    path: Path, folder: Path, encoding: str | None, like: LikeFiles | None = None
) -> tuple[Path, list[Note]]:
    evidence = _evidence(path)
    if not evidence and not encoding:
        return path, []
    name = encoding or _detected(like.evidence(path, evidence) if like else evidence)
    if name is None:
        raise NoTable("it is binary or encrypted, not text. Export the table as CSV.")
    try:
        codec = codecs.lookup(name)
        b"a".decode(name, "ignore")
    except LookupError:
        raise Unreadable(f"there is no encoding called {name!r}. Try --encoding cp1252 or utf-8.") from None
    if codec.name in ("utf-8", "utf-8-sig"):
        return path, []
    target = folder / "utf8"
    with target.open("w", encoding="utf-8", newline="") as out:
        out.writelines(codecs.iterdecode(chunks(path), name))
    note = Note(f"text read as {name}; if letters look wrong, pass --encoding", codec.name != "cp1252")
    guessed = not encoding and not codec.name.startswith("utf")
    return target, [note] if guessed else []
