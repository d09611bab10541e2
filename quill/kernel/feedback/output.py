"""What a step prints, bounded so that it can't flood the model's context."""

import io

_WHOLE = 10_000
"""Enough for two years of months, with a few dozen columns. Of more than this, little is worth showing."""
_HEAD = 2600
_TAIL = 800


class BoundedOutput(io.TextIOBase):
    """Keeps all of a short output, and the start and end of a long one."""

    def __init__(self) -> None:
        self._head = self._tail = ""
        self._length = 0

    def write(self, text: str) -> int:
        self._head += text[: _WHOLE - len(self._head)]
        self._tail = (self._tail + text[-_TAIL:])[-_TAIL:]
        self._length += len(text)
        return len(text)

    @property
    def text(self) -> str:
        """A cut falls between words, since half of a number would read as another number."""
        head, tail = self._head, ""
        if self._length > _WHOLE:
            head, tail = head[:_HEAD], self._tail
            head = head.rpartition("\n" if "\n" in head[-400:] else " ")[0] or head
            tail = tail.partition("\n" if "\n" in tail[:400] else " ")[2] or tail
            head += "\n[… output cut here. Print less: filter or aggregate first. …]\n"
        return sendable(head + tail)


def sendable(text: str) -> str:
    """JSON can't carry half of a surrogate pair."""
    return text.encode(errors="replace").decode()
