"""An HTTP request that the gateway built, and its response."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from policy.addresses import Address

BodyReader = Callable[[Mapping[str, str], Iterator[bytes]], bytes]
"""Makes a response's body from its headers and chunks. It may stop early."""


@dataclass(frozen=True)
class HttpRequest:
    method: str
    address: Address
    seconds: float
    """The limit for the whole exchange, so that a trickle can't hold it open."""
    max_bytes: int
    """The limit for the response, after decompression."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes = b""
    read: BodyReader = lambda _, chunks: b"".join(chunks)


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300
