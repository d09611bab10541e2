"""Dates and times in their usual spellings."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from quill.tables.cells.readings import CELL, Reading, escaped, guarded, kept_as_text
from quill.tables.quoting import listed, literal, shown
from quill.tables.raw import Note

Order = Literal["dmy", "mdy"]

_MONTH_NAMES = (
    "jan january januar janvier janv enero ene gennaio gen janeiro januari",
    "feb february februar février févr febrero febbraio fevereiro fev februari",
    "mar march märz mär mrz mars marzo março maart mrt",
    "apr april avril avr abril abr aprile",
    "may mai mayo maggio mag maio mei",
    "jun june juni juin junio giugno giu junho",
    "jul july juli juillet juil julio luglio lug julho",
    "aug august août agosto ago augustus",
    "sep september sept septembre septiembre settembre set setembro",
    "oct october oktober okt octobre octubre ottobre ott outubro out",
    "nov november novembre noviembre novembro",
    "dec december dezember dez décembre déc diciembre dic dicembre dezembro",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_WEEKDAY = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)"
_FIELD = r"([0-9]{1,4}(?:st|nd|rd|th)?|[^\W\d_]{3,10})"
_BETWEEN = r"( de |[-/.,] {0,2}|\., | {1,2}|[年月])"
_TIME = (
    r"(?:(T|,? {1,2}| at |:)([0-9]{1,2}):([0-9]{2})(:[0-9]{2})?(\.[0-9]{1,9})?( ?[AaPp][Mm])?"
    r"( ?(?:Z|(?:UTC|GMT)(?:[-+][0-9:]{1,5})?|[A-Z]{1,3}T|[-+][0-9]{2}(?::?[0-9]{2})?))?)?"
)
_DATE = f"({_WEEKDAY})?{_FIELD}{_BETWEEN}{_FIELD}{_BETWEEN}{_FIELD}([日.]?){_TIME}"
_UP_TO_12 = "(?:0?[1-9]|1[0-2])"
_MAX_SPELLINGS = 12


class Spelling(NamedTuple):
    pattern: str
    """A regular expression, in which the characters \\1 and \\2 stand for a day and month in doubt."""
    format: str
    """For strptime, with the same two stand-ins."""
    worded: bool
    timed: bool


class Moment(NamedTuple):
    text: str
    spelling: Spelling
    orders: frozenset[Order]
    """The orders under which it is a real date."""
    doubtful: bool
    month_name: str
    zone: str


def _exists(year: int, month: int, day: int) -> bool:
    try:
        date(year if year > 99 else 2000 + year, month, day)
    except ValueError:
        return False
    return True


def _roles(fields: Sequence[str], between: Sequence[str]) -> str | None:
    """Name the three fields: Y or y, m or b, d, or the two stand-ins."""
    shape = "".join("b" if f.isalpha() else "Y" if len(f) == 4 and f.isdigit() else "n" for f in fields)
    roles = {"Ynn": "Ymd", "Ybn": "Ybd", "nbY": "dbY", "bnY": "bdY", "nnY": "\1\2Y"}.get(shape)
    if len(fields[2]) == 2 and not roles:
        roles = {"nbn": "dby", "bnn": "bdy", "nnn": "\1\2y"}.get(shape)
    if roles and "b" not in roles:
        alike = between[0] == between[1] and between[0].strip() in ("-", "/", ".")
        version = roles[2] == "y" and between[0] != "/" and len(fields[0] + fields[1]) < 4
        if version or not (alike or between[0] == "年") or not all(f.isdigit() for f in fields):
            return None
    return roles


@lru_cache(maxsize=4096)
def parse_date(text: str) -> Moment | None:
    found = 6 <= len(text) < 60 and any(map(str.isdigit, text)) and re.fullmatch(_DATE, text)
    if not found:
        return None
    weekday, first, gap1, second, gap2, third, suffix, gap3, hour, minute, seconds, fraction, half, zone = (
        found.groups("")
    )
    roles = _roles((first, second, third), (gap1, gap2))
    if roles is None:
        return None
    fields = dict(zip(roles, (first, second, third), strict=True))
    month_name = fields.pop("b", "").lower()
    digits = {role: field.rstrip("stndrh") for role, field in fields.items()}
    if (month_name and month_name not in MONTHS) or any(len(v) > 2 for r, v in digits.items() if r != "Y"):
        return None
    values = {role: int(field) for role, field in digits.items()}
    year, doubtful = values.get("Y", values.get("y", 0)), "\1" in roles
    if doubtful:
        as_dmy, as_mdy = _exists(year, values["\2"], values["\1"]), _exists(year, values["\1"], values["\2"])
    else:
        as_dmy = as_mdy = _exists(year, MONTHS.get(month_name) or values["m"], values["d"])
    valid: dict[Order, bool] = {"dmy": as_dmy, "mdy": as_mdy}
    if not (as_dmy or as_mdy) or (hour and (int(hour) > (12 if half else 23) or int(minute) > 59)):
        return None
    time = (gap3, bool(seconds), bool(fraction), half) if hour else None
    spelling = _spelling(roles, (gap1, gap2, suffix), bool(weekday), time)
    return Moment(text, spelling, frozenset(o for o, ok in valid.items() if ok), doubtful, month_name, zone)


@lru_cache
def _spelling(
    roles: str, gaps: tuple[str, str, str], weekday: bool, time: tuple[str, bool, bool, str] | None
) -> Spelling:
    day = "[0-9]{1,2}(?:st|nd|rd|th)?" if "b" in roles else "[0-9]{1,2}"
    patterns = {"Y": "[0-9]{4}", "y": "[0-9]{2}", "m": "[0-9]{1,2}", "d": day, "b": r"\pL+"}
    parts = [(_WEEKDAY if weekday else "", "")]
    for role, gap in zip(roles, gaps, strict=True):
        parts += [(patterns.get(role, role), f"%{role}"), (escaped(gap), gap)]
    if time:
        gap, seconds, fraction, half = time
        parts += [(escaped(gap), gap), ("[0-9]{1,2}:[0-9]{2}", "%I:%M" if half else "%H:%M")]
        parts += [(":[0-9]{2}", ":%S")] * seconds + [(r"\.[0-9]{1,9}", ".%n")] * fraction
        parts += [(" ?[AaPp][Mm]", half[:-2] + "%p")] * bool(half)
    pattern, form = ("".join(pieces) for pieces in zip(*parts, strict=True))
    return Spelling(pattern, form, "b" in roles or weekday, bool(time))


def shown_order(moments: Sequence[Moment]) -> Order | None:
    """The order of day and month that these dates prove, if they prove one."""
    orders = {order for moment in moments if len(moment.orders) == 1 for order in moment.orders}
    return orders.pop() if len(orders) == 1 else None


def read_dates(
    moments: Sequence[Moment], chosen: Order | None, neighbours: Order | None, *, births: bool
) -> Reading:
    """`chosen` comes from the user, and `neighbours` from the table's other columns."""
    spellings = list(dict.fromkeys(moment.spelling for moment in moments))
    if len(spellings) > _MAX_SPELLINGS:
        return kept_as_text("its dates are spelt in too many ways")
    proofs = {order: m.text for m in moments if len(m.orders) == 1 for order in m.orders}
    if len(proofs) > 1:
        day_first, month_first = shown(proofs["dmy"]), shown(proofs["mdy"])
        return kept_as_text(f"it mixes day-first ({day_first}) and month-first ({month_first}) dates")
    zones = sorted({moment.zone for moment in moments})
    if "" in zones and len(zones) > 1 and any(re.search("[1-9]", zone) for zone in zones):
        return kept_as_text("only some of its times have a time zone")
    pattern = f"(?:{'|'.join(s.pattern for s in spellings)})(?:{'|'.join(map(escaped, zones))})"

    notes = []
    order = shown_order(moments) or chosen
    if doubtful := [moment.text for moment in moments if moment.doubtful]:
        if order is None:
            order = neighbours or ("dmy" if all(re.match(r"\d+\.", text) for text in doubtful) else None)
            if order is None:
                example = next((t for t in doubtful if not re.match(r"0?(\d+)\D0?\1\D", t)), doubtful[0])
                return kept_as_text(
                    f"{shown(example)} may have the day first (--dates dmy) or the month first (--dates mdy)",
                    guarded(re.sub("[\1\2]", _UP_TO_12, pattern)),
                )
            why = "like the table's other dates" if neighbours else "as is usual with dots"
            notes.append(Note(f"read {_FIRST[order]}, {why} (--dates changes that)", matters=True))
        else:
            notes.append(Note(f"read {_FIRST[order]}"))
    short = any("%y" in spelling.format for spelling in spellings)
    if short:
        years = "in the last hundred years" if births else "from 1969 to 2068"
        notes.append(Note(f"the last two digits of each date read as a year {years}", matters=True))
    offset = None
    if _are_offsets(zones):
        notes.append(
            Note("local times as written; their offsets from UTC vary, and are in a column added last", True)
        )
        offset = (
            f"nullif(trim(regexp_extract({CELL}, '(?:{'|'.join(filter(None, map(escaped, zones)))})$')), '')"
        )
    elif not all(re.fullmatch(r" ?(Z|UTC|GMT|\+[0:]+)?", zone) for zone in zones):
        notes.append(Note(f"local times as written, in {listed(map(str.strip, zones))}", len(zones) > 1))

    timed = any(spelling.timed for spelling in spellings)
    value = _conversion(moments, spellings, zones, order)
    shortcut = f"{CELL} LIKE '____-__-__{'___:__:__' * timed}'" if value == CELL else None
    cast = f"TRY_CAST({value} AS {_SQL_TYPES[timed]})"
    if short and births:
        today = f"DATE '{date.today()}'"
        cast = f"({cast} - to_years(if({cast} > {today}, 100, 0)))::{_SQL_TYPES[timed]}"
    parse = guarded(re.sub("[\1\2]", "[0-9]{1,2}", pattern), cast, shortcut)
    return Reading("datetime" if timed else "date", parse, tuple(notes), offset=offset)


_FIRST = {"dmy": "day first", "mdy": "month first"}
_SQL_TYPES = {True: "TIMESTAMP", False: "DATE"}


def _are_offsets(zones: Sequence[str]) -> bool:
    """Whether times differ in zone, and each zone is a known distance from UTC."""
    return len(zones) > 1 and all(re.fullmatch(r" ?(Z|UTC|GMT|[-+][0-9:]+)?", zone) for zone in zones)


def _conversion(
    moments: Sequence[Moment], spellings: list[Spelling], zones: list[str], order: Order | None
) -> str:
    iso = r"%Y-%m-%d([T ]%H:%M:%S(\.%n)?)?"
    if zones == [""] and all(re.fullmatch(iso, spelling.format) for spelling in spellings):
        return CELL
    text = CELL
    if any(spelling.worded for spelling in spellings):
        text = rf"regexp_replace(regexp_replace({text}, '^{_WEEKDAY}', ''), '([0-9])(st|nd|rd|th)', '\1')"
        names = sorted({moment.month_name for moment in moments} - {""})
        for name in names:
            if name != (short := _MONTH_NAMES[MONTHS[name] - 1][:3]):
                text = rf"regexp_replace({text}, '(?i)(^|\PL){name}(\PL)', '\1{short}\2')"
    stand_ins = str.maketrans("\1\2", "md" if order == "mdy" else "dm")
    if any(zones):
        text = f"regexp_replace({text}, '(?:{'|'.join(filter(None, map(escaped, zones)))})$', '')"
    formats = dict.fromkeys(spelling.format.translate(stand_ins) for spelling in spellings)
    return f"coalesce({', '.join(f'try_strptime({text}, {literal(form)})' for form in formats)})"
