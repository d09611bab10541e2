"""What a column's name says: that the column identifies people, or that the name is itself a value."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from quill.contract.tables import ColumnProfile, TableProfile
from quill.tables.contacts import has_contact
from quill.tables.shapes import shape

_NUMBERED = re.compile(r"column_\d+")
"""The reader's own name for a column that has none."""
_PERSON = re.compile(
    r"""(?:^|\ )(?:agent|applicant|assignee|author|buyer|by|client|contact|customer|doctor|driver|employee|
    holder|manager|member|owner|patient|person|rep|salesperson|staff|student|supervisor|teacher|technician|
    user|worker|reports\ to)(?:\ ?name)?$
    |^(?:(?:first|last|full|given|family|middle|sur|fore|nick|vor|nach)\ ?)?name$|^(?:nom|prénom|nombre)$
    |(?:^|\ )(?:address|street|post\ ?code|postal\ code|zip|zip\ ?code|password|passport|ssn)$""",
    re.VERBOSE,
)
_PRIVATE_NUMBER = re.compile(
    r"(?:^| )(?:(?:tele)?phone|tel|telefon|mobile|cell|fax|card|pan|account|acct|iban|routing|sort code|ssn)"
    r"(?: ?(?:no|nr|num|number))?$"
)
_SPREAD = 50
_PLAIN_SHARE = 1 / 3
"""Where this many names of a group are plain, the others are names too, only rarer."""


def words(text: str) -> list[str]:
    """`unitPrice_2` gives `unit`, `price` and `2`."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def identifies_people(name: str) -> bool:
    return bool(_PERSON.search(" ".join(words(name))))


def holds_private_numbers(name: str) -> bool:
    """Whether it names a column of phone, card or bank numbers."""
    return bool(_PRIVATE_NUMBER.search(" ".join(words(name))))


def is_plain(text: str, asked: Collection[str] = ()) -> bool:
    """Whether its words are all usual in columns' names, as in `Unit price 2`, or else among those `asked`."""
    unusual = [word for word in words(text) if not _is_usual(word)]
    rare = [word for word in unusual if len(word) > 1]
    # A letter or two, as in `Q1`, is no value. More may be a code.
    unknown = unusual if len(unusual) - len(rare) > 2 else rare
    return all(word in asked for word in unknown) and (bool(rare) or any(map(str.isalpha, text)))


def header_is_a_row(table: TableProfile) -> bool:
    """Whether the names are plainly someone's details: one is a contact, or looks like the cells below it."""
    columns = [column for column in table.columns if not _NUMBERED.fullmatch(column.name)]
    is_proven = any(column.type != "text" and not _is_figure(column.name) for column in columns)
    return any(has_contact(c.name) or (_is_like_its_cells(c) and not is_proven) for c in columns)


def names_that_may_be_values(table: TableProfile) -> set[str]:
    """The names that came from a row of data, or from a column that was pivoted into the header.

    No rule can tell `North, South` from `Revenue, Cost`, so in such a place only a plain name is trusted.
    """
    columns = [column for column in table.columns if not _NUMBERED.fullmatch(column.name)]
    suspects = [column for column in columns if _is_figure(column.name) or column.name in column.values]
    # One word over numbers makes a header, even of a first row such as `Ann Lee, unknown`.
    suspects += filter(_is_like_its_cells, columns)
    if table.header_in_doubt or header_is_a_row(table):
        suspects = list(columns)
    for run in _like_columns(table.columns):
        if sum(is_plain(c.name) and "total" not in words(c.name) for c in run) < len(run) * _PLAIN_SHARE:
            suspects += run
        for is_proper_name, group in groupby(run, lambda c: c.name.istitle() and not is_plain(c.name)):
            if is_proper_name and len(neighbours := list(group)) > 1:
                suspects += neighbours
    # In a table of text alone, only its looks show that the first row is a header.
    if all(column.type == "text" for column in columns):
        suspects += [c for c in columns if not _is_identifier(c.name) or shape(c.name) in c.shapes]
    return {c.name for c in suspects if not is_plain(c.name) and not _NUMBERED.fullmatch(c.name)}


def _is_usual(word: str) -> bool:
    stems = (word.removesuffix(end) for end in ("s", "d", "ed", "ing") if len(word) > len(end) + 2)
    return not _column_words().isdisjoint([word, *stems])


def _is_like_its_cells(column: ColumnProfile) -> bool:
    """As a full name or a postcode is. Any one word has the shape of many others."""
    is_word = column.name.isalpha() or any(map(_is_usual, words(column.name)))
    return column.shapes[:1] == [shape(column.name)] and not (is_word or column.recurring)


def _is_figure(name: str) -> bool:
    """Whether it holds a year, a date or a longer number, or nothing but a number."""
    return bool(re.search(r"\d{4}|\d\d?[-/.]\d\d?[-/.]\d", name) or re.fullmatch(r"[\W\d]*\d\W*", name))


def _like_columns(columns: Sequence[ColumnProfile]) -> Iterator[list[ColumnProfile]]:
    """The runs of neighbours that hold the same kind of thing, and so may be the cells of a cross-table."""
    # The first column of text holds the rows' labels.
    for kind, group in groupby(columns[1:] if columns and columns[0].type == "text" else columns, _kind):
        run = list(group)
        is_bulk = 2 * len(run) >= len(columns)
        are_proper_names = kind == "number" and not any(_is_identifier(column.name) for column in run)
        if len(run) > 1 and (is_bulk or are_proper_names) and not _are_measures(run):
            yield run


def _are_measures(columns: Sequence[ColumnProfile]) -> bool:
    """Whether their names are written as identifiers, and their numbers differ too much to be one quantity."""
    sizes = [abs(column.high) for column in columns if isinstance(column.high, int | float) and column.high]
    identifiers = sum(_is_identifier(column.name) for column in columns)
    return bool(sizes) and max(sizes) > _SPREAD * min(sizes) and 2 * identifiers > len(columns)


def _kind(column: ColumnProfile) -> str:
    return "number" if column.type == "integer" else column.type


def _is_identifier(name: str) -> bool:
    return name.islower() or "_" in name


@cache
def _column_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("column_words.txt").read_text("utf-8").split())
