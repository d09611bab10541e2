"""The team member that puts the user's documents before each question, and lets the model's code search them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property

from quill.agent.member import Function, Member
from quill.contract.tables import DataProfile, InputFile
from quill.team.documents.library import Library, Query
from quill.team.documents.reading import read_documents
from quill.team.text.search import Index, words
from quill.workspace import Deadline, QuestionLog, Sources

_MOST_RESULTS = 3
_SHARE_OF_BEST = 0.4
"""A passage that scores less than this share of the best one's score only happens to have a word of the query."""
_MOST_COLUMNS = 20
_EARLIER_QUESTIONS = 2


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
        self._questions: list[str] = []

    def search(self, query: str) -> str:
        """Return the passages that best match a query, each with the number that cites it."""
        library, _ = self._contents
        found = list(library.search(words(str(query)), _MOST_RESULTS))
        lines = (
            f"[{self._sources.add(section.source, text)}] {section.source.title}: {' '.join(text.split())}"
            for section, text, score in found
            if score >= found[0][2] * _SHARE_OF_BEST
        )
        return "\n".join(lines) or "No passage matches."

    def briefing(self, question: str) -> str:
        library, faults = self._contents
        self._log.caveats += faults
        queries = [] if library.fits else list(queries_for(question, self._questions, self._profile()))
        self._questions.append(question)
        text = library.prompt_text(queries, self._sources)
        return text and f"The user's documents (cite as [n]):\n\n{text}"

    @cached_property
    def _contents(self) -> tuple[Library, list[str]]:
        """The documents, and the caveats about them. They are read within a question, so that it can be stopped."""
        documents, faults = read_documents(self._files, self._log, self._deadline)
        return self.enter_context(Library(documents)), faults


def queries_for(question: str, earlier: Sequence[str], profile: DataProfile) -> Iterator[Query]:
    """Yield what to look up for a question: its own words, and the names of the columns that they point to.

    No value from the tables is used, so the choice of passages tells the model nothing about them.
    """
    asked = words(question)
    yield asked, 1
    # A follow-up seldom repeats its terms.
    for previous in earlier[-_EARLIER_QUESTIONS:]:
        yield words(previous), 0.5
    columns = [(column.name, table.name) for table in profile.listed for column in table.columns]
    with closing(Index(columns)) as index:
        mentioned = [columns[position] for position, _ in index.search(asked, _MOST_COLUMNS)]
    yield words(" ".join(name for name, _ in mentioned)), 0.5
    # The question may use other words than the tables do, and the text that explains their columns links the two.
    tables = {table for _, table in mentioned}
    yield words(" ".join(name for name, table in columns if table in tables or not tables)), 0.5
