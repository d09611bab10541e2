"""A relay in front of the engine's socket, so that a test can lose the engine without touching it."""

import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path, engine):
        super().__init__(str(path), None)
        self.url, self._engine = f"unix://{path}", engine
        self._flowing = threading.Event()
        self._flowing.set()
        self._streams = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def freeze(self):
        self._flowing.clear()

    def cut(self):
        self.shutdown()
        self.socket.close()
        self._flowing.set()
        for stream in self._streams:
            with suppress(OSError):
                stream.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *_):
        self.cut()

    def finish_request(self, near, _):
        with socket.socket(socket.AF_UNIX) as far:
            far.connect(self._engine)
            self._streams += [near, far]
            threading.Thread(target=self._pump, args=(near, far), daemon=True).start()
            self._pump(far, near)

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
            self._flowing.wait()
            sink.shutdown(socket.SHUT_WR)
