"""Extracts the text of files and web pages.

A few bytes of PDF, Word or HTML can ask for any amount of time or memory, so a child process reads those.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from tempfile import TemporaryFile

_POLL_SECONDS = 0.1
_LATE = "it takes too long to read"
_DIED = "it is damaged, or needs too much memory"


def decoded(data: bytes) -> str | None:
    """Return bytes as text, or None if they are not text."""
    # chardet's first use takes 120 ms of CPU, which the sample's documents would add to every question.
    if data.isascii() and 0 not in data:
        return data.decode()
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data))["encoding"]
    return data.decode(encoding, "replace") if encoding else None


@dataclass
class Extract:
    parts: list[str] = field(default_factory=list)
    """A PDF's pages; a Word or HTML file as Markdown; or a web page's title, text and links."""
    fault: str = ""
    """Why the parts stop short, if they do."""
    bookmarks: dict[int, str] = field(default_factory=dict)
    """The first bookmark on each of a PDF's pages, which count from 1."""


class Extractor:
    def __init__(self, seconds: float, check: Callable[[], None]) -> None:
        """`seconds` is the time for all that it reads. `check` is called throughout, and raises to stop it."""
        self._deadline = time.monotonic() + seconds
        self._check = check

    def files(self, formats_and_paths: Sequence[tuple[str, str]], characters: int) -> list[Extract]:
        """Read `pdf`, `docx` and `html` files, up to `characters` in all.

        A child takes longer to start than to read a short file, so one child reads on until a file kills it.
        """
        arguments = [f"{kind}:{path}" for kind, path in formats_and_paths]
        found: list[Extract] = []
        while left := arguments[len(found) :]:
            room = characters - sum(len(part) for extract in found for part in extract.parts)
            found += self._read(["files", str(room), *left])[: len(left)]
        return found

    def pdf(self, data: bytes, characters: int) -> Extract:
        return self._read(["files", str(characters), "pdf:"], data)[0]

    def web_page(self, data: bytes, url: str, charset: str) -> Extract:
        return self._read(["web_page", url, charset], data)[0]

    def _read(self, arguments: list[str], data: bytes = b"") -> list[Extract]:
        """Run a child, and return the extracts that it finished, followed by what it had of the next."""
        if self._is_late():
            return [Extract(fault=_LATE)]
        command = [sys.executable, "-P", "-m", "quill.team.text.reader", *arguments]
        with TemporaryFile() as given, TemporaryFile() as printed:
            given.write(data)
            given.seek(0)
            self._wait(subprocess.Popen(command, stdin=given, stdout=printed, stderr=subprocess.DEVNULL))
            printed.seek(0)
            lines = [json.loads(line) for line in printed if line.endswith(b"\n")]
        found = [Extract()]
        for kind, text in lines:
            if kind == "part":
                found[-1].parts.append(text)
            elif kind == "bookmark":
                page, _, title = text.partition(" ")
                found[-1].bookmarks.setdefault(int(page), title)
            else:
                found[-1].fault = text
                found.append(Extract())
        found[-1].fault = _LATE if self._is_late() else _DIED
        return found

    def _wait(self, child: "subprocess.Popen[bytes]") -> None:
        try:
            while child.returncode is None and not self._is_late():
                self._check()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
        finally:
            child.kill()
            child.wait()

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline
