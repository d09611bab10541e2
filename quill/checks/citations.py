"""Ties each `[n]` of an answer to something that was really retrieved."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from quill.contract.report import QuillReport, Source

MARK = re.compile(r"\[(\d{1,3}(?: ?[,–-] ?\d{1,3})*)\]")
_ADDRESS = re.compile(r"(?:https?://|\bwww\.)[^\s<>\"\]]+")


@dataclass(frozen=True)
class Retrieved:
    """A passage or page. The n-th of a conversation was shown to the model as `[n]`."""

    source: Source
    text: str


@dataclass(frozen=True)
class Citations:
    refusals: list[str]
    findings: list[str]
    """Numbered by `sources`."""
    sources: list[Source]
    texts: list[list[str]]
    """For each finding, the retrieved texts that may back it."""


def cite(
    answer: QuillReport, marks: Sequence[list[re.Match[str]]], retrieved: Sequence[Retrieved]
) -> Citations:
    """Resolve `marks`, the citation marks of each finding."""
    listed = [_find(source, retrieved) for source in answer.sources]
    refusals = [
        f"The source {given.url or given.title!r} was never retrieved. Cite "
        f"only what a tool returned, or remove it."
        for given, found in zip(answer.sources, listed, strict=True)
        if found is None
    ]
    numbers = {number for found in marks for mark in found for number in _numbers(mark)}
    shown = [item.source for item in retrieved]
    # A model that lists its sources may still number them as it was shown them.
    as_shown = not listed or (
        max(numbers, default=0) > len(listed)
        and all(0 < n <= len(shown) and shown[n - 1] in listed for n in numbers)
    )
    by_number = dict(enumerate(shown if as_shown else listed, 1))
    refusals += [
        f"[{number}] is not one of the sources. Cite only a passage or page "
        f"that a tool returned, or remove [{number}]."
        for number in sorted(numbers - by_number.keys())
    ]
    cited = [[by_number.get(number) for mark in found for number in _numbers(mark)] for found in marks]
    for finding, own in zip(answer.findings, cited, strict=True):
        for address in (match.rstrip(".,;:") for match in _ADDRESS.findall(finding)):
            spellings = (Source(title="", url=url) for url in (address, address.rstrip(").,")))
            if source := next(filter(None, (_find(given, retrieved) for given in spellings)), None):
                own.append(source)
    sources = list(dict.fromkeys(source for group in (listed, *cited) for source in group if source))
    if refusals:
        return Citations(
            refusals, answer.findings, sources, [[item.text for item in retrieved] for _ in marks]
        )

    final = {number: sources.index(source) + 1 for number, source in by_number.items() if source in sources}
    findings = [
        _renumber(finding, found, final) for finding, found in zip(answer.findings, marks, strict=True)
    ]
    texts = [[item.text for item in retrieved if item.source in (own or sources)] for own in cited]
    return Citations([], findings, sources, texts)


def unknown_addresses(text: str, known: str) -> list[str]:
    """The web addresses in a text that stand nowhere in `known`."""
    addresses = (match.rstrip(".,;:)") for match in _ADDRESS.findall(text))
    return [address for address in addresses if _place(address) not in known]


def _numbers(mark: re.Match[str]) -> list[int]:
    spans = ([int(end) for end in re.split("[–-]", part)] for part in mark[1].split(","))
    return [number for span in spans for number in range(min(span), max(span) + 1)]


def _renumber(finding: str, marks: list[re.Match[str]], final: dict[int, int]) -> str:
    for mark in reversed(marks):
        numbers = dict.fromkeys(final[number] for number in _numbers(mark))
        finding = finding[: mark.start()] + "".join(f"[{n}]" for n in numbers) + finding[mark.end() :]
    return re.sub(r"(\[\d+\])\1+", r"\1", finding)


def _find(given: Source, retrieved: Sequence[Retrieved]) -> Source | None:
    sources = [item.source for item in retrieved]
    same_title = [source for source in sources if source.title.casefold() == given.title.casefold()]
    same_place = [
        source for source in same_title + sources if _place(source.url) == _place(given.url or given.title)
    ]
    return next(iter(same_place if given.url else same_title + same_place), None)


def _place(url: str) -> str:
    return re.sub(r"^(?:https?://|docs/)", "", url.partition("#")[0].strip()).removeprefix("www.").rstrip("/")
