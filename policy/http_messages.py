"""An HTTP request that the gateway built, and its reply."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from policy.addresses import Address


@dataclass(frozen=True)
class HttpRequest:
    method: str
    address: Address
    seconds: float
    """For the whole exchange, so that a trickle can't hold it open."""
    max_bytes: int
    """For the reply, after decompression."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes = b""
    read: Callable[[Mapping[str, str], Iterator[bytes]], bytes] = lambda _, chunks: b"".join(chunks)
    """Makes the reply's body from its headers and chunks. It may stop early."""


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300
