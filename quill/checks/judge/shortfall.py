"""Says so when a question asks for more items than the data holds."""

import re
from collections.abc import Iterator

from quill.checks.figures import SPELLED
from quill.checks.judge.english import RANKING
from quill.contract.tables import DataProfile

_COUNT = rf"\d{{1,6}}|{'|'.join(SPELLED)}"
_ASKED = re.compile(
    rf"\b(?:(?:top|bottom|best|worst)[ -]({_COUNT})\b(?! ?%)|({_COUNT}) (?:{RANKING})\b)((?: \w+){{0,2}})"
)


def shortfall(question: str, findings: list[str], profile: DataProfile) -> Iterator[str]:
    """A caveat, if the answer to "the five happiest" names all of a column's values and they are fewer."""
    text = " ".join(findings)
    if not (asked := _ASKED.search(question.lower())) or re.search(r"\bonly\b", text, re.IGNORECASE):
        return
    count = asked[1] or asked[2]
    wanted = SPELLED.get(count) or int(count)
    for table in profile.tables:
        for column in table.columns:
            named = sum(isinstance(value, str) and value in text for value in column.values)
            meant = table.rows < wanted or column.name.lower()[:5] in asked[3]
            if meant and 0 < named < wanted and named == column.distinct:
                yield f"The question asks for {wanted}, but {column.name} in {table.name} has only {named}."
                return
