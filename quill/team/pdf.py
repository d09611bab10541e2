"""The text of a PDF. It is read in a child process, since a few bytes of one can ask for any time or memory."""

import json
import resource
import subprocess
import sys
from dataclasses import dataclass
from typing import IO

from quill.contract.limits import MB

_MEMORY = 192 * MB
_PIECES = "Pass the part that matters as a smaller PDF or as text."


@dataclass(frozen=True)
class PdfText:
    pages: list[str]
    fault: str = ""
    """What is missing from `pages`, and why."""


def read_pdf(file: IO[bytes], characters: int, seconds: float) -> PdfText:
    """Pages that were read before a fault or a limit are kept."""
    command = [sys.executable, "-P", "-m", __name__, str(characters)]
    try:
        printed = subprocess.run(command, stdin=file, capture_output=True, timeout=seconds).stdout
        fault = f"it is damaged, or needs too much memory. {_PIECES}"
    except subprocess.TimeoutExpired as late:
        printed, fault = late.stdout or b"", f"it takes too long to read. {_PIECES}"
    lines = [json.loads(line) for line in printed.split(b"\n")[:-1]]
    pages = [line["page"] for line in lines if "page" in line]
    fault = next((line["end"] for line in lines if "end" in line), fault)
    blank = sum(not page.strip() for page in pages)
    if fault:
        return PdfText(
            pages, f"{f'was read only to page {len(pages)}' if pages else 'was not read'}: {fault}"
        )
    if blank == len(pages):
        return PdfText(pages, "was not read: it has no text, as in a scan. Run OCR on it first.")
    return PdfText(
        pages, f"has no text on {blank} of its {len(pages)} pages, which may be scans." if blank else ""
    )


def _print_pages(characters: int) -> str:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    try:
        for page in PdfReader(sys.stdin.buffer).pages:
            text = page.extract_text().encode(errors="replace").decode()
            if (characters := characters - len(text)) < 0:
                return f"it is too long. {_PIECES}"
            print(json.dumps({"page": text}), flush=True)
    except (FileNotDecryptedError, DependencyError):
        return "it is encrypted. Save a copy without the password."
    return ""


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    print(json.dumps({"end": _print_pages(int(sys.argv[1]))}))
