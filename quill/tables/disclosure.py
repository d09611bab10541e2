"""What the model is told of a table's names, values, size and notes. `describe` only lays this out.

By default nothing here singles out a row. When blind, nothing here is a value.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from quill.contract.messages import Privacy
from quill.contract.tables import Cell, ColumnProfile, TableProfile
from quill.tables.contacts import find_contacts, has_contact
from quill.tables.name_meaning import (
    header_is_a_row,
    holds_private_numbers,
    identifies_people,
    is_plain,
    names_that_may_be_values,
    words,
)
from quill.tables.quoting import counted, listed, printable, shown
from quill.tables.shapes import common_shapes, outer_range, rough, shape

Found = dict[str, dict[str, list[str]]]
"""Values, by table and column."""

_NAME = 300
"""A column's name is shown whole, since the model must type it."""
_LIST_CHARACTERS = 240
_HIVE_PATH = re.compile(r"\w=[^/]*/")
"""Such a path holds the value of another column, which may be one that is not listed."""
_QUOTED = re.compile(r'("(?:[^"\\]|\\.)*")')


@dataclass(frozen=True)
class ColumnText:
    name: str
    """Empty where it is withheld."""
    label: str
    """How the model's code can refer to it."""
    facts: str
    mentioned: bool = False
    """The question mentions one of its values."""
    meaning: str = ""

    @property
    def line(self) -> str:
        return f"- {self.label} {self.facts}"


@dataclass(frozen=True)
class Disclosure:
    """The view of the data that the model gets for one question. It serves one profile."""

    question: str = ""
    privacy: Privacy = field(default_factory=Privacy)
    mentions: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    """The values that the question mentions, by table and column."""
    _columns: dict[str, list[ColumnText]] = field(default_factory=dict, init=False)
    _quoted_names: set[str] = field(default_factory=set, init=False)
    """The names that `columns` has disclosed, as a note may quote them."""

    def size(self, table: TableProfile) -> str:
        return f"{rough(table.rows)} rows" if self._blind else counted(table.rows, "row")

    def columns(self, table: TableProfile) -> list[ColumnText]:
        """One entry for each column, or for a run of like columns whose names are withheld."""
        if table.name not in self._columns:
            withheld, texts = self.withheld_names(table), []
            for (hidden, _), group in groupby(
                enumerate(table.columns), lambda c: (c[1].name in withheld, c[1].type)
            ):
                run = list(group)
                texts += [self._unnamed(table, run)] if hidden else [self._named(table, c) for _, c in run]
            self._columns[table.name] = texts
            for name in (table.name, *(text.name for text in texts)):
                self._quoted_names.update(
                    shown(name, limit) for limit in (40, 60, 80, 130) if limit == 40 or len(name) > 40
                )
        return self._columns[table.name]

    def withheld_names(self, table: TableProfile) -> set[str]:
        """The names that may be values, less those that the person revealed or wrote in the question."""
        if not (self._blind or header_is_a_row(table)):
            return set()
        asked = set(words(self.question))
        return {
            name
            for name in names_that_may_be_values(table)
            if not (is_plain(name, asked) or self.privacy.reveals(table.name, name))
        }

    def note(self, table: TableProfile, text: str) -> str:
        """A note of the reader's, in which all that came from the file is in double quotes."""
        if self.privacy.reveals():
            return text
        self.columns(table)
        return self._masked(text)

    def notes(self, table: TableProfile) -> list[str]:
        """The reader's notes, unmasked, that are worth showing. When blind: caveats, and those about names."""
        if not self._blind:
            return table.notes
        self.columns(table)
        caveats = {caveat.text for caveat in table.caveats}
        return [
            n for n in table.notes if n in caveats or set(_QUOTED.findall(n) or ["?"]) <= self._quoted_names
        ]

    def context(self, table: TableProfile) -> list[str]:
        """Titles and footnotes, which often give the units."""
        texts = [] if self._blind else table.context
        return [shown(text if self.privacy.reveals() else _without_contacts(text), 160) for text in texts]

    def join(self, line: str, tables: Sequence[TableProfile]) -> str | None:
        """A line about a join of `tables`, unless it would give a withheld name."""
        if any(name in line for table in tables for name in self.withheld_names(table)):
            return None
        return re.sub(r"\d+ of \d+ keys", "some keys", line) if self._blind else line

    def failure(self, message: str) -> str:
        """Why a file was not loaded, which may quote it."""
        return "a file" if self._blind else printable(_QUOTED.sub("…", message))[:200]

    @property
    def _blind(self) -> bool:
        return self.privacy.blind and not self.privacy.reveals()

    def _masked(self, text: str) -> str:
        parts = _QUOTED.split(text)
        parts[1::2] = [
            quote
            if quote in self._quoted_names or (is_plain(quote) and not self._blind)
            else f"<{shape(quote[1:-1])}>"
            for quote in parts[1::2]
        ]
        if self._blind:
            parts[::2] = [re.sub(r"\d[\d,.]*", "N", part) for part in parts[::2]]
        return "".join(parts)

    def _label(self, table: TableProfile, column: ColumnProfile) -> str:
        """A label may quote the column's values, as the order of a frame's categories does."""
        is_open = (
            column.type != "text" or _is_category(column) or self.privacy.reveals(table.name, column.name)
        )
        return _without_contacts(column.label if is_open else self._masked(column.label))

    def _named(self, table: TableProfile, column: ColumnProfile) -> ColumnText:
        mentions = [] if self.privacy.blind else self.mentions.get(table.name, {}).get(column.name, [])
        if column.missing == table.rows:
            facts = ["empty"]
        elif self.privacy.reveals(table.name, column.name):
            facts = [_revealed(column, table.rows), _missing(column, table.rows)]
        elif self._blind:
            facts = [_shaped(column, table.rows, exact=False), "some missing" * bool(column.missing)]
        else:
            facts = [_private(column, table.rows), _missing(column, table.rows)]
        if unseen := [value for value in mentions if shown(value, 60) not in facts[0]]:
            facts.insert(1, f"includes {listed(unseen, 5, 200)}")
        if column.label and not self._blind:
            facts.insert(0, f"labelled {shown(self._label(table, column), 120)}")
        details = "; ".join(filter(None, facts))
        text = f"{self._type(column)}: {details}" if details else self._type(column)
        meaning = "" if self._blind else column.label
        return ColumnText(column.name, shown(column.name, _NAME), text, bool(mentions), meaning)

    def _unnamed(self, table: TableProfile, run: Sequence[tuple[int, ColumnProfile]]) -> ColumnText:
        (first, column), (last, _) = run[0], run[-1]
        names = " or ".join(common_shapes(other.name for _, other in run))
        facts = [
            f"{'name' if first == last else 'names'} withheld, shaped {printable(names)}",
            "values " + _shaped(column, table.rows, exact=False) if column.shapes else "",
            "some missing" * any(other.missing for _, other in run),
        ]
        label = f"df.columns[{first}]" if first == last else f"df.columns[{first}:{last + 1}]"
        return ColumnText("", label, f"{self._type(column)}: {'; '.join(filter(None, facts))}")

    def _type(self, column: ColumnProfile) -> str:
        unit = "fraction" if column.unit == "%" else column.unit
        is_text_of_a_cell = self._blind and len(column.unit or "") > len("USD")
        return f"{column.type} ({unit})" if unit and not is_text_of_a_cell else column.type


