"""Reads the user's documents into sections, within their limits, and says what was left out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from quill.contract.report import Source
from quill.contract.tables import InputFile
from quill.team.text.extract import Extract, Extractor, decoded
from quill.workspace import Deadline, QuestionLog

MOST_CHARACTERS = 5_000_000
"""The limit for all documents together, since the agent holds them in memory."""
_EXTRACT_SECONDS = 120
_MOST_FAULTS_NAMED = 10
_HEADING_CHARACTERS = 100
_FORMATS = {".pdf": "pdf", ".docx": "docx", ".html": "html", ".htm": "html"}
"""Any other file is read as Markdown, which plain text also is."""
_FENCE_OR_HEADING = re.compile(
    r"""^```(?s:.*?)(?:^```|\Z)
      | ^[ ]{0,3}(?P<hashes>[#]{1,6})[ \t]+(?P<after_hashes>.+)
      | (?<![^\n]\n)^(?P<underlined>\w.*)\n(?P<underline>={3,}|-{3,})[ ]*$""",
    re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class Section:
    """The text under one heading, up to the next heading of any level; or one page of a PDF."""

    source: Source
    text: str
    heading: str = ""
    level: int = 1
    in_outline: bool = False


@dataclass(frozen=True)
class Document:
    name: str
    sections: Sequence[Section]


def read_documents(
    files: Sequence[InputFile], log: QuestionLog, deadline: Deadline
) -> tuple[list[Document], list[str]]:
    """Return the documents that have text, and a caveat for each one that was not read in full."""
    documents, faults = [], []
    for file, sections, fault in _read_each(files, log, deadline):
        if sections:
            documents.append(Document(file.name, sections))
        if fault or not sections:
            faults.append(f"The document {file.name} {fault or 'has no text.'}")
    if len(faults) > _MOST_FAULTS_NAMED + 1:
        rest = len(faults) - _MOST_FAULTS_NAMED
        faults[_MOST_FAULTS_NAMED:] = [f"{rest:,} more documents were not read in full."]
    return documents, faults


def markdown_sections(name: str, text: str) -> list[Section]:
    """Split Markdown at its headings."""
    text = "\n".join(text.splitlines())
    sections, heading, level, start = [], "", 1, 0
    for mark in _FENCE_OR_HEADING.finditer(text):
        if title := mark["after_hashes"] or mark["underlined"]:
            sections.append(_section(name, heading, level, text[start : mark.start()]))
            heading, start = title.strip("# \t"), mark.end()
            level = len(mark["hashes"]) if mark["hashes"] else 1 if "=" in mark["underline"] else 2
    sections.append(_section(name, heading, level, text[start:]))
    return [section for section in sections if section.heading or section.text]


def _section(name: str, heading: str, level: int, text: str) -> Section:
    if len(heading) > _HEADING_CHARACTERS:
        heading, text = heading[:_HEADING_CHARACTERS], f"{heading}\n{text}"
    anchor = "-".join(re.findall(r"\w+", heading.lower()))
    source = Source(title=heading or name, url=f"docs/{name}#{anchor}" if anchor else f"docs/{name}")
    return Section(source, _tidy(text), heading, level, in_outline=bool(heading))


def _pdf_sections(name: str, pdf: Extract) -> Iterator[Section]:
    """Yield the pages that have text. Those with a bookmark make up the outline."""
    for number, page in enumerate(pdf.parts, 1):
        bookmark = " ".join(pdf.bookmarks.get(number, "").split())
        heading = f"Page {number}: {bookmark}"[:_HEADING_CHARACTERS] if bookmark else f"Page {number}"
        source = Source(title=f"{name}, page {number}", url=f"docs/{name}#page={number}")
        if text := _tidy(page):
            yield Section(source, text, heading, in_outline=bool(bookmark))


def _tidy(text: str) -> str:
    """Drop the white space that costs tokens and means nothing."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, text.split("\n")))).strip()


def _read_each(
    files: Sequence[InputFile], log: QuestionLog, deadline: Deadline
) -> Iterator[tuple[InputFile, list[Section], str]]:
    """Yield each file with its sections and its fault. Text goes first, so a long PDF leaves room for a glossary."""
    room, to_extract = MOST_CHARACTERS, []
    for file in files:
        deadline.check()
        if kind := _FORMATS.get(PurePosixPath(file.name).suffix.lower()):
            to_extract.append((kind, file))
        else:
            sections, fault = _read_text(file, room)
            room -= sum(len(section.heading) + len(section.text) for section in sections)
            yield file, sections, fault
    if not to_extract:
        return
    log.status(f"Reading {to_extract[0][1].name if len(to_extract) == 1 else f'{len(to_extract)} documents'}")
    extractor = Extractor(_EXTRACT_SECONDS, deadline.check)
    extracts = extractor.files([(kind, file.path) for kind, file in to_extract], room)
    for (kind, file), extract in zip(to_extract, extracts, strict=True):
        if kind == "pdf":
            yield file, list(_pdf_sections(file.name, extract)), _pdf_fault(extract)
        else:
            fault = extract.fault and f"was not read: {extract.fault}. Save the part that matters as text."
            yield file, markdown_sections(file.name, "".join(extract.parts)), fault


def _read_text(file: InputFile, room: int) -> tuple[list[Section], str]:
    path = Path(file.path)
    if path.stat().st_size > room:
        return [], f"was not read: documents may hold {MOST_CHARACTERS:,} characters in all. Pass fewer."
    if (text := decoded(path.read_bytes())) is None:
        return [], "was not read: it is not text."
    return markdown_sections(file.name, text), ""


def _pdf_fault(pdf: Extract) -> str:
    if pdf.fault:
        extent = f"was read only to page {len(pdf.parts)}" if pdf.parts else "was not read"
        return f"{extent}: {pdf.fault}. Save the part that matters as text or as a plain PDF."
    blank = sum(not page.strip() for page in pdf.parts)
    if blank == len(pdf.parts):
        return "was not read: it has no text, as in a scan. Run OCR on it first."
    return f"has no text on {blank} of its {len(pdf.parts)} pages, which may be scans." if blank else ""
