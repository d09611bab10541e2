"""Searches the documents, and chooses what the first prompt shows of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from typing import NamedTuple

from quill.team.documents.reading import Document, Section
from quill.team.text.search import Index, pieces
from quill.workspace import Sources

PROMPT_CHARACTERS = 12_000
"""About 3,000 tokens, which leaves a model with a context of 8,192 room for the tables and a few steps."""
PASSAGE_CHARACTERS = 700

_WHOLE_CHARACTERS = 8_000
"""The share for whole documents when not all of them fit."""
_OUTLINE_CHARACTERS = 1_500
_CANDIDATES = 60
_LEAST_SCORE = 0.25
_NEIGHBOUR_SHARES = {-2: 0.25, -1: 0.5, 1: 0.5, 2: 0.25}
"""A rule's formula or exception often stands near the passage that names the rule, so those share its score."""
_MARK_CHARACTERS = len("[999] \n[…]\n")

Query = tuple[Sequence[str], float]
"""Words to search for, and the score of the passage that matches them best."""
Excerpt = dict[int, list[int]]
"""What a prompt shows of a long document: the positions of sections, each with those of its passages."""


class Passage(NamedTuple):
    document: int
    section: int
    text: str


class Library(ExitStack):
    """The documents of one conversation. Their search index is built when it is first needed."""

    def __init__(self, documents: Sequence[Document]) -> None:
        super().__init__()
        self._documents = documents
        self._sizes = list(map(_whole_size, documents))
        self.fits = sum(self._sizes) <= PROMPT_CHARACTERS
        """Every prompt shows all the documents whole, whatever the question."""

    def search(self, wanted: Sequence[str], most: int) -> Iterator[tuple[Section, str, float]]:
        """Yield the section, text and score of the passages that best match the words."""
        for position, score in self._index.search(wanted, most):
            passage = self._passages[position]
            yield self._documents[passage.document].sections[passage.section], passage.text, score

    def prompt_text(self, queries: Sequence[Query], sources: Sources) -> str:
        """Return the documents that fit, whole, and of the others the outline and the passages that match."""
        if self.fits:
            return "\n\n".join(_whole(document, sources) for document in self._documents)
        best_first = self._ranked_passages(queries)
        matching = dict.fromkeys(self._passages[position].document for position in best_first)
        smallest_first = sorted(range(len(self._documents)), key=self._sizes.__getitem__)
        whole, others, used = [], [], 0
        for number in dict.fromkeys([*matching, *smallest_first]):
            if used + self._sizes[number] <= _WHOLE_CHARACTERS:
                whole.append(number)
                used += self._sizes[number]
            else:
                others.append(number)
        excerpts = self._excerpts(others, best_first, PROMPT_CHARACTERS - used)
        blocks = [_whole(self._documents[number], sources) for number in sorted(whole)]
        blocks += [self._in_part(number, excerpts[number], sources) for number in sorted(excerpts)]
        if unnamed := len(others) - len(excerpts):
            blocks.append(f"retriever(query) searches {unnamed:,} more documents.")
        return "\n\n".join(blocks)

    @cached_property
    def _passages(self) -> list[Passage]:
        return [
            Passage(number, position, text)
            for number, document in enumerate(self._documents)
            for position, section in enumerate(document.sections)
            for text in pieces(section.text, PASSAGE_CHARACTERS)
        ]

    @cached_property
    def _paths(self) -> list[list[list[int]]]:
        """For each section of each document, the positions of the sections that it lies under, and its own."""
        return [list(_heading_paths(document.sections)) for document in self._documents]

    @cached_property
    def _index(self) -> Index:
        def entry(passage: Passage) -> tuple[str, str]:
            sections = self._documents[passage.document].sections
            path = self._paths[passage.document][passage.section]
            *outer, own = (sections[n].heading if sections[n].in_outline else "" for n in path)
            return own, " ".join([*outer, passage.text])

        return self.enter_context(closing(Index(map(entry, self._passages))))

    def _ranked_passages(self, queries: Sequence[Query]) -> list[int]:
        """Return the positions of the passages that match the queries well enough, best first."""
        matches: defaultdict[int, float] = defaultdict(float)
        for wanted, weight in queries:
            found = self._index.search(wanted, _CANDIDATES)
            for position, score in found:
                matches[position] += weight * score / found[0][1]
        scores = defaultdict(float, matches)
        for position, score in matches.items():
            for offset, share in _NEIGHBOUR_SHARES.items():
                near = position + offset
                if (
                    0 <= near < len(self._passages)
                    and self._passages[near][:2] == self._passages[position][:2]
                ):
                    scores[near] = max(scores[near], share * score)
        return sorted((n for n in scores if scores[n] >= _LEAST_SCORE), key=lambda n: -scores[n])

    def _excerpts(self, numbers: Sequence[int], best_first: Sequence[int], room: int) -> dict[int, Excerpt]:
        """Spend `room` characters on these documents: on passages, then on names, then on headings by level."""
        excerpts: dict[int, Excerpt] = {}
        room -= len("retriever(query) searches 1,000,000 more documents.")

        def add(number: int, path: Sequence[int], passage: int | None, keep_free: int) -> None:
            nonlocal room
            document, shown = self._documents[number], excerpts.get(number, {})
            cost = sum(len(_heading(document.sections[n])) + 1 for n in path if n not in shown)
            cost += 0 if number in excerpts else len(_partial_title(document)) + 3
            cost += 0 if passage is None else len(self._passages[passage].text) + _MARK_CHARACTERS
            if cost <= room - keep_free:
                room -= cost
                excerpts[number] = {n: [] for n in path} | shown
                if passage is not None:
                    excerpts[number][path[-1]].append(passage)

        wanted = set(numbers)
        for position in best_first:
            number, section, _ = self._passages[position]
            if number in wanted:
                add(number, self._paths[number][section], position, _OUTLINE_CHARACTERS)
        room = min(room, 2 * _OUTLINE_CHARACTERS)
        for number in numbers:
            add(number, [], None, 0)
        headings = (
            (section.level, number, position)
            for number in list(excerpts)
            for position, section in enumerate(self._documents[number].sections)
            if section.in_outline
        )
        for _, number, position in sorted(headings, key=lambda heading: heading[0]):
            add(number, self._paths[number][position], None, 0)
        return excerpts

    def _in_part(self, number: int, excerpt: Excerpt, sources: Sources) -> str:
        """Write a document's outline, with the chosen passages under their headings."""
        document = self._documents[number]
        lines = [_partial_title(document)]
        for position, chosen in sorted(excerpt.items()):
            parts = (
                ("[…]\n" if index and passage - 1 not in chosen else "") + self._passages[passage].text
                for index, passage in enumerate(sorted(chosen))
            )
            lines += _section_lines(document.sections[position], "\n".join(parts), sources)
        return "\n".join(lines)


def _heading_paths(sections: Sequence[Section]) -> Iterator[list[int]]:
    path: list[int] = []
    for position, section in enumerate(sections):
        path = [*(n for n in path if sections[n].level < section.level and sections[n].heading), position]
        yield path


def _whole(document: Document, sources: Sources) -> str:
    lines = (line for section in document.sections for line in _section_lines(section, section.text, sources))
    return "\n".join([f"Document {document.name}, whole:", *lines])


def _whole_size(document: Document) -> int:
    sections = sum(
        len(_heading(section)) + len(section.text) + len("\n[999] \n") for section in document.sections
    )
    return len(f"Document {document.name}, whole:\n\n") + sections


def _partial_title(document: Document) -> str:
    return f"Document {document.name}, in part (retriever finds the rest):"


def _heading(section: Section) -> str:
    return section.heading and f"{'#' * section.level} {section.heading}"


def _section_lines(section: Section, text: str, sources: Sources) -> list[str]:
    """Return a section's heading, and the text that is shown of it under the number that cites it."""
    # A figure may stand in the heading alone, as in "Refunds within 30 days".
    cited = text and f"[{sources.add(section.source, f'{section.heading} {text}'.lstrip())}] {text}"
    return [line for line in (_heading(section), cited) if line]
