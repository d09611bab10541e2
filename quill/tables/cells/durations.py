"""Lengths of time: `26:30:00`, `PT26H30M` or `1 days 02:30:00`. They are stored as microseconds."""

import re
from collections.abc import Sequence

from quill.tables.cells.readings import CELL, Reading, guarded
from quill.tables.raw import Note

_SECONDS = r"[0-9]+(?:\.[0-9]+)?"
_ISO = f"-?P(?:[0-9]+D)?T(?:[0-9]+H)?(?:[0-9]+M)?(?:{_SECONDS}S)?"
_CLOCK = r":[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?"
_DURATION = f"{_ISO}|-?(?:[0-9]+ days?,? )?[0-9]{{1,6}}{_CLOCK}"
_TIME_OF_DAY = f"(?:[01]?[0-9]|2[0-3]){_CLOCK}|24:00:00"
_NAME = re.compile(r"(?i)duration|elapsed|length|hours|spent|dauer|durée|duración")
DURATION_NOTE = Note("durations: in SQL, add them up as sum(epoch(x)) seconds")


def is_duration(text: str) -> bool:
    return text[-1] in "HMS" and re.fullmatch(_ISO, text) is not None and text[-2].isdigit()


def read_durations(name: str, values: Sequence[str]) -> Reading | None:
    if not all(re.fullmatch(_DURATION, value) for value in values):
        return None
    if not _NAME.search(name) and all(re.fullmatch(_TIME_OF_DAY, value) for value in values):
        return Reading("text", guarded(_TIME_OF_DAY))

    def part(pattern: str) -> str:
        return f"coalesce(TRY_CAST(regexp_extract({CELL}, '{pattern}', 1) AS DOUBLE), 0)"

    days, hours = part("([0-9]+)(?:D| day)"), part("([0-9]+)(?:H|:)")
    minutes, seconds = part("([0-9]+)(?:M|:[0-9.]+$)"), part(f"({_SECONDS})S?$")
    size = f"(((({days}) * 24 + {hours}) * 60 + {minutes}) * 60 + {seconds}) * 1e6"
    value = f"TRY_CAST(if(starts_with({CELL}, '-'), -1, 1) * {size} AS BIGINT)"
    return Reading("duration", guarded(_DURATION, value), (DURATION_NOTE,))
