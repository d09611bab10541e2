"""From the name that the code asks for to one that may leave the sandbox."""

import re
from collections.abc import Collection
from itertools import count

from quill.contract.names import STEM_BYTES, SUFFIXES, clash_key, is_reserved, is_safe, plain_stem

_ROOM_FOR_ENDINGS = 16
_FORMAT = re.compile(r"\.(png|jpe?g|svg|pdf|gif|webp|tiff?|eps|html?|csv|tsv|txt|xlsx?|json|parquet)\Z", re.I)


def safe_name(wanted: str, suffix: str) -> str:
    """Return the safe name nearest to `wanted`, which may be a path or have another format's suffix."""
    base = re.split(r"[/\\]", wanted)[-1] if _FORMAT.search(wanted) else wanted
    if is_safe(base) and base.endswith(suffix):
        return base
    stem = plain_stem(_FORMAT.sub("", base))
    stem = plain_stem(stem.encode()[: STEM_BYTES - _ROOM_FOR_ENDINGS].decode(errors="ignore"))
    if is_reserved(stem):
        stem = f"{stem}_{SUFFIXES[suffix]}"
    return (stem or SUFFIXES[suffix]) + suffix


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the safe `name`, or the first of `name_2`, `name_3`… that clashes with nothing in `taken`."""
    keys = {clash_key(other) for other in taken}
    if clash_key(name) not in keys:
        return name
    stem, _, extension = name.rpartition(".")
    stem = safe_name(stem, f".{extension}").rpartition(".")[0]
    return next(other for n in count(2) if clash_key(other := f"{stem}_{n}.{extension}") not in keys)
