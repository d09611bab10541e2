"""The child that `extract` starts. It prints a JSON line for each part of a text, and one at its end.

It imports nothing of Quill's, whose pydantic would double the time that it takes to start.
"""

import gc
import json
import resource
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urldefrag, urljoin

_MEMORY = 192 << 20
_HTML_BYTES = 2 << 20
_LINKS = 300
_NOT_CONTENT = "title, script, style, noscript, template, svg, nav, footer, select, [hidden], sup.reference"


def _pdfs(characters: str, *paths: str) -> None:
    """With no paths, it reads the standard input."""
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    gc.freeze()
    room = int(characters)
    for path in paths or [sys.stdin.fileno()]:
        with open(path, "rb") as file:  # noqa: PTH123
            try:
                for text in (page.extract_text() for page in PdfReader(file).pages):
                    if len(text) > room:
                        _say("end", "it is too long")
                        break
                    room -= len(text)
                    _say("part", text)
                else:
                    _say("end", "")
            except (FileNotDecryptedError, DependencyError):
                _say("end", "it is encrypted")
        gc.collect()  # The next file has the whole of the memory.


def _html(url: str, charset: str) -> None:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(sys.stdin.buffer.read(_HTML_BYTES), "html.parser", from_encoding=charset or None)
    _say("part", page.title.get_text() if page.title else "")
    for tag in page.select(_NOT_CONTENT):
        tag.extract()
    content = page.main or page
    converter = MarkdownConverter(
        strip=["a", "img", "b", "strong", "i", "em"],
        heading_style="atx",
        escape_underscores=False,
        escape_asterisks=False,
    )
    _say("part", converter.convert_soup(content))
    links = {}
    for link in content.select("a[href]", limit=_LINKS):
        with suppress(ValueError):
            links[urldefrag(urljoin(url, str(link["href"]))).url] = " ".join(link.get_text().split())[:80]
    listed = (f"{text}: {to}" for to, text in links.items() if text and to != url and to[:4] == "http")
    _say("part", "\n".join(listed))
    _say("end", "")


def _say(kind: str, text: str) -> None:
    print(json.dumps([kind, text.encode(errors="replace").decode()]), flush=True)


def main(kind: str, *arguments: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    # At the engine's cap it is this process that should go.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    (_pdfs if kind == "pdf" else _html)(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
