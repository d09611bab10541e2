"""Joins in SQL that multiply or lose rows, or whose "one" side is summed."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from quill.checks.watch.guards.merges import MULTIPLIED, overcounted

_NAME = r'(?:\w+|"[^"]+")'
_KEYWORD = (
    r"(?:on|using|join|inner|left|right|full|cross|semi|anti|asof|where|group|order|limit|having|union)\b"
)
_TABLE = re.compile(
    rf"\b(?:(?:(?P<filter>semi|anti|asof)|(?P<outer>left|right|full|outer))\s+)?(?:from|join)"
    rf"\s+(?P<table>{_NAME})(?:\s+(?:as\s+)?(?!{_KEYWORD})(?P<alias>\w+))?"
    rf"(?:\s+using\s*\((?P<using>[^)]*)\)|\s+on\s+(?P<on>.*?)(?=\b{_KEYWORD}|\)|;|$))?",
    re.IGNORECASE | re.DOTALL,
)
_EQUALITY = re.compile(rf"\(?\s*({_NAME})\.({_NAME})\s*=\s*({_NAME})\.({_NAME})")


class _Join(NamedTuple):
    """Names are as the query spells them."""

    left: str
    right: str
    left_keys: list[str]
    right_keys: list[str]
    inner: bool = True

    def keys_query(self) -> str:
        """SQL that counts the matched keys which repeat, and the rows which have no match."""
        left, right = (
            f"(SELECT {', '.join(f'{key} AS k{n}' for n, key in enumerate(keys))}, count(*) AS n"
            f" FROM {table} GROUP BY ALL)"
            for table, keys in ((self.left, self.left_keys), (self.right, self.right_keys))
        )
        return f"""
            SELECT count(*) FILTER (l.n > 1 AND r.n > 1) AS both_repeat,
                count(*) FILTER (l.n > 1 AND r.n > 0) AS left_repeats,
                count(*) FILTER (r.n > 1 AND l.n > 0) AS right_repeats,
                coalesce(sum(l.n) FILTER (r.n IS NULL), 0) AS left_lost,
                coalesce(sum(r.n) FILTER (l.n IS NULL), 0) AS right_lost
            FROM {left} l FULL JOIN {right} r USING ({", ".join(f"k{n}" for n in range(len(self.left_keys)))})
        """


def join_mistakes(query: str, tables: set[str], sql: Callable[[str], Any]) -> Iterator[str]:
    for join in _plain_joins(query, tables):
        try:
            keys = sql(join.keys_query()).iloc[0]
            one, many = (
                (join.left, join.right) if keys.right_repeats > keys.left_repeats else (join.right, join.left)
            )
            columns = {name.lower() for name in sql(f"FROM {one} LIMIT 0")}
        except Exception:  # A name that only the model's query defines, or too little memory.
            continue
        named = f"The SQL join of {join.left} and {join.right} on {', '.join(join.left_keys)}"
        if keys.both_repeat:
            yield f"{named} multiplied rows, {MULTIPLIED}"
            continue
        if join.inner and (lost := int(keys.left_lost if many == join.left else keys.right_lost)):
            yield (
                f"{named} leaves out the rows of {many} whose key is not in {one}: {lost:,} in the whole table. "
                f"If they should count, use {many} LEFT JOIN {one}."
            )
        if keys.left_repeats or keys.right_repeats:
            yield from (overcounted(name) for name in _summed_from(query, one) if name.lower() in columns)


def _summed_from(query: str, table: str) -> list[str]:
    """The columns that a query adds up as they are, unless it says that they are another table's."""
    names = {match["alias"] or table for match in _TABLE.finditer(query) if match["table"] == table}
    sums = re.findall(rf"\bsum\(\s*(?:({_NAME})\.)?({_NAME})\s*\)", query, re.IGNORECASE)
    return [column.strip('"') for owner, column in sums if owner in {"", *names}]


def _plain_joins(query: str, tables: set[str]) -> Iterator[_Join]:
    """The joins of two different stored tables on nothing but equal columns."""
    stored = {table.lower() for table in tables}
    aliases: dict[str, str] = {}
    previous = ""
    for match in _TABLE.finditer(query):
        table = match["table"]
        alias = (match["alias"] or table).lower()
        aliases[alias] = table
        join = None
        if match["using"]:
            keys = [key.strip() for key in match["using"].split(",")]
            join = _Join(previous, table, keys, keys)
        elif match["on"]:
            join = _equalities(match["on"], alias, aliases)
        previous = table
        if (
            join
            and not match["filter"]
            and len({side.strip('"').lower() for side in (join.left, table)} & stored) == 2
        ):
            yield join._replace(inner=not match["outer"])


def _equalities(condition: str, alias: str, aliases: dict[str, str]) -> _Join | None:
    pairs = []
    for part in re.split(r"\band\b", condition, flags=re.IGNORECASE):
        if not (match := _EQUALITY.fullmatch(part.strip())):
            return None
        one, other = (match[1].lower(), match[2]), (match[3].lower(), match[4])
        pairs.append((other, one) if one[0] == alias else (one, other))
    lefts = {left[0] for left, _ in pairs}
    if len(lefts) != 1 or (left := aliases.get(lefts.pop())) is None:
        return None
    return _Join(left, aliases[alias], [one[1] for one, _ in pairs], [other[1] for _, other in pairs])
