"""The names that an output file may have, on any file system and in any form of the report."""

import re
import unicodedata
from collections.abc import Collection
from itertools import count

SUFFIXES = {".png": "chart", ".csv": "table"}
"""Each kind of output, with the stem that it gets when nothing of the wanted name is left."""

_STEM_BYTES = 120
_ROOM_FOR_ENDINGS = 16
_OWN_STEMS = ("report", "analysis", "audit", "transcript")
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
_FORMAT = re.compile(r"\.(png|jpe?g|svg|pdf|gif|webp|tiff?|eps|html?|csv|tsv|txt|xlsx?|json|parquet)\Z", re.I)
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f]")


def is_safe(name: str) -> bool:
    stem, suffix = name[:-4], name[-4:]
    return (
        suffix in SUFFIXES
        and 0 < len(stem.encode(errors="replace")) <= _STEM_BYTES
        and stem == _plain(stem)
        and not _reserved(stem)
    )


def clash_key(name: str) -> str:
    """Two names with the same key are one file on Windows or macOS."""
    return unicodedata.normalize("NFKD", name.upper().casefold())


def safe_name(wanted: str, suffix: str) -> str:
    """Return the safe name nearest to `wanted`, which may be a path or have another format's suffix."""
    base = re.split(r"[/\\]", wanted)[-1] if _FORMAT.search(wanted) else wanted
    if is_safe(base) and base.endswith(suffix):
        return base
    stem = _plain(_FORMAT.sub("", base))
    stem = _plain(stem.encode()[: _STEM_BYTES - _ROOM_FOR_ENDINGS].decode(errors="ignore"))
    if _reserved(stem):
        stem = f"{stem}_{SUFFIXES[suffix]}"
    return (stem or SUFFIXES[suffix]) + suffix


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the safe `name`, or the first of `name_2`, `name_3`… that clashes with nothing in `taken`."""
    keys = {clash_key(other) for other in taken}
    if clash_key(name) not in keys:
        return name
    stem, suffix = safe_name(name[:-4], name[-4:])[:-4], name[-4:]
    return next(other for n in count(2) if clash_key(other := f"{stem}_{n}{suffix}") not in keys)


def _plain(stem: str) -> str:
    """Letters, digits and accents, with `-` and `_` only between them."""
    stem = unicodedata.normalize("NFKC", stem)
    stem = "".join(c if c == "-" or _is_written(c) else "_" for c in stem)
    stem = re.sub("_+", "_", stem).rstrip("_-")
    return next((stem[i:] for i, c in enumerate(stem) if c.isalnum()), "")


def _is_written(character: str) -> bool:
    # The host and the image may run different Pythons, and only this Unicode database is the same in all.
    category = unicodedata.ucd_3_2_0.category(character)
    return (category[0] == "L" or category in ("Nd", "Mn", "Mc")) and not _INVISIBLE.match(character)


def _reserved(stem: str) -> bool:
    stem = stem.lower()
    return bool(_DEVICE.fullmatch(stem)) or any(_resembles(stem, own) for own in _OWN_STEMS)


def _resembles(stem: str, own: str) -> bool:
    """Whether `stem` is `own`, or is `own` with some of its letters taken from another alphabet."""
    if len(stem) != len(own):
        return False
    latin = [a == b for a, b in zip(stem, own, strict=True) if a.isascii()]
    return bool(latin) and all(latin)
