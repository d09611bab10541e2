"""Cuts a text into pieces of a bounded size."""

import re
import textwrap
from collections.abc import Iterator


def pieces(text: str, size: int) -> Iterator[str]:
    """Whole paragraphs where they fit, or else whole lines."""
    piece = ""
    for paragraph in re.split(r"\n\s*\n", text):
        parts = [paragraph] if len(paragraph) <= size else _lines(paragraph, size)
        for part in filter(None, map(str.strip, parts)):
            if piece and len(piece) + len(part) >= size:
                yield piece
                piece = ""
            piece = f"{piece}\n{part}" if piece else part
    if piece:
        yield piece


def _lines(paragraph: str, size: int) -> Iterator[str]:
    # textwrap takes quadratic time over one long word.
    for line in re.findall(f".{{1,{size * 20}}}", paragraph):
        yield from textwrap.wrap(line, size) if len(line) > size else [line]
