"""What the documents say about the terms and columns of one question.

A passage that is beside the point misleads a small model, so sharing a word with the question is not enough.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from quill.contract.tables import DataProfile
from quill.team.documents.passages import Passage
from quill.team.text.index import Index

_CANDIDATES = 30
_RARE = 3
"""Passages that may hold a word for it to count as a term."""
_MOST = 4
_CHARACTERS = 900
_EVERYDAY = """
amount analyse analysis analyze average bar best biggest bottom breakdown calculate chart column compare
compute count csv data day definition draw fastest few fewest file find first graph greatest group high
higher highest large largest last least less line list low lower lowest make max maximum mean median min
minimum month more most name number overall percent percentage pie plot rank rate report row same share
small smallest source sum table time top total trend use value worst year
"""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n(?=\s*(?:[-*|] ?|\d+\. |[`\w ]{1,40}:))")


def definitions(
    question: str, profile: DataProfile, passages: Sequence[Passage], index: Index
) -> list[Passage]:
    """Passages that the question names by title, those on its unusual words, its columns, then its tables."""
    everyday = index.stems(_EVERYDAY).keys()
    spoken = index.stems(question)
    asked = {stem: word for stem, word in spoken.items() if stem not in everyday and not stem.isdigit()}
    columns = list(dict.fromkeys(column.name for table in profile.tables for column in table.columns))
    tables = index.stems(" ".join(table.name for table in profile.tables)).keys()
    names = index.stems(" ".join(columns)).keys() | tables
    values = (str(value) for table in profile.tables for column in table.columns for value in column.values)
    unusual = {
        stem
        for stem in asked.keys() - names - index.stems(" ".join(values)).keys()
        if len(index.search([asked[stem]], _RARE + 1)) <= _RARE
    }
    candidates = [passages[n] for n, _ in index.search(list(asked.values()), _CANDIDATES)]

    chosen: list[Passage] = []
    on_tables = []
    for passage in candidates:
        title = {stem for stem in index.stems(passage.heading).keys() - everyday if not stem.isdigit()}
        if title and title <= asked.keys() & tables:
            on_tables.append(passage)
        elif title and (title <= asked.keys() or title & unusual):
            chosen.append(passage)
            unusual -= index.stems(f"{passage.heading} {passage.text}").keys()
    for passage in candidates:
        held = index.stems(passage.text).keys()
        if len(held & unusual) > 1 or (held & unusual and held & names):
            chosen.append(passage)
            unusual -= held
    for column in columns:
        stems = index.stems(column)
        if stems.keys() - everyday and stems.keys() <= spoken.keys():
            holders = [*chosen, *(passages[n] for n, _ in index.search(list(stems.values()), _CANDIDATES))]
            entry = next(_entries(column, holders), None)
            chosen += [entry] if entry else []
    return within_budget([*chosen, *on_tables])


def within_budget(passages: Sequence[Passage]) -> list[Passage]:
    """The first that fit. A whole passage takes the place of a sentence from it."""
    kept: list[Passage] = []
    for passage in passages:
        wider = [*(other for other in kept if other.text not in passage.text), passage]
        fits = len(wider) <= _MOST and sum(len(other.text) for other in wider) <= _CHARACTERS
        if fits and not any(passage.text in other.text for other in kept):
            kept = wider
    return kept


def _entries(column: str, passages: Sequence[Passage]) -> Iterator[Passage]:
    """Sentences, list items and table rows that open with the column's name and go on to define it."""
    name = "[ _]".join(map(re.escape, re.split("[ _]", column)))
    opening = re.compile(
        rf"[-*|\s]*(?:the )?(?:[`*\"]+{name}[`*\"]|{name}(?: column)?\s*(?:[:|=(–—]|- |is |are |means ))",
        re.I,
    )
    for passage in passages:
        for sentence in _SENTENCE_END.split(passage.text):
            if opening.match(sentence):
                yield replace(passage, text=sentence)
