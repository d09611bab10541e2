"""The user's documents: a tool to search them, and the definitions that go with each question unasked."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from functools import cached_property

from quill.agent.member import Function, Member
from quill.contract.tables import DataProfile, InputFile
from quill.team.documents.definitions import definitions, within_budget
from quill.team.documents.passages import Passage
from quill.team.documents.reading import read_documents
from quill.team.text.index import Index, words
from quill.workspace import Deadline, QuestionLog, Sources

_MOST = 3
_SHARE_OF_BEST = 0.4
"""A passage that scores less than this, against the best, only happens to share a word."""


class Retriever(Member, ExitStack):
    def __init__(
        self,
        files: Sequence[InputFile],
        profile: Callable[[], DataProfile],
        sources: Sources,
        log: QuestionLog,
        deadline: Deadline,
    ) -> None:
        super().__init__()
        self.function = Function(
            "retriever", ["query"], "searches the user's documents; print the result", self.search
        )
        self._files, self._profile, self._sources = files, profile, sources
        self._log, self._deadline = log, deadline
        self._given: list[Passage] = []

    def search(self, query: str) -> str:
        passages, index, _ = self._library
        found = index.search(words(str(query)), _MOST)
        good = (passages[n] for n, score in found if score >= found[0][1] * _SHARE_OF_BEST)
        return self._cited(good) or "No passage matches."

    def briefing(self, question: str) -> str:
        """A follow-up seldom repeats its terms, so the latest definitions stay while there is room."""
        passages, index, faults = self._library
        self._log.caveats += faults
        needed = definitions(question, self._profile(), passages, index)
        self._given = within_budget([*needed, *self._given])
        return f"From the documents (cite as [n]):\n{self._cited(self._given)}" if self._given else ""

    @cached_property
    def _library(self) -> tuple[list[Passage], Index, list[str]]:
        passages, faults = read_documents(self._files, self._log, self._deadline)
        index = Index((passage.heading, passage.text) for passage in passages)
        return passages, self.enter_context(closing(index)), faults

    def _cited(self, passages: Iterable[Passage]) -> str:
        return "\n".join(
            f"[{self._sources.add(p.source, p.text)}] {p.source.title}: {' '.join(p.text.split())}"
            for p in passages
        )
