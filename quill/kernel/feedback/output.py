"""What a step prints, bounded so that it can't flood the model's context."""

import io

_HEAD = 2600
_TAIL = 800


class BoundedOutput(io.TextIOBase):
    """Keeps the start and the end."""

    def __init__(self) -> None:
        self._head = self._tail = ""
        self._length = 0

    def write(self, text: str) -> int:
        room = _HEAD - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[max(room, len(text) - _TAIL) :])[-_TAIL:]
        self._length += len(text)
        return len(text)

    @property
    def text(self) -> str:
        """A cut falls between words, since half of a number would read as another number."""
        head, tail = self._head, self._tail
        if self._length > _HEAD + _TAIL:
            head = head.rpartition("\n" if "\n" in head[-400:] else " ")[0] or head
            tail = tail.partition("\n" if "\n" in tail[:400] else " ")[2] or tail
            head += "\n[… output cut here. Print less: filter or aggregate first. …]\n"
        return sendable(head + tail)


def sendable(text: str) -> str:
    """JSON can't carry half of a surrogate pair."""
    return text.encode(errors="replace").decode()
