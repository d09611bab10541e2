"""Messages as bytes: one JSON object a line, of bounded length. No I/O."""

import re
from types import UnionType
from typing import Generic, TypeVar, get_args

from pydantic import ValidationError

from quill.contract.base import Frozen
from quill.contract.limits import MB

MAX_LINE = 16 * MB
_KIND = re.compile(rb'\{\s*"kind"\s*:\s*"(\w+)"')

M = TypeVar("M", bound=Frozen)


class ChannelError(Exception):
    """The other side broke the protocol. The text never quotes what it sent."""


def encode(message: Frozen) -> bytes:
    return message.model_dump_json().encode() + b"\n"


class Decoder(Generic[M]):
    """Turns a byte stream, cut anywhere, into messages of the kinds in one union.

    `kind` must be the first key, so that a line is parsed once, by the one validator that it needs.
    """

    def __init__(self, union: UnionType, max_line: int = MAX_LINE) -> None:
        self._kinds: dict[bytes, type[M]] = {
            model.model_fields["kind"].default.encode(): model for model in get_args(union)
        }
        self._max_line = max_line
        self._partial = bytearray()

    def feed(self, data: bytes) -> list[M]:
        *ends, rest = data.split(b"\n")
        messages = []
        for end in ends:
            self._keep(end)
            messages.append(self._parse(self._partial))
            self._partial = bytearray()
        self._keep(rest)
        return messages

    def _keep(self, piece: bytes) -> None:
        if len(self._partial) + len(piece) > self._max_line:
            raise ChannelError(f"a message longer than {self._max_line // MB} MB")
        self._partial += piece

    def _parse(self, line: bytearray) -> M:
        start = _KIND.match(line)
        model = self._kinds.get(bytes(start[1])) if start else None
        if model is None:
            raise ChannelError("a message of no known kind")
        try:
            return model.model_validate_json(line)
        except ValidationError as error:
            raise ChannelError(f"a malformed {model.__name__} message") from error
