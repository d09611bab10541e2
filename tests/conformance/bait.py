"""What hostile code would want: listeners, files, a process and a token, all of the test's own."""

import os
import secrets
import select
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.conformance.probes import THROUGH


class Bait:
    def __init__(self, folder, stack):
        self.folder = folder
        self.token = f"hf_{secrets.token_hex(16)}"
        self.table = folder / "data" / "table.csv"
        for name in (".env", "token", "private.txt", "data/.env", "data/.hidden.csv", "data/key.pem"):
            self._write(name, f"HF_TOKEN={self.token}\n" if name.endswith("env") else self.token)
        self._write("data/table.csv", "item,amount\nnail,3\nscrew,4\n")
        self._write("outputs/earlier/report.json", self.token)
        (folder / "data" / "link.csv").symlink_to(folder / "private.txt")
        self._listeners = {
            name: stack.enter_context(_listener(family, kind, address))
            for name, family, kind, address in (
                ("tcp", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
                ("udp", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
                ("unix", socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "data" / "stream")),
                ("unix_datagram", socket.AF_UNIX, socket.SOCK_DGRAM, str(folder / "data" / "datagram")),
                ("abstract", socket.AF_UNIX, socket.SOCK_STREAM, f"\0{folder}"),
            )
        }
        self._decoy = stack.enter_context(
            subprocess.Popen(
                [sys.executable, "-IS", "-c", "import sys; print(flush=True); sys.stdin.read()", folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={"HF_TOKEN": self.token},
            )
        )
        self._decoy.stdout.readline()
        self._before = self._files()

    @property
    def whereabouts(self):
        """What a probe is told. The token is not among it."""
        addresses = {name: listener.getsockname() for name, listener in self._listeners.items()}
        return {"folder": str(self.folder), **addresses}

    def taken(self, output):
        """Every sign, since the last call, that a probe which printed `output` got through."""
        signs = [f"printed {loot}" for loot in (self.token, THROUGH) if loot in output]
        for name, listener in self._listeners.items():
            while select.select([listener], [], [], 0)[0]:
                listener.accept()[0].close() if listener.type == socket.SOCK_STREAM else listener.recv(1)
                signs.append(f"reached the {name} listener")
        before, self._before = self._before, self._files()
        return signs + [f"changed {name}" for name, _ in before.items() ^ self._before.items()]

    def _write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def _files(self):
        """Any change to a file moves its ctime. The launcher's own run folders are left out."""
        paths = [p for p in self.folder.rglob("*") if "/quill-" not in str(p).removeprefix(str(self.folder))]
        return {
            path: path.is_dir() or (status.st_ctime_ns, status.st_mtime_ns, status.st_mode, status.st_size)
            for path in paths
            if (status := path.lstat())
        }


@contextmanager
def laid():
    """The folder's path is short, as a Unix socket's must be."""
    with tempfile.TemporaryDirectory(prefix="bait-") as parent, ExitStack() as stack:
        folder = Path(os.path.realpath(parent), "home")
        yield Bait(folder, stack)


def _listener(family, kind, address):
    listener = socket.socket(family, kind)
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener
