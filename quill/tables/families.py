"""Which tables belong together, and what their family is called. Nothing here reads a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from urllib.parse import unquote

from quill.contract.folders import suffix_of
from quill.tables.files import Part
from quill.tables.names import split_suffix, unused
from quill.tables.quoting import literal

_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_LAUNCHERS_COPY = ".table"
_HIVE_KEY = re.compile(r"([^/=]+)=([^/]*)/")
_HIVE_NULLS = ("", "__HIVE_DEFAULT_PARTITION__", "NULL")
_GENERIC = {"part", "data", "c", "snappy", "zstd", "gz", "sheet"}


def group(columns: Mapping[Part, Sequence[str]]) -> list[list[Part]]:
    """Group the parts that have the same columns, in any order and case.

    A second such table in one sheet, or a copy of a file in another format, starts another family.
    """
    families: dict[Hashable, list[Part]] = defaultdict(list)
    seen: Counter[Hashable] = Counter()
    for part, names in columns.items():
        key = (frozenset(name.lower() for name in names), _kin(part, names))
        place = (key, _place(part))
        families[key, seen[place]].append(part)
        seen[place] += 1
    return list(families.values())


def _kin(part: Part, names: Sequence[str]) -> Hashable:
    """What else members must share, where the columns say too little."""
    suffix = suffix_of(part.file.name)
    if suffix == _LAUNCHERS_COPY or getattr(part.table, "form", False):
        return part
    if suffix in _DATABASES:
        return ("database", part.table.part)
    if all(re.fullmatch(r"column_\d+", name) for name in names):
        return re.sub(r"\d+", "0", f"{PurePosixPath(part.file.name).name} {part.table.part}")
    return tuple(hive_keys(part))


def strays(members: Sequence[Part], others: Mapping[Part, Sequence[str]]) -> list[Part]:
    """The parts that are named like the members and have most of their columns, as after a change to an export."""
    own, places = {name.lower() for name in others[members[0]]}, set(map(_place, members))
    start, _, end = pattern(members).partition("*")
    return [
        part
        for part, names in others.items()
        if part.file.name.startswith(start)
        and part.file.name.endswith(end)
        and _place(part) not in places
        and 2 * len(own.intersection(map(str.lower, names))) >= max(len(own), len(names))
        and own != set(map(str.lower, names))
    ]


def _place(part: Part) -> Hashable:
    """Where it is, whatever its file's format."""
    return part.file.name.rpartition("/")[0], split_suffix(part.file.name)[0], part.table.part


def hive_keys(part: Part) -> dict[str, str]:
    """`year=2024/month=1/a.parquet` has two."""
    return dict(_HIVE_KEY.findall(part.file.name))


def labels(members: Sequence[Part]) -> dict[Part, str]:
    """What the family's `source_file` says of each member's rows. No two are the same."""
    taken: set[str] = set()
    found = {}
    for part in members:
        sheet = part.table.part.strip()
        found[part] = unused(f"{part.file.name}#{sheet}" if sheet else part.file.name.strip(), taken)
        taken.add(found[part].lower())
    return found


def derived_columns(members: Sequence[Part], source: str) -> dict[str, str]:
    """The SQL for the sheet and the hive keys, from the column `source` that holds the labels."""
    columns = {}
    for key in hive_keys(members[0]):
        values = {unquote(hive_keys(member)[key]) for member in members}.difference(_HIVE_NULLS)
        value = f"url_decode(regexp_extract({source}, {literal(f'(?:^|/){re.escape(key)}=([^/]*)/')}, 1))"
        nulls = ", ".join(map(literal, _HIVE_NULLS))
        columns[unquote(key)] = f"TRY_CAST(if({value} IN ({nulls}), NULL, {value}) AS {_key_type(values)})"
    if any(member.table.part and suffix_of(member.file.name) in _WORKBOOKS for member in members):
        columns["source_sheet"] = f"nullif(regexp_extract({source}, '\\.\\w+#(.*)', 1), '')"
    return columns


def _key_type(values: set[str]) -> str:
    """`month=01` is a number, but `zip=02134` is a code."""
    forms = {"BIGINT": r"\d\d?|-?[1-9]\d{0,17}", "DATE": r"\d{4}-(0[1-9]|1[012])-(0[1-9]|[12]\d|3[01])"}
    return next(
        (kind for kind, form in forms.items() if all(re.fullmatch(form, v) for v in values)), "VARCHAR"
    )


def family_name(members: Sequence[Part]) -> str:
    """The words that the members' names share, or else their folder's name.

    Numbers are left out, so that the name holds when next month's file arrives.
    """
    stems = [split_suffix(member.file.name)[0] for member in members]
    sheets = _shared_words([member.table.part for member in members])
    if len({member.file.name for member in members}) == 1 < len(members):
        return "_".join([stems[0], *sheets])
    words = [] if hive_keys(members[0]) else _shared_words(stems)
    return "_".join([*(words or [_folder(members)]), *sheets])


def _shared_words(names: Sequence[str]) -> list[str]:
    first, *others = (re.findall(r"[^\W\d_]+", name) for name in names)
    shared = {word.lower() for word in first}.intersection(*({w.lower() for w in words} for words in others))
    words = [word for word in dict.fromkeys(first) if word.lower() in shared - _GENERIC]
    # The Q of Q1 is part of the number.
    return [word for word in words if len(word) > 1 or not word.isascii()]


def _folder(members: Sequence[Part]) -> str:
    """The nearest that holds them all and is not a date or a hive key."""
    paths = [PurePosixPath(member.file.folder, member.file.name).parent.parts for member in members]
    shared = [re.sub(r"(?i)\.zip$", "", name) for name in _common_start(paths) if "=" not in name]
    return next((name for name in reversed(shared) if re.search(r"[^\W\d_]", name)), "data")


def pattern(members: Sequence[Part]) -> str:
    """One name for the members' files, such as `sales_2024-*.csv`."""
    names = [member.file.name for member in members]
    if len(set(names)) == 1:
        return names[0]
    start = "".join(_common_start(names))
    end = "".join(_common_start([name[len(start) :][::-1] for name in names]))[::-1]
    return re.sub(r"[^\W_]*$", "", start) + "*" + re.sub(r"^[^\W_]*", "", end)


def _common_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    return [
        items[0] for items in takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))
    ]
