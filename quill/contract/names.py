"""The names that an output file may have, on any file system and in any form of the report."""

import re
import unicodedata

SUFFIXES = {".png": "chart", ".csv": "table", ".xlsx": "workbook"}
"""Each kind of output, with the stem that it gets when nothing of the wanted name is left."""

STEM_BYTES = 120
_OWN_STEMS = ("report", "analysis", "audit", "transcript")
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f]")


def is_safe(name: str) -> bool:
    stem, dot, extension = name.rpartition(".")
    return (
        dot + extension in SUFFIXES
        and 0 < len(stem.encode(errors="replace")) <= STEM_BYTES
        and stem == plain_stem(stem)
        and not is_reserved(stem)
    )


def clash_key(name: str) -> str:
    """Return a key that is equal for names that are one file on Windows or macOS."""
    return unicodedata.normalize("NFKD", name.upper().casefold())


def plain_stem(stem: str) -> str:
    """Reduce a stem to letters, digits and accents, with `-` and `_` only between them."""
    stem = unicodedata.normalize("NFKC", stem)
    stem = "".join(c if c == "-" or _is_written(c) else "_" for c in stem)
    stem = re.sub("_+", "_", stem).rstrip("_-")
    return next((stem[i:] for i, c in enumerate(stem) if c.isalnum()), "")


def _is_written(character: str) -> bool:
    # The host and the image may run different Pythons, and only this Unicode database is the same in all.
    category = unicodedata.ucd_3_2_0.category(character)
    return (category[0] == "L" or category in ("Nd", "Mn", "Mc")) and not _INVISIBLE.match(character)


def is_reserved(stem: str) -> bool:
    stem = stem.lower()
    return bool(_DEVICE.fullmatch(stem)) or any(_resembles(stem, own) for own in _OWN_STEMS)


def _resembles(stem: str, own: str) -> bool:
    """Whether `stem` is `own`, or is `own` with some of its letters taken from another alphabet."""
    if len(stem) != len(own):
        return False
    latin = [a == b for a, b in zip(stem, own, strict=True) if a.isascii()]
    return bool(latin) and all(latin)
