"""Ties each `[n]` of an answer to something that was really retrieved."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from quill.checks.judge.refusal import Refusal
from quill.checks.trace import Part
from quill.contract.report import Source

_COMPUTED = "\ufffc"
MARK = re.compile(r"\[(\d{1,3}(?: ?[,–-] ?\d{1,3})*)\]")
_ADDRESS = re.compile(r"(?:https?://|\bwww\.)[^\s<>\"\]]+")
_BORROWED = 6
"""This many words in a row, shared with a web page, make a finding a claim from the web."""


@dataclass(frozen=True)
class Retrieved:
    """A passage or page. The n-th of a conversation was shown to the model as `[n]`."""

    source: Source
    text: str


class CitedText(NamedTuple):
    text: str
    typed: str
    """The text with each computed character blanked."""
    marks: list[re.Match[str]]
    sources: list[Retrieved]
    """What it may quote: the sources that it cites, or else all that the answer does."""


class Citations(NamedTuple):
    refusals: list[Refusal]
    texts: dict[str, CitedText]
    sources: list[Source]
    renumbered: dict[str, str]
    """Each text, with marks that count through `sources`."""


def cite(parts: Mapping[str, list[Part]], given: list[Source], retrieved: Sequence[Retrieved]) -> Citations:
    """Resolve the marks and addresses in an answer's texts, and the sources that the model listed."""
    texts = list(parts)
    masks = [
        "".join(_COMPUTED * len(part.text) if part.is_computed else part.text for part in own)
        for own in parts.values()
    ]
    shown = [item.source for item in retrieved]
    listed = [_find(source.title, source.url, shown) for source in given]
    marks = [_marks(text, mask, max(len(shown), len(given))) for text, mask in zip(texts, masks, strict=True)]
    numbers = [[number for mark in own for number in _numbers(mark)] for own in marks]
    used = set().union(*numbers)
    # A model that lists its sources may still number them as it was shown them.
    as_shown = not listed or (
        max(used, default=0) > len(listed)
        and all(0 < n <= len(shown) and shown[n - 1] in listed for n in used)
    )
    by_number = dict(enumerate(shown if as_shown else listed, 1))
    refusals = [
        f"The source {source.url or source.title!r} was never retrieved. "
        "Cite only what a tool returned, or remove it."
        for source, found in zip(given, listed, strict=True)
        if found is None
    ]
    refusals += [
        f"[{n}] is not one of the sources. Cite only a passage or page that a tool returned, or remove [{n}]."
        for n in sorted(used - by_number.keys())
    ]
    cited = [
        [*map(by_number.get, own), *_linked(text, shown)] for text, own in zip(texts, numbers, strict=True)
    ]
    sources = list(dict.fromkeys(source for group in (listed, *cited) for source in group if source))
    # While a citation is wrong, no figure is blamed for lacking one.
    drawn_on = [[item for item in retrieved if refusals or item.source in (own or sources)] for own in cited]
    final = {number: sources.index(source) + 1 for number, source in by_number.items() if source in sources}
    found = {one.text: one for one in map(CitedText, texts, masks, marks, drawn_on)}
    renumbered = {} if refusals else {text: _renumber(one, final) for text, one in found.items()}
    return Citations([Refusal("unknown_source", why) for why in refusals], found, sources, renumbered)


def unknown_address(text: str, known: Sequence[str]) -> str | None:
    """A web address in the text that stands in none of the known texts."""
    addresses = (address.rstrip(".,;:)") for address in _ADDRESS.findall(text))
    return next((one for one in addresses if not any(_place(one) in text for text in known)), None)


def repeated_page(text: str, retrieved: Sequence[Retrieved]) -> int | None:
    """The number of a web page whose words the text borrows."""
    words = re.findall(r"\w+", text.lower())
    runs = {" ".join(words[start : start + _BORROWED]) for start in range(len(words) - _BORROWED + 1)}
    for number, item in enumerate(retrieved, 1):
        if item.source.url.startswith("http"):
            page = " ".join(re.findall(r"\w+", item.text.lower()))
            if any(run in page for run in runs):
                return number
    return None


def _marks(text: str, mask: str, sources: int) -> list[re.Match[str]]:
    """A computed list is no mark, nor is @name[3], nor an interval such as [10, 20]."""
    return [
        mark
        for mark in MARK.finditer(text)
        if _COMPUTED not in mask[slice(*mark.span(1))]
        and not re.search(r"@\w+$", text[: mark.start()])
        and (mark[1].isdigit() or all(0 < number <= sources for number in _numbers(mark)))
    ]


def _numbers(mark: re.Match[str]) -> list[int]:
    spans = ([int(end) for end in re.split("[–-]", part)] for part in mark[1].split(","))
    return [number for span in spans for number in range(min(span), max(span) + 1)]


def _renumber(cited: CitedText, final: dict[int, int]) -> str:
    text = cited.text
    for mark in reversed(cited.marks):
        numbers = dict.fromkeys(final[number] for number in _numbers(mark))
        text = text[: mark.start()] + "".join(f"[{n}]" for n in numbers) + text[mark.end() :]
    return re.sub(r"(\[\d+\])\1+", r"\1", text)


def _linked(text: str, shown: list[Source]) -> Iterator[Source]:
    """The sources whose addresses stand in the text. A closing bracket may or may not be part of one."""
    for match in _ADDRESS.findall(text):
        address = match.rstrip(".,;:")
        if source := _find("", address, shown) or _find("", address.rstrip(").,"), shown):
            yield source


def _find(title: str, url: str, shown: list[Source]) -> Source | None:
    same_title = [source for source in shown if source.title.casefold() == title.casefold()]
    same_place = [source for source in same_title + shown if _place(source.url) == _place(url or title)]
    return next(iter(same_place if url else same_title + same_place), None)


def _place(url: str) -> str:
    return re.sub(r"^(?:https?://|docs/)", "", url.partition("#")[0].strip()).removeprefix("www.").rstrip("/")
