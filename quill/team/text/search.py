"""Cuts text into passages, and ranks them by BM25 with SQLite's FTS5, which also stems English words."""

import re
import sqlite3
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

_STOP_WORD_LIST = """
a about after all also an and any are as at be been before between both but by can could did do does each
for from get give had has have he her his how i if in into is it its many me much my no not of on one only
or our out over per please s she should show so some t tell than that the their them then there these they
this those to under up us versus vs was we were what when where which who whose why will with would you your
"""
_STOP_WORDS = frozenset(_STOP_WORD_LIST.split())
_MOST_WORDS = 64
_SCHEMA = "CREATE VIRTUAL TABLE passages USING fts5(heading, body, content='', tokenize='porter unicode61')"


def words(text: str) -> list[str]:
    """Return the words that carry meaning, in lower case. `monthly_fee` and `monthlyFee` are two each."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", text))
    found = (word for run in re.findall(r"[^\W_]+", spaced.lower()) for word in _split_wide(run))
    return [word for word in found if word not in _STOP_WORDS]


def _split_wide(run: str) -> Iterator[str]:
    """Split Chinese and Japanese, which have no spaces, into overlapping pairs of characters."""
    if run.isascii():
        yield run
        return
    for wide, letters in groupby(run, lambda letter: unicodedata.east_asian_width(letter) == "W"):
        part = "".join(letters)
        yield from map("".join, pairwise(part)) if wide and len(part) > 1 else [part]


class Index:
    def __init__(self, passages: Iterable[tuple[str, str]]) -> None:
        """Index passages, each a heading and a body. A passage is known by its position."""
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(_SCHEMA)
        self._db.executemany(
            "INSERT INTO passages(rowid, heading, body) VALUES (?, ?, ?)",
            ((n, " ".join(words(head)), " ".join(words(body))) for n, (head, body) in enumerate(passages)),
        )

    def close(self) -> None:
        self._db.close()

    def search(self, wanted: Sequence[str], most: int) -> list[tuple[int, float]]:
        """Return the positions and scores of passages that hold any of the words, best first."""
        query = " OR ".join(f'"{word}"' for word in list(dict.fromkeys(wanted))[:_MOST_WORDS])
        if not query:
            return []
        return self._db.execute(
            "SELECT rowid, -bm25(passages, 3, 1) AS score FROM passages(?) ORDER BY score DESC LIMIT ?",
            (query, most),
        ).fetchall()


def pieces(text: str, size: int) -> Iterator[str]:
    """Cut a text into pieces of at most `size` characters, between paragraphs if possible, or else lines."""
    piece = ""
    for paragraph in re.split(r"\n\s*\n", text):
        parts = [paragraph] if len(paragraph) <= size else _lines(paragraph, size)
        for part in filter(None, map(str.strip, parts)):
            if piece and len(piece) + len(part) >= size:
                yield piece
                piece = ""
            piece = f"{piece}\n{part}" if piece else part
    if piece:
        yield piece


def _lines(paragraph: str, size: int) -> Iterator[str]:
    # textwrap takes quadratic time over one long word.
    for line in re.findall(f".{{1,{size * 20}}}", paragraph):
        yield from textwrap.wrap(line, size) if len(line) > size else [line]
