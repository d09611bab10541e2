"""Search the tables by their names, columns, titles and values, and the text files by their names and words."""

import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from quill.contract.tables import DataProfile, TableProfile
from quill.tables.describe import describe_table
from quill.tables.engine import stored
from quill.tables.errors import TableError
from quill.tables.quoting import counted, identifier, listed, literal, shown
from quill.tables.terms import terms

_NAME, _COLUMN, _TITLE, _VALUE = 3.0, 2.5, 2.0, 1.5
_MOST_TERMS = 12
_DESCRIBED, _LISTED = 4, 20
_DESCRIPTION = 1200
_SHARE_OF_BEST = 0.6
"""A table that scores less than this, against the best, is only named."""
_VALUE_SECONDS = 20
_BATCH = 50


@dataclass
class _Hit:
    label: str
    table: TableProfile | None
    weights: dict[str, float] = field(default_factory=dict)
    places: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Where it matched, each with the terms found there."""

    def add(self, place: str, weight: float, found: Iterable[str]) -> None:
        for term in found:
            self.weights[term] = max(weight, self.weights.get(term, 0))
            self.places[place].add(term)

    @property
    def line(self) -> str:
        places = [f"{place} ({', '.join(sorted(found))})" for place, found in self.places.items()]
        return f"{self.label} matches in {', '.join(places[:5])}"


def find_tables(
    db: DuckDBPyConnection,
    profile: DataProfile,
    query: str,
    read_text: Callable[[str], str],
) -> str:
    """Describe the best matches and name the next. It says where a word was found, and shows no row."""
    asked = set(sorted(terms(query), key=lambda term: (-len(term), term))[:_MOST_TERMS])
    members = defaultdict(list)
    for table in profile.tables:
        members[table.family].append(table)
    hits = [_by_words(table, members[table.name], asked) for table in profile.listed]
    hits += [_Hit(f"read_text({shown(name, 300)})", None) for name in profile.texts]
    if not asked:
        return "\n".join([f"All {counted(len(hits), 'table')} and text files:", *(hit.label for hit in hits)])
    phrase = " ".join(query.lower().split())
    patterns = {term: _pattern(term) for term in asked | ({phrase} if " " in phrase else set())}
    for hit, name in zip(hits[len(profile.listed) :], profile.texts, strict=True):
        hit.add("its name", _NAME, asked & terms(name))
    unsearched = _search_contents(db, hits, profile.texts, patterns, read_text)
    lines = _report(_ranked(hits)) or [f"Nothing matches {shown(query, 100)}. Try other words."]
    if unsearched:
        lines.append(
            f"Time ran out before the values of the {counted(unsearched, 'largest table')} were searched."
        )
    return "\n".join(lines)


def _by_words(table: TableProfile, members: Sequence[TableProfile], asked: set[str]) -> _Hit:
    hit = _Hit(table.name, table)
    hit.add("its name", _NAME, asked & terms(f"{table.name} {table.file}"))
    for column in table.columns:
        hit.add(f"column {shown(column.name)}", _COLUMN, asked & terms(f"{column.name} {column.label}"))
    hit.add("its titles", _TITLE, asked & terms(" ".join([*table.context, *table.notes])))
    shared = set(hit.weights)
    found = [(m.name, (asked - shared) & terms(" ".join([m.name, m.file, *m.context]))) for m in members]
    if most := max((len(words) for _, words in found), default=0):
        names, words = zip(*(pair for pair in found if len(pair[1]) == most), strict=True)
        hit.add(f"its part {listed(names, 3, 100)}", _NAME, set().union(*words))
    return hit


def _pattern(term: str) -> str:
    """A word or its plural. Python and DuckDB agree on word boundaries only in ASCII."""
    start, end = (r"\b" * (c.isascii() and c.isalnum()) for c in (term[0], term[-1]))
    return start + re.sub(r"[.^$*+?()\[\]{}|\\]", r"\\\g<0>", term) + f"s?{end}"


def _search_contents(
    db: DuckDBPyConnection,
    hits: Sequence[_Hit],
    texts: Sequence[str],
    patterns: dict[str, str],
    read_text: Callable[[str], str],
) -> int:
    """Search the smallest first, and return for how many there was no time."""
    deadline, names = time.monotonic() + _VALUE_SECONDS, iter(texts)
    for done, hit in enumerate(sorted(hits, key=lambda hit: hit.table.rows if hit.table else 0)):
        if time.monotonic() > deadline:
            return len(hits) - done
        if hit.table:
            _search_values(db, hit, hit.table, patterns)
            continue
        try:
            text = read_text(next(names)).lower()
        except TableError:
            continue
        hit.add(
            "its text",
            _VALUE,
            (t for t, pattern in patterns.items() if t in text and re.search(pattern, text)),
        )
    return 0


def _search_values(db: DuckDBPyConnection, hit: _Hit, table: TableProfile, patterns: dict[str, str]) -> None:
    kinds = ("text", "integer", "date") if any(term.isdigit() for term in patterns) else ("text",)
    names = [column.name for column in table.columns if column.type in kinds]
    tests = ", ".join(f"bool_or(regexp_matches(cell, {literal(p)}, 'i'))" for p in patterns.values())
    for start in range(0, len(names), _BATCH):
        batch = names[start : start + _BATCH]
        cells = ", ".join(f'{identifier(name)}::VARCHAR AS "{i}"' for i, name in enumerate(batch))
        for position, *found in db.execute(
            f"SELECT place, {tests} FROM (UNPIVOT (SELECT {cells} FROM {stored(table.name)}) "
            "ON COLUMNS(*) INTO NAME place VALUE cell) "
            f"WHERE regexp_matches(cell, {literal('|'.join(patterns.values()))}, 'i') GROUP BY 1 ORDER BY 1"
        ).fetchall():
            matched = (term for term, is_there in zip(patterns, found, strict=True) if is_there)
            hit.add(f"the values of {shown(batch[int(position)])}", _VALUE, matched)


def _ranked(hits: Sequence[_Hit]) -> list[tuple[float, _Hit]]:
    """A word that few tables have counts for more."""
    having = Counter(term for hit in hits for term in hit.weights)
    scored = [
        (sum(weight * math.log(1 + len(hits) / having[term]) for term, weight in hit.weights.items()), hit)
        for hit in hits
        if hit.weights
    ]
    return sorted(scored, key=lambda pair: -pair[0])


def _report(ranked: Sequence[tuple[float, _Hit]]) -> list[str]:
    lines = []
    for place, (score, hit) in enumerate(ranked[:_LISTED]):
        lines.append(hit.line)
        if hit.table and place < _DESCRIBED and score >= ranked[0][0] * _SHARE_OF_BEST:
            lines.append(describe_table(hit.table, budget=_DESCRIPTION) + "\n")
    return lines + [f"({len(ranked) - _LISTED} more match; add words to narrow it)"] * (len(ranked) > _LISTED)
