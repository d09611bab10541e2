"""Keep contact details and account numbers in the code's output from the model, behind stable placeholders."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from quill.contract.tables import DataProfile
from quill.tables.contacts import find_contacts
from quill.tables.name_meaning import holds_private_numbers

_PLACEHOLDER = re.compile(r"<[a-z]+ \d+>")
_SHAPE = re.compile(r"[aA9\W_]+")
"""A description gives the shape of a column's addresses, which looks like one of them."""
_LEAST_DIGITS = 6


class Placeholders:
    """One conversation's placeholders. `revealed` returns those of some texts that the model may see."""

    def __init__(
        self, profile: Callable[[], DataProfile], revealed: Callable[[Sequence[str]], Collection[str]]
    ) -> None:
        self._profile, self._revealed = profile, revealed
        self._by_value: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def hide(self, text: str, question: str = "") -> str:
        """Replace each detail by its placeholder, such as `<email 1>`, unless the person typed it."""
        details = [*find_contacts(text), *_numbers_of_columns(text, self._profile())]
        kinds = {
            value: kind
            for kind, value in reversed(details)
            if not (value in question or _SHAPE.fullmatch(value))
        }
        for value in self._revealed(list(kinds)) if kinds else ():
            kinds.pop(value, None)
        if not kinds:
            return text
        any_of = "|".join(map(re.escape, sorted(kinds, key=len, reverse=True)))
        return re.sub(
            rf"(?<!\d)(?:{any_of})(?!\d)", lambda found: self._name(found[0], kinds[found[0]]), text
        )

    def restore(self, code: str) -> str:
        """Put the real values into the model's code, so that it can filter by a placeholder or quote one."""
        values = {placeholder: value for value, placeholder in self._by_value.items()}
        return _PLACEHOLDER.sub(lambda found: values.get(found[0], found[0]), code)

    def _name(self, value: str, kind: str) -> str:
        if value not in self._by_value:
            self._counts[kind] += 1
            self._by_value[value] = f"<{kind} {self._counts[kind]}>"
        return self._by_value[value]


def _numbers_of_columns(text: str, profile: DataProfile) -> Iterator[tuple[str, str]]:
    """Bare digits look like any figure, so they are known by the form or range of a column of such numbers."""
    for column in (c for table in profile.tables for c in table.columns if holds_private_numbers(c.name)):
        for shape in (shape for shape in column.shapes if shape.count("9") >= _LEAST_DIGITS):
            pattern = re.sub("a+", "[a-z]+", re.escape(shape)).replace("A", "[A-Z]").replace("9", r"\d")
            yield from (("number", found) for found in re.findall(rf"(?<![\w.]){pattern}(?!\w|\.\d)", text))
        if isinstance(low := column.low, int) and isinstance(high := column.high, int):
            numbers = re.findall(rf"(?<![\w.])\d{{{_LEAST_DIGITS},20}}(?!\w|\.\d*[1-9])", text)
            yield from (("number", found) for found in numbers if low <= int(found) <= high)
