"""Reads the user's documents within their limits, and says what was left out."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from quill.contract.tables import InputFile
from quill.team.documents.passages import Passage, split, split_pages
from quill.team.text.decoding import decoded
from quill.team.text.extract import Extract, Extractor
from quill.workspace import Deadline, QuestionLog

MOST_CHARACTERS = 5_000_000
"""Of all documents together: the index is held in the agent's memory."""
_PDF_SECONDS = 120
_MOST_NAMED = 10


def read_documents(
    files: Sequence[InputFile], log: QuestionLog, deadline: Deadline
) -> tuple[list[Passage], list[str]]:
    """The passages, and the caveats about documents that were not read in full."""
    passages: list[Passage] = []
    faults = []
    for file, found, fault in _read_each(files, log, deadline):
        passages += found
        if fault:
            faults.append(f"The document {file.name} {fault}")
    if len(faults) > _MOST_NAMED + 1:
        faults[_MOST_NAMED:] = [f"{len(faults) - _MOST_NAMED:,} more documents were not read in full."]
    return passages, faults


def _read_each(
    files: Sequence[InputFile], log: QuestionLog, deadline: Deadline
) -> Iterator[tuple[InputFile, list[Passage], str]]:
    """Text goes first, so that a long PDF leaves room for the glossary."""
    room, pdfs = MOST_CHARACTERS, []
    for file in files:
        deadline.check()
        if file.name.lower().endswith(".pdf"):
            pdfs.append(file)
        else:
            found, fault = _from_text(file, room)
            room -= sum(len(passage.text) for passage in found)
            yield file, found, fault
    if pdfs:
        log.status(f"Reading {pdfs[0].name if len(pdfs) == 1 else f'{len(pdfs)} PDFs'}")
        extracts = Extractor(_PDF_SECONDS, deadline.check).pdf_files([file.path for file in pdfs], room)
        for file, pdf in zip(pdfs, extracts, strict=True):
            yield file, list(split_pages(file.name, pdf.parts)), _fault_in(pdf)


def _from_text(file: InputFile, room: int) -> tuple[list[Passage], str]:
    path = Path(file.path)
    if path.stat().st_size > room:
        return [], f"was not read: documents may hold {MOST_CHARACTERS:,} characters in all. Pass fewer."
    if (text := decoded(path.read_bytes())) is None:
        return [], "was not read: it is not text."
    found = list(split(file.name, "\n".join(text.splitlines())))
    return found, "" if found else "has no text."


def _fault_in(pdf: Extract) -> str:
    if pdf.fault:
        extent = f"was read only to page {len(pdf.parts)}" if pdf.parts else "was not read"
        return f"{extent}: {pdf.fault}. Save the part that matters as text or as a plain PDF."
    blank = sum(not page.strip() for page in pdf.parts)
    if blank == len(pdf.parts):
        return "was not read: it has no text, as in a scan. Run OCR on it first."
    return f"has no text on {blank} of its {len(pdf.parts)} pages, which may be scans." if blank else ""
