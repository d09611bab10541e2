"""The text of a PDF or a web page. A few bytes can ask for any time or memory, so a child reads it."""

import io
import json
import resource
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import urldefrag, urljoin

from quill.contract.limits import MB

_MEMORY = 192 * MB
_HTML_BYTES = 2 * MB
_LINKS = 300
_NOT_CONTENT = "title, script, style, noscript, template, svg, nav, footer, select, [hidden], sup.reference"


@dataclass(frozen=True)
class Extract:
    parts: list[str]
    """A PDF's pages; or a web page's title, text and links."""
    fault: str
    """Why the parts stop short, if they do."""


def pdf_pages(source: IO[bytes] | bytes, characters: int, seconds: float) -> Extract:
    return _extract(["pdf", str(characters)], source, seconds)


def html_parts(html: bytes, url: str, charset: str, seconds: float) -> Extract:
    return _extract(["html", url, charset], html[:_HTML_BYTES], seconds)


def _extract(arguments: list[str], source: IO[bytes] | bytes, seconds: float) -> Extract:
    command = [sys.executable, "-P", "-m", __name__, *arguments]
    data, file = (source, None) if isinstance(source, bytes) else (None, source)
    try:
        printed = subprocess.run(command, input=data, stdin=file, capture_output=True, timeout=seconds).stdout
        fault = "it is damaged, or needs too much memory"
    except subprocess.TimeoutExpired as late:
        printed, fault = late.stdout or b"", "it takes too long to read"
    lines = [json.loads(line) for line in printed.split(b"\n")[:-1]]
    return Extract(
        [line["part"] for line in lines if "part" in line],
        next((line["end"] for line in lines if "end" in line), fault),
    )


class _UnreadableError(Exception):
    pass


def _pdf(characters: str) -> Iterator[str]:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    given, room = sys.stdin.buffer, int(characters)
    try:
        for page in PdfReader(given if given.seekable() else io.BytesIO(given.read())).pages:
            text = page.extract_text()
            if (room := room - len(text)) < 0:
                raise _UnreadableError("it is too long")
            yield text
    except (FileNotDecryptedError, DependencyError):
        raise _UnreadableError("it is encrypted") from None


def _html(url: str, charset: str) -> Iterator[str]:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(sys.stdin.buffer, "html.parser", from_encoding=charset or None)
    yield page.title.get_text() if page.title else ""
    for tag in page.select(_NOT_CONTENT):
        tag.extract()
    content = page.main or page
    yield MarkdownConverter(
        strip=["a", "img", "b", "strong", "i", "em"],
        heading_style="atx",
        escape_underscores=False,
        escape_asterisks=False,
    ).convert_soup(content)
    links = {}
    for link in content.select("a[href]", limit=_LINKS):
        with suppress(ValueError):
            links[urldefrag(urljoin(url, str(link["href"]))).url] = " ".join(link.get_text().split())[:80]
    yield "\n".join(f"{text}: {to}" for to, text in links.items() if text and to != url and to[:4] == "http")


def main(kind: str, *arguments: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    # At the engine's cap it is this process that should go.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        for part in _pdf(*arguments) if kind == "pdf" else _html(*arguments):
            print(json.dumps({"part": part.encode(errors="replace").decode()}), flush=True)
        print(json.dumps({"end": ""}))
    except _UnreadableError as why:
        print(json.dumps({"end": str(why)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
