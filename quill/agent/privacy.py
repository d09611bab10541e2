"""All that the manager's model is told of the data passes here: the description, and the code's output."""

from collections.abc import Sequence

from quill.agent.placeholders import Placeholders
from quill.agent.sheet_names import hide_sheet_names, restore_sheet_names
from quill.contract.messages import Privacy
from quill.kernel.client import Kernel
from quill.tables.describe import describe
from quill.tables.disclosure import Disclosure
from quill.tables.lookup import columns_to_search, listed_values, phrases
from quill.tables.overview import FEW_TABLES, blind_overview, overview

_BUDGET = 6000
_FOLDER_BUDGET = 5600
"""For the tables and the other files together, so that the whole prompt stays under 8,000 characters."""
_BLIND_BUDGET = 16_000
"""A blind model can't look further, and its one description must serve every follow-up."""


class DataView:
    def __init__(self, kernel: Kernel, privacy: Privacy) -> None:
        self._kernel, self._privacy = kernel, privacy
        self._placeholders = Placeholders(lambda: kernel.profile, self._revealed)

    def description(self, question: str) -> str:
        """Describe the tables. Unless blind, confirm the values that the question mentions."""
        profile = self._kernel.profile
        if self._privacy.blind:
            tables = describe(profile, Disclosure(question, self._privacy), _BLIND_BUDGET)
            return "\n\n".join(filter(None, [tables, blind_overview(profile)]))
        asked = phrases(question)
        scores = self._kernel.rank_tables(question) if len(profile.listed) > FEW_TABLES else {}
        mentions = listed_values(profile, asked)
        others = columns_to_search(
            profile, lambda t, c: c.type == "text" and c.name not in mentions[t.name], scores
        )
        for table, found in self._kernel.find_values(asked, others).items():
            mentions[table] |= found
        rest = overview(profile, question, scores)
        budget = _FOLDER_BUDGET - len(rest) if rest else _BUDGET
        tables = describe(profile, Disclosure(question, self._privacy, mentions), budget, scores)
        return "\n\n".join(filter(None, [tables, rest]))

    def hide(self, text: str, question: str) -> str:
        """Return text for a model, with placeholders for contact details or, when blind, for sheets' names."""
        if self._privacy.reveals():
            return text
        if self._privacy.blind:
            return hide_sheet_names(text, self._kernel.profile, question)
        return self._placeholders.hide(text, question)

    def restore(self, code: str) -> str:
        """Return the model's code with the real values in place of what `hide` gave it."""
        if self._privacy.blind:
            return restore_sheet_names(code, self._kernel.profile)
        return self._placeholders.restore(code)

    def _revealed(self, texts: Sequence[str]) -> set[str]:
        revealed = columns_to_search(self._kernel.profile, lambda t, c: self._privacy.reveals(t.name, c.name))
        found = self._kernel.find_values(texts, revealed)
        return {value for columns in found.values() for values in columns.values() for value in values}
