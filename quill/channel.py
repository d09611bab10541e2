"""The sandbox's end of the channel: its only connection to the launcher and the gateway."""

import os
import queue
import threading
import time

from quill.contract.messages import FromSandbox, Stop, Task, ToSandbox
from quill.contract.requests import AskUser, Refusal, Reply, Request
from quill.contract.wire import Decoder, encode


class QuestionOver(BaseException):
    """Ends the question as failed. It is no `Exception`, which an agent would show to its model and go on."""


class Channel:
    """Sends and receives messages on two file descriptors. The process exits when the launcher hangs up."""

    def __init__(self, reading: int, writing: int) -> None:
        self.stopped = threading.Event()
        """Set once the launcher has asked to stop the current question."""
        self.waited = 0.0
        """Seconds spent waiting on the gateway."""
        self._out = os.fdopen(writing, "wb")
        self._inbox: queue.SimpleQueue[ToSandbox] = queue.SimpleQueue()
        self._sending = threading.Lock()
        self._requesting = threading.Lock()
        threading.Thread(target=self._listen, args=(reading,), daemon=True).start()

    def send(self, message: FromSandbox) -> None:
        with self._sending:
            self._out.write(encode(message))
            self._out.flush()

    def receive(self, timeout: float | None = None) -> ToSandbox:
        """Raises `queue.Empty` if the time runs out."""
        return self._inbox.get(timeout=timeout)

    def request(self, request: Request | AskUser) -> Reply:
        """Ask the gateway or the person, and wait for the reply. A fatal refusal ends the question."""
        with self._requesting:
            began = time.monotonic()
            self.send(request)
            reply = self.receive()
            self.waited += time.monotonic() - began
        assert isinstance(reply, Reply)
        if isinstance(reply, Refusal) and reply.fatal:
            raise QuestionOver(reply.message)
        return reply

    def _listen(self, reading: int) -> None:
        decoder: Decoder[ToSandbox] = Decoder(ToSandbox)
        try:
            while data := os.read(reading, 1 << 20):
                for message in decoder.feed(data):
                    if isinstance(message, Stop):
                        self.stopped.set()
                        continue
                    if isinstance(message, Task):
                        self.stopped.clear()
                    self._inbox.put(message)
        finally:
            os._exit(0)