def _private(column: ColumnProfile, rows: int) -> str:
    if column.type != "text":
        if column.type == "integer" and holds_private_numbers(column.name) and len(str(column.high)) > 5:
            return f"up to {len(str(column.high))} digits"
        return "" if column.type == "boolean" else outer_range(column.low, column.high)
    if not _is_category(column):
        return _shaped(column, rows, exact=True)
    values = column.recurring
    while len(values) > 2 and sum(min(len(value), 60) for value in values) > _LIST_CHARACTERS:
        values = values[:-1]
    rest = (column.distinct or 0) - len(values)
    return listed(sorted(values), len(values), 60) + f" and {rest} more" * (rest > 0)


def _is_category(column: ColumnProfile) -> bool:
    """Whether its recurring values may be listed."""
    return bool(column.recurring) and not (
        identifies_people(column.name)
        or any(has_contact(value) or _HIVE_PATH.search(value) for value in column.recurring)
        or (holds_private_numbers(column.name) and "999" in "".join(column.shapes))
    )


def _shaped(column: ColumnProfile, rows: int, exact: bool) -> str:
    if not column.shapes:
        return ""
    return f"{_variety(column, rows, exact)}shaped {printable(' or '.join(column.shapes))}"


def _variety(column: ColumnProfile, rows: int, exact: bool) -> str:
    if not column.distinct:
        return ""
    return (
        "unique, "
        if column.distinct == rows
        else f"{column.distinct if exact else rough(column.distinct)} values, "
    )


def _revealed(column: ColumnProfile, rows: int) -> str:
    if column.type != "text":
        return "" if column.type == "boolean" else f"{_number(column.low)} to {_number(column.high)}"
    texts = list(dict.fromkeys([*map(str, column.values), *column.recurring]))
    if len(texts) == column.distinct:
        return listed(texts, len(texts), 60)
    return f"{_variety(column, rows, exact=True)}like {listed(texts, len(texts), 60)}"


def _missing(column: ColumnProfile, rows: int) -> str:
    return f"{column.missing} missing" if 0 < column.missing < rows else ""


def _number(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}" if abs(cell) < 1e5 or abs(cell) > 1e15 else f"{cell:.0f}"
    return str(cell).replace("T00:00:00", "")


def _without_contacts(text: str) -> str:
    for kind, found in list(find_contacts(text)):
        text = text.replace(found, f"<{kind}>")
    return text
