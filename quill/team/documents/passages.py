"""The user's documents, cut into passages with titles."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from quill.contract.report import Source
from quill.contract.tables import InputFile
from quill.team.text.pieces import pieces
from quill.workspace import Workspace

PASSAGE_CHARACTERS = 700
MOST_CHARACTERS = 5_000_000
"""Of all documents together: the index is held in the agent's memory."""
_PDF_SECONDS = 120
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


def read_documents(files: Sequence[InputFile], workspace: Workspace) -> tuple[list[Passage], list[str]]:
    """The passages, and a caveat for each document that was not read in full."""
    passages: list[Passage] = []
    faults = []
    room, deadline = MOST_CHARACTERS, time.monotonic() + _PDF_SECONDS
    for file in files:
        workspace.check_time()
        if file.name.lower().endswith(".pdf"):
            workspace.tell("status", f"Reading {file.name}")
            found, fault = _from_pdf(file, room, deadline - time.monotonic())
        else:
            found, fault = _from_text(file, room)
        passages += found
        room -= sum(len(passage.text) for passage in found)
        if fault:
            faults.append(f"The document {file.name} {fault}")
    return passages, faults


def split(name: str, text: str) -> Iterator[Passage]:
    """A passage never crosses a Markdown heading."""
    heading, start = "", 0
    for mark in _FENCE_OR_HEADING.finditer(text):
        if title := mark["hashed"] or mark["lined"]:
            yield from _section(name, heading, text[start : mark.start()])
            heading, start = title.strip("# \t")[:_TITLE_CHARACTERS], mark.end()
    yield from _section(name, heading, text[start:])


def _section(name: str, heading: str, text: str) -> Iterator[Passage]:
    anchor = "-".join(re.findall(r"\w+", heading.lower()))
    source = Source(title=heading or name, url=f"docs/{name}#{anchor}" if anchor else f"docs/{name}")
    return (Passage(source, heading, piece) for piece in pieces(text, PASSAGE_CHARACTERS))


def _from_text(file: InputFile, room: int) -> tuple[list[Passage], str]:
    path = Path(file.path)
    if path.stat().st_size > room:
        return [], f"was not read: documents may hold {MOST_CHARACTERS:,} characters in all. Pass fewer."
    data = path.read_bytes()
    # chardet's first use takes 80 ms, which the sample's documents would add to every question.
    encoding = "ascii" if data.isascii() and 0 not in data else _encoding(data)
    if not encoding:
        return [], "was not read: it is not text."
    found = list(split(file.name, "\n".join(data.decode(encoding, "replace").splitlines())))
    return found, "" if found else "has no text."


def _encoding(data: bytes) -> str | None:
    import chardet

    return chardet.detect(data, max_bytes=len(data))["encoding"]


def _from_pdf(file: InputFile, room: int, seconds: float) -> tuple[list[Passage], str]:
    from quill.team.text.extract import pdf_pages

    with Path(file.path).open("rb") as stream:
        pdf = pdf_pages(stream, room, max(seconds, 0))
    found = [
        Passage(Source(title=f"{file.name}, page {number}", url=f"docs/{file.name}#page={number}"), "", piece)
        for number, page in enumerate(pdf.parts, 1)
        for piece in pieces(page, PASSAGE_CHARACTERS)
    ]
    if pdf.fault:
        extent = f"was read only to page {len(pdf.parts)}" if pdf.parts else "was not read"
        return found, f"{extent}: {pdf.fault}. Save the part that matters as text or as a plain PDF."
    if not found:
        return [], "was not read: it has no text, as in a scan. Run OCR on it first."
    blank = sum(not page.strip() for page in pdf.parts)
    return (
        found,
        f"has no text on {blank} of its {len(pdf.parts)} pages, which may be scans." if blank else "",
    )
