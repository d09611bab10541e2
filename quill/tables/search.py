"""Search the tables by their names, columns, titles and values, and the text files by their names and words."""

import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from duckdb import DuckDBPyConnection, InterruptException

from quill.contract.tables import DataProfile, TableProfile
from quill.tables.describe import describe_table
from quill.tables.engine import interrupting, stored
from quill.tables.errors import TableError
from quill.tables.quoting import counted, identifier, listed, literal, shown
from quill.tables.terms import terms, words

_NAME, _COLUMN, _TITLE, _VALUE = 3.0, 2.5, 2.0, 1.5
_MOST_TERMS = 20
_DESCRIBED, _LISTED = 4, 20
_DESCRIPTION = 1200
_SHARE_OF_BEST = 0.6
"""A table that scores less than this, against the best, is only named."""
_SEARCH_SECONDS, _PROMPT_SECONDS = 20, 3
_BATCH = 50


@dataclass
class _Hit:
    label: str
    table: TableProfile | None
    read: Callable[[], str] = str
    """Gives its text, if it is no table."""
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
    db: DuckDBPyConnection, profile: DataProfile, query: str, read_text: Callable[[str], str]
) -> str:
    """Describe the best matches and name the next. It says where a word was found, and shows no row."""
    texts = [_Hit(f"read_text({shown(name, 300)})", None, partial(read_text, name)) for name in profile.texts]
    if not (patterns := _patterns(query)):
        return "\n".join([*(table.name for table in profile.listed), *(hit.label for hit in texts)])
    for hit, name in zip(texts, profile.texts, strict=True):
        hit.add("its name", _NAME, patterns.keys() & terms(name))
    hits = [*_by_words(profile, set(patterns)), *texts]
    unsearched = _search_contents(db, hits, patterns, _SEARCH_SECONDS)
    lines = _report(_ranked(hits)) or [f"Nothing matches {shown(query, 100)}. Try other words."]
    if unsearched:
        lines.append(f"There was no time to search the values of the {counted(unsearched, 'largest table')}.")
    return "\n".join(lines)


def rank_tables(db: DuckDBPyConnection, profile: DataProfile, question: str) -> dict[str, float]:
    """Score the tables that match a question from 0 to 1, best first."""
    if not (patterns := _patterns(question)):
        return {}
    hits = list(_by_words(profile, set(patterns)))
    _search_contents(db, hits, patterns, _PROMPT_SECONDS)
    ranked = _ranked(hits)
    return {hit.label: score / ranked[0][0] for score, hit in ranked}


def _patterns(query: str) -> dict[str, str]:
    """The query's words and its pairs of neighbouring words, each with the pattern that finds it in a text."""
    asked = sorted(terms(query), key=lambda term: (-len(term), term))[:_MOST_TERMS]
    pairs = [f"{a} {b}" for a, b in pairwise(words(query)) if a in asked and b in asked][:_MOST_TERMS]
    return {term: _pattern(term) for term in (*asked, *pairs)}


def _by_words(profile: DataProfile, asked: set[str]) -> Iterator[_Hit]:
    members = defaultdict(list)
    for table in profile.tables:
        members[table.family].append(table)
    return (_described(table, members[table.name], asked) for table in profile.listed)


def _described(table: TableProfile, members: Sequence[TableProfile], asked: set[str]) -> _Hit:
    hit = _Hit(table.name, table)
    hit.add("its name", _NAME, asked & terms(f"{table.name} {table.file}"))
    for column in table.columns:
        hit.add(f"column {shown(column.name)}", _COLUMN, asked & terms(f"{column.name} {column.label}"))
    hit.add("its titles", _TITLE, asked & terms(" ".join([*table.context, *table.notes])))
    shared = set(hit.weights)
    found = [(m.name, (asked - shared) & terms(" ".join([m.name, m.file, *m.context]))) for m in members]
    if most := max((len(own) for _, own in found), default=0):
        names, own = zip(*(pair for pair in found if len(pair[1]) == most), strict=True)
        hit.add(f"its part {listed(names, 3, 100)}", _NAME, set().union(*own))
    return hit


def _pattern(term: str) -> str:
    """Words or their plurals. Python and DuckDB agree on word boundaries only in ASCII."""
    start, end = (r"\b" * c.isascii() for c in (term[0], term[-1]))
    return start + term.replace(" ", r"s?[\s_-]*") + f"s?{end}"


def _search_contents(
    db: DuckDBPyConnection, hits: Sequence[_Hit], patterns: dict[str, str], seconds: float
) -> int:
    """Search the smallest first, and return for how many there was no time."""
    ordered, done = sorted(hits, key=lambda hit: hit.table.rows if hit.table else 0), 0
    deadline = time.monotonic() + seconds
    with suppress(InterruptException), interrupting(db.interrupt, seconds):
        while done < len(hits) and time.monotonic() < deadline:
            if (hit := ordered[done]).table:
                _search_values(db, hit, hit.table, patterns)
            else:
                with suppress(TableError):
                    text = hit.read().lower()
                    hit.add("its text", _VALUE, (term for term, p in patterns.items() if re.search(p, text)))
            done += 1
    return len(hits) - done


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
