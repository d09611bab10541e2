"""Typed messages over the socket between the agent and the kernel."""

import select
import socket
import threading
from collections import deque
from types import UnionType
from typing import Generic

from quill.contract.base import Frozen
from quill.contract.wire import Decoder, M, encode


class Pipe(Generic[M]):
    def __init__(self, end: socket.socket, incoming: UnionType) -> None:
        self._end = end
        self._sending = threading.Lock()
        self._decoder: Decoder[M] = Decoder(incoming)
        self._arrived: deque[M] = deque()

    def send(self, message: Frozen) -> None:
        with self._sending:
            self._end.sendall(encode(message))

    def ready(self, timeout: float | None = 0) -> bool:
        """Whether a whole message is here, after one read at most. Raises EOFError if the other side has gone."""
        if not self._arrived and select.select([self._end], [], [], timeout)[0]:
            data = self._end.recv(1 << 20)
            if not data:
                raise EOFError
            self._arrived.extend(self._decoder.feed(data))
        return bool(self._arrived)

    def receive(self) -> M:
        while not self.ready(None):
            pass
        return self._arrived.popleft()

    def close(self) -> None:
        self._end.close()
