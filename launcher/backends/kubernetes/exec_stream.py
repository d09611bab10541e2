"""A command in a pod. Its streams share one WebSocket: each message starts with its stream's number."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress

from kubernetes.client import CoreV1Api
from kubernetes.stream import stream
from websocket import ABNF, WebSocket, WebSocketException

from launcher.boundary.container import shut_down
from quill.contract.limits import MB

_STDIN, _STDOUT, _STDERR, _STATUS = (bytes([number]) for number in range(4))
_PING_SECONDS = 20


class Exec:
    """The client's own reader polls, decodes and keeps all that it has read, so it is not used."""

    def __init__(
        self,
        api: CoreV1Api,
        namespace: str,
        pod: str,
        container: str,
        command: list[str],
        on_errors: Callable[[bytes], None],
    ) -> None:
        self.succeeded = False
        self._on_errors = on_errors
        self._socket: WebSocket = stream(
            api.connect_get_namespaced_pod_exec,
            pod,
            namespace,
            container=container,
            command=command,
            stdin=True,
            stdout=True,
            stderr=True,
            _preload_content=False,
        ).sock
        self._ended = threading.Event()
        threading.Thread(target=self._keep_alive, daemon=True).start()

    def send(self, data: bytes) -> None:
        try:
            for offset in range(0, len(data), MB):
                self._socket.send_binary(_STDIN + data[offset : offset + MB])
        except WebSocketException as error:
            raise BrokenPipeError("the connection to the pod was closed") from error

    def receive(self) -> bytes:
        with suppress(WebSocketException, OSError):
            while (message := self._socket.recv_data())[0] != ABNF.OPCODE_CLOSE:
                number, data = message[1][:1], bytes(message[1][1:])
                if number == _STDOUT and data:
                    return data
                if number == _STDERR:
                    self._on_errors(data)
                elif number == _STATUS and data:
                    self.succeeded = json.loads(data).get("status") == "Success"
                    break
        self.disconnect()
        return b""

    def disconnect(self) -> None:
        self._ended.set()
        shut_down(self._socket.sock)

    def close(self) -> None:
        self.disconnect()
        self._socket.shutdown()  # type: ignore[no-untyped-call]

    def _keep_alive(self) -> None:
        """Keep the connection from falling silent.

        A load balancer drops a connection that is silent while the model, or the person, thinks.
        """
        with suppress(WebSocketException, OSError):
            while not self._ended.wait(_PING_SECONDS):
                self._socket.ping()
