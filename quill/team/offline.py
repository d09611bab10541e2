"""With the web off, a question that needs it is told so. Other questions pay nothing."""

import re

from quill.contract.report import Draft
from quill.workspace import Workspace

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


class Offline:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def briefing(self, question: str) -> str:
        if not asks_for_the_web(question, self._column_names()):
            return ""
        self._workspace.caveats.append(CAVEAT)
        return "The web is off. Answer what the tables can, and give no outside figure from memory."

    def amend(self, draft: Draft) -> Draft:
        """The web might have answered what the tables could not."""
        if draft.status == "unanswerable" or any("web_researcher(" in step.code for step in draft.steps):
            self._workspace.caveats.append(CAVEAT)
        return draft

    def _column_names(self) -> list[str]:
        return [column.name for table in self._workspace.kernel.profile.tables for column in table.columns]


def asks_for_the_web(question: str, columns: list[str]) -> bool:
    """A phrase that names a column, as `market_average` does, is about the data."""
    own = " ".join(columns).lower().replace("_", " ")
    return any(found[0].lower().removesuffix("s") not in own for found in _OUTSIDE.finditer(question))
