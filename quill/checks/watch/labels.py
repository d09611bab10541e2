"""Remembers the text values of the tables that were read, to know a label when an answer names one."""

import re
from collections.abc import Iterable
from typing import Any

_ROWS = 20_000
"""Sampled from each column, so that a table of millions of rows costs no more."""
_LABELS = 100_000
_WORDS = 5


class LabelIndex:
    def __init__(self) -> None:
        self._labels: set[str] = set()
        self._done: set[tuple[object, ...]] = set()

    def add(self, frame: Any) -> None:
        shape = (len(frame), *frame.columns)
        if len(frame) > 1000 and shape in self._done:
            return
        self._done.add(shape)
        sample = frame.iloc[:: len(frame) // _ROWS + 1]
        for position, dtype in enumerate(sample.dtypes):
            if dtype.kind == "O" and len(self._labels) < _LABELS:
                values = sample.iloc[:, position].tolist()
                self._labels.update(value for value in values if isinstance(value, str) and len(value) <= 60)

    def among(self, texts: Iterable[str]) -> list[str]:
        """The labels that stand in the texts. One in lower case may have been given a capital."""
        found: set[str] = set()
        for text in texts:
            words = list(re.finditer(r"\w+", text))
            for index, first in enumerate(words):
                phrases = (text[first.start() : last.end()] for last in words[index : index + _WORDS])
                found.update(phrase for phrase in phrases if {phrase, phrase.lower()} & self._labels)
            if not text.isascii():
                found.update(label for label in self._labels if not label.isascii() and label in text)
        return sorted(label for label in found if any(map(str.isalpha, label)))
