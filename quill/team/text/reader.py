"""The child process that `extract` starts. It prints each part of a text as a line of JSON.

It imports nothing of Quill's, whose pydantic would double its start-up time, and only the libraries for the formats
that it is given.
"""

import gc
import json
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import urldefrag, urljoin

if TYPE_CHECKING:
    from bs4 import Tag

_MEMORY = 192 << 20
_WEB_PAGE_BYTES = 2 << 20
_MOST_LINKS = 300
_NOT_TEXT = "title, script, style, noscript, template, svg, nav, select, [hidden]"
_WEB_CLUTTER = "footer, sup.reference"
_WORD_STYLES = "p[style-name='Title'] => h1:fresh"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


class _UnreadableError(Exception):
    """A file can't be read any further. The text says why."""


def _read_files(characters: str, *formats_and_paths: str) -> None:
    """Print the text of each file, given as `format:path`, up to a total length. No path means standard input."""
    room = int(characters)
    for argument in formats_and_paths:
        kind, _, path = argument.partition(":")
        try:
            with Path(path).open("rb") if path else sys.stdin.buffer as file:
                for text in {"pdf": _pdf_pages, "docx": _docx_text, "html": _html_text}[kind](file):
                    if len(text) > room:
                        raise _UnreadableError("it is too long")
                    room -= len(text)
                    _print("part", text)
            _print("end", "")
        except _UnreadableError as why:
            _print("end", str(why))
        gc.collect()  # The next file has the whole of the memory.


def _pdf_pages(file: BinaryIO) -> Iterator[str]:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    try:
        pdf = PdfReader(file)
        yield from (page.extract_text() for page in pdf.pages)
    except (FileNotDecryptedError, DependencyError):
        raise _UnreadableError("it is encrypted") from None
    # All the text has been read, so damaged bookmarks cost only the outline.
    with suppress(Exception):
        for bookmark in _flattened(pdf.outline):
            if (page := pdf.get_destination_page_number(bookmark)) is not None:
                _print("bookmark", f"{page + 1} {bookmark.title}")


def _flattened(outline: list[Any]) -> Iterator[Any]:
    for entry in outline:
        yield from _flattened(entry) if isinstance(entry, list) else [entry]


def _docx_text(file: BinaryIO) -> Iterator[str]:
    import mammoth
    from bs4 import BeautifulSoup

    if file.read(len(_OLE_SIGNATURE)) == _OLE_SIGNATURE:
        raise _UnreadableError("it is encrypted, or in the old .doc format")
    html = mammoth.convert_to_html(file, style_map=_WORD_STYLES, convert_image=lambda image: []).value
    page = BeautifulSoup(html, "html.parser")
    # A footnote's `[1]` would pass for a citation.
    for mark in page.select("sup:has(> a[id*=note-ref])"):
        mark.replace_with(f" (note {mark.get_text().strip('[]')})")
    for link in page.select("a[href*=note-ref]"):
        link.extract()
    yield _markdown(page)


def _html_text(file: BinaryIO) -> Iterator[str]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(file.read(), "html.parser")
    for tag in page.select(_NOT_TEXT):
        tag.extract()
    yield _markdown(page)


def _read_web_page(url: str, charset: str) -> None:
    """Print the title, the main text and the links of the page on standard input."""
    from bs4 import BeautifulSoup

    page = BeautifulSoup(sys.stdin.buffer.read(_WEB_PAGE_BYTES), "html.parser", from_encoding=charset or None)
    _print("part", page.title.get_text() if page.title else "")
    for tag in page.select(f"{_NOT_TEXT}, {_WEB_CLUTTER}"):
        tag.extract()
    content = page.main or page
    _print("part", _markdown(content))
    links = {}
    for link in content.select("a[href]", limit=_MOST_LINKS):
        with suppress(ValueError):
            links[urldefrag(urljoin(url, str(link["href"]))).url] = " ".join(link.get_text().split())[:80]
    listed = (f"{text}: {to}" for to, text in links.items() if text and to != url and to[:4] == "http")
    _print("part", "\n".join(listed))
    _print("end", "")


def _markdown(content: "Tag") -> str:
    from markdownify import MarkdownConverter

    converter = MarkdownConverter(
        strip=["a", "img", "b", "strong", "i", "em"],
        heading_style="atx",
        escape_underscores=False,
        escape_asterisks=False,
        table_infer_header=True,
        sup_symbol="^",  # Otherwise 10² would read as 102.
    )
    return converter.convert_soup(content)


def _print(kind: str, text: str) -> None:
    print(json.dumps([kind, text.encode(errors="replace").decode()]), flush=True)


def main(job: str, *arguments: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    # If the sandbox reaches its memory cap, this is the process to kill.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    (_read_files if job == "files" else _read_web_page)(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
