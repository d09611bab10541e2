"""The launcher's end of the channel. Whatever the sandbox does, every wait here ends."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from launcher.boundary.container import Container
from launcher.boundary.text import one_line, shorten
from launcher.errors import QuillError
from quill.contract.messages import FromSandbox, Ready, ToSandbox
from quill.contract.wire import MAX_LINE, ChannelError, Decoder, encode

_MOST_MESSAGES = 10_000
_MOST_VALUES = 200_000
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_TICK_SECONDS = 0.05


class ChannelClosedError(QuillError):
    """The sandbox has ended, or was ended for breaking the protocol."""


class _BoundedDecoder(Decoder[FromSandbox]):
    """Limits the values in a message, since each takes far more memory once parsed. The profile is exempt."""

    _loaded = False

    def _parse(self, line: bytearray) -> FromSandbox:
        if (
            self._loaded
            and line.count(b",") > _MOST_VALUES
            and _STRING.sub(b"", line).count(b",") > _MOST_VALUES
        ):
            raise ChannelError(f"a message of more than {_MOST_VALUES:,} values")
        message = super()._parse(line)
        self._loaded |= isinstance(message, Ready)
        return message


class Channel:
    def __init__(self, container: Container) -> None:
        self.container = container
        self.alive = True
        self._decoder = _BoundedDecoder(FromSandbox)
        self._arrived: deque[FromSandbox] = deque()
        self._sending = threading.Lock()

    def send(self, message: ToSandbox) -> None:
        """Send a message. If the sandbox has gone, the next call of `messages` says so."""
        line = encode(message)
        if len(line) > MAX_LINE:
            raise self.broken("A message for the sandbox was too long.")
        with self._sending, suppress(OSError):
            self.container.send(line)

    def messages(self) -> Iterator[FromSandbox]:
        """One exchange's messages. The caller stops reading at the one that ends it."""
        for _ in range(_MOST_MESSAGES):
            while not self._arrived:
                data = self.container.receive()
                if not data:
                    raise self.broken(
                        f"The sandbox ended. {shorten(one_line(self.container.exit_reason()), 500)}".strip()
                    )
                try:
                    self._arrived.extend(self._decoder.feed(data))
                except ChannelError as error:
                    raise self.broken(f"The sandbox was stopped, because it sent {error}.") from None
            yield self._arrived.popleft()
        raise self.broken(f"The sandbox was stopped, because it sent more than {_MOST_MESSAGES:,} messages.")

    def broken(self, reason: str) -> ChannelClosedError:
        self.disconnect()
        return ChannelClosedError(reason)

    def out_of_turn(self) -> ChannelClosedError:
        return self.broken("The sandbox was stopped, because it sent a message out of turn.")

    def disconnect(self) -> None:
        self.alive = False
        self.container.disconnect()

    @contextmanager
    def deadline(
        self, overdue: Callable[[], bool], warn: Callable[[], None] = lambda: None, grace: float = 0
    ) -> Iterator[threading.Event]:
        """Once `overdue`, set the event and `warn`; hang up unless the block ends within `grace` seconds."""
        ended, passed = threading.Event(), threading.Event()

        def watch() -> None:
            while not ended.wait(_TICK_SECONDS):
                if overdue():
                    passed.set()
                    # A warning can block on a sandbox that doesn't read.
                    threading.Thread(target=warn, daemon=True).start()
                    if not ended.wait(grace):
                        self.disconnect()
                    return

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield passed
        finally:
            ended.set()


def after(seconds: float) -> Callable[[], bool]:
    moment = time.monotonic() + seconds
    return lambda: time.monotonic() > moment
