"""The text of PDFs and web pages. A few bytes can ask for any time or memory, so a child reads them."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

_GLANCE_SECONDS = 0.1
_LATE = "it takes too long to read"
_DIED = "it is damaged, or needs too much memory"


@dataclass(frozen=True)
class Extract:
    parts: list[str]
    """A PDF's pages; or a web page's title, text and links."""
    fault: str
    """Why the parts stop short, if they do."""


class Extractor:
    def __init__(self, seconds: float, check: Callable[[], None]) -> None:
        """`seconds` is for all that it reads. `check` is called throughout, and raises to abandon it."""
        self._deadline = time.monotonic() + seconds
        self._check = check

    def pdf_files(self, paths: Sequence[str], characters: int) -> list[Extract]:
        """A child takes longer to start than to read a short PDF, so one reads on until a file kills it."""
        found: list[Extract] = []
        while left := paths[len(found) :]:
            room = characters - sum(len(page) for pdf in found for page in pdf.parts)
            found += self._read(["pdf", str(room), *left])[: len(left)]
        return found

    def pdf(self, data: bytes, characters: int) -> Extract:
        return self._read(["pdf", str(characters)], data)[0]

    def html(self, data: bytes, url: str, charset: str) -> Extract:
        return self._read(["html", url, charset], data)[0]

    def _read(self, arguments: list[str], data: bytes = b"") -> list[Extract]:
        """Those that the child finished, and then what it had of the next."""
        if self._is_late():
            return [Extract([], _LATE)]
        command = [sys.executable, "-P", "-m", "quill.team.text.reader", *arguments]
        with TemporaryFile() as given, TemporaryFile() as printed:
            given.write(data)
            given.seek(0)
            self._wait(subprocess.Popen(command, stdin=given, stdout=printed, stderr=subprocess.DEVNULL))
            printed.seek(0)
            lines = [json.loads(line) for line in printed if line.endswith(b"\n")]
        found: list[Extract] = []
        parts: list[str] = []
        for kind, text in lines:
            if kind == "part":
                parts.append(text)
            else:
                found.append(Extract(parts, text))
                parts = []
        return [*found, Extract(parts, _LATE if self._is_late() else _DIED)]

    def _wait(self, child: "subprocess.Popen[bytes]") -> None:
        try:
            while child.returncode is None and not self._is_late():
                self._check()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_GLANCE_SECONDS)
        finally:
            child.kill()
            child.wait()

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline
