"""A document, cut into passages with titles."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from quill.contract.report import Source
from quill.team.text.pieces import pieces

PASSAGE_CHARACTERS = 700
_TITLE_CHARACTERS = 100
_FENCE_OR_HEADING = re.compile(
    r"""^```(?s:.*?)(?:^```|\Z)
      | ^[ ]{0,3}[#]{1,6}[ \t]+(?P<hashed>.+)
      | (?<![^\n]\n)^(?P<lined>\w.*)\n(?:={3,}|-{3,})[ ]*$""",
    re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class Passage:
    source: Source
    heading: str
    """Empty where the document has none."""
    text: str


def split(name: str, text: str) -> Iterator[Passage]:
    """A passage never crosses a Markdown heading."""
    heading, start = "", 0
    for mark in _FENCE_OR_HEADING.finditer(text):
        if title := mark["hashed"] or mark["lined"]:
            yield from _section(name, heading, text[start : mark.start()])
            heading, start = title.strip("# \t")[:_TITLE_CHARACTERS], mark.end()
    yield from _section(name, heading, text[start:])


def split_pages(name: str, pages: Sequence[str]) -> Iterator[Passage]:
    for number, page in enumerate(pages, 1):
        source = Source(title=f"{name}, page {number}", url=f"docs/{name}#page={number}")
        yield from (Passage(source, "", piece) for piece in pieces(page, PASSAGE_CHARACTERS))


def _section(name: str, heading: str, text: str) -> Iterator[Passage]:
    anchor = "-".join(re.findall(r"\w+", heading.lower()))
    source = Source(title=heading or name, url=f"docs/{name}#{anchor}" if anchor else f"docs/{name}")
    return (Passage(source, heading, piece) for piece in pieces(text, PASSAGE_CHARACTERS))
