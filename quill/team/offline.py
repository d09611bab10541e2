"""With the web off, tells the model and the reader when a question asks for outside facts."""

import re
from collections.abc import Callable

from quill.agent.member import Member
from quill.contract.report import Draft
from quill.contract.tables import DataProfile
from quill.workspace import QuestionLog

CAVEAT = "Web research was off, so nothing outside your files was looked up. --web turns it on."
_OUTSIDE = re.compile(
    r"""\b(?: (?:the|search|from|use|using) \s (?:web|internet)\b(?!\s(?:shop|store|channel|app|site|page))
          | (?:web|online|internet) \s (?:search|research|source)\w*
          | (?:search|look|check|research)(?:\s\w+){0,3}\sonline
          | wikipedia | https?://\S+ | (?:latest|recent|the) \s news
          | (?:industry|market|sector|national|global|published|external|public)
            \s (?:average|benchmark|standard|norm|median|source|figure|statistic|trend)s?
          | (?:with|to|against) \s (?:the\sindustry|(?:our\s|the\s)?competitors)
          | (?:current|today's|latest) \s (?:exchange|inflation|interest) )\b""",
    re.IGNORECASE | re.VERBOSE,
)


class Offline(Member):
    def __init__(self, profile: Callable[[], DataProfile], log: QuestionLog) -> None:
        self._profile, self._log = profile, log

    def briefing(self, question: str) -> str:
        columns = [column.name for table in self._profile().tables for column in table.columns]
        if not asks_for_the_web(question, columns):
            return ""
        self._log.caveats.append(CAVEAT)
        return "The web is off. Answer what the tables can, and give no outside figure from memory."

    def amend(self, draft: Draft) -> Draft:
        """Add the caveat where the web might have answered what the tables could not."""
        if draft.status == "unanswerable" or any("web_researcher(" in step.code for step in draft.steps):
            self._log.caveats.append(CAVEAT)
        return draft


def asks_for_the_web(question: str, columns: list[str]) -> bool:
    """Tell whether a question asks for outside facts. A phrase that names a column is about the data."""
    own = " ".join(columns).lower().replace("_", " ")
    return any(found[0].lower().removesuffix("s") not in own for found in _OUTSIDE.finditer(question))
