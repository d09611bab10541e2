"""Names for tables and columns."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from quill.contract.tables import TABLE_SUFFIXES
from quill.tables.quoting import listed
from quill.tables.raw import Note

UNPACKED = "unpacked"
_MAX_NAME = 300


def split_suffix(file: str) -> tuple[str, str]:
    """`2025/sales.csv.gz` gives `sales` and `.csv`."""
    path = PurePosixPath(re.sub(r"(?i)\.gz$", "", file))
    suffix = path.suffix.lower()
    return (path.stem, suffix) if suffix in TABLE_SUFFIXES or suffix[1:].isalpha() else (path.name, "")


def unpacked_path(scratch: Path, name: str) -> Path:
    """Where an archive's member is unpacked. Its own name is never used as a path."""
    return scratch / UNPACKED / hashlib.sha256(name.encode()).hexdigest()[:32]


def as_identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text)).strip("_")[:80] or "data"
    return f"t_{name}" if name[0].isdigit() else name


def file_stems(files: Sequence[str]) -> list[str]:
    """Each file's stem; where two share one, with the folder or else the format that tells them apart."""
    stems = [split_suffix(file)[0] for file in files]
    folders = [str(PurePosixPath(file).parent) for file in files]
    for endings in (folders, [split_suffix(file)[1][1:] for file in files]):
        keys = [as_identifier(stem).lower() for stem in stems]
        wider = [f"{stem}_{ending}" for stem, ending in zip(stems, endings, strict=True)]
        rivals: dict[str, set[str]] = {}
        for key, name in zip(keys, wider, strict=True):
            rivals.setdefault(key, set()).add(name)
        stems = [w if len(rivals[k]) > 1 else s for s, k, w in zip(stems, keys, wider, strict=True)]
    return [as_identifier(stem) for stem in stems]


def unused(name: str, taken: Collection[str]) -> str:
    """`taken` is in lower case, since SQL ignores case."""
    candidate, number = name, 1
    while candidate.lower() in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def column_names(given: Sequence[str]) -> tuple[list[str], list[Note]]:
    tidy = [" ".join(re.sub(r"[\x00-\x1f\x7f\ufeff]", " ", name).split())[:_MAX_NAME] for name in given]
    own = {name.lower() for name in tidy}
    taken: set[str] = set()
    names, repeats = [], []
    for position, name in enumerate(tidy, 1):
        if not name:
            name = unused(f"column_{position}", own | taken)
        elif name.lower() in taken:
            name = unused(name, own | taken)
            repeats.append(name)
        taken.add(name.lower())
        names.append(name)
    return names, [Note(f"repeated column names numbered: {listed(repeats)}")] if repeats else []
