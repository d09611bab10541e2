"""BM25 over passages, from SQLite's FTS5, which also stems words and loads in a few milliseconds."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

_FILLER = """
a about after all also an and any are as at be been before between both but by can could did do does each
for from get give had has have he her his how i if in into is it its many me much my no not of on one only
or our out over per please s she should show so some t tell than that the their them then there these they
this those to under up us versus vs was we were what when where which who whose why will with would you your
"""
_STOP_WORDS = frozenset(_FILLER.split())
_MOST_WORDS = 64
_SCHEMA = """
CREATE VIRTUAL TABLE passages USING fts5(heading, body, content='', tokenize='porter unicode61');
CREATE VIRTUAL TABLE sample USING fts5(word, tokenize='porter unicode61');
CREATE VIRTUAL TABLE sample_stems USING fts5vocab(sample, instance);
"""


def words(text: str) -> list[str]:
    """Those that carry meaning, in lower case. `monthly_fee` and `monthlyFee` are two each."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", text))
    found = (word for run in re.findall(r"[^\W_]+", spaced.lower()) for word in _parted(run))
    return [word for word in found if word not in _STOP_WORDS]


def _parted(run: str) -> Iterator[str]:
    """Chinese and Japanese have no spaces, so wide characters are indexed as overlapping pairs."""
    if run.isascii():
        yield run
        return
    for wide, letters in groupby(run, lambda letter: unicodedata.east_asian_width(letter) == "W"):
        part = "".join(letters)
        yield from map("".join, pairwise(part)) if wide and len(part) > 1 else [part]


class Index:
    def __init__(self, passages: Iterable[tuple[str, str]]) -> None:
        """Each passage is a heading and a body, and is known by its position."""
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._db.executemany(
            "INSERT INTO passages(rowid, heading, body) VALUES (?, ?, ?)",
            ((n, " ".join(words(head)), " ".join(words(body))) for n, (head, body) in enumerate(passages)),
        )

    def close(self) -> None:
        self._db.close()

    def search(self, wanted: Sequence[str], most: int) -> list[tuple[int, float]]:
        """The positions and scores of passages that hold any of the words, best first."""
        query = " OR ".join(f'"{word}"' for word in list(dict.fromkeys(wanted))[:_MOST_WORDS])
        if not query:
            return []
        return self._db.execute(
            "SELECT rowid, -bm25(passages, 3, 1) AS score FROM passages(?) ORDER BY score DESC LIMIT ?",
            (query, most),
        ).fetchall()

    def stems(self, text: str) -> dict[str, str]:
        """From the stem of each word of the text to that word."""
        found = list(dict.fromkeys(words(text)))
        self._db.execute("DELETE FROM sample")
        self._db.executemany("INSERT INTO sample(rowid, word) VALUES (?, ?)", enumerate(found))
        return {stem: found[n] for stem, n in self._db.execute("SELECT term, doc FROM sample_stems")}
