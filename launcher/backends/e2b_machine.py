"""A sandbox's machine at E2B: its template, its lease, and the warden's streams."""

import hashlib
import math
import shlex
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from e2b import CommandHandle, Sandbox, SandboxException, Template

from launcher.backends.box import IMAGE_PYTHON, LABEL, NOBODY, Box, Order, cut
from launcher.errors import UnavailableError
from launcher.image.source import source_digest
from quill.contract.limits import MB

LEASE_SECONDS = 60
"""E2B keeps a command running when its caller dies. So the machine is on a lease that must be renewed."""
IMAGE_VARIABLES = {
    "PATH": "/opt/smolagents/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "SMOLAGENTS_VENV": "/opt/smolagents",
    "SMOLAGENTS_PYTHON": IMAGE_PYTHON,
    "MPLCONFIGDIR": "/opt/smolagents/share/matplotlib",
    "LANG": "C.UTF-8",
}
"""A template takes an image's files, and does not pass its variables on to commands."""
_SYSTEM_MB = 512
_SHELL = ("/bin/sh", "-c")
_AS_NOBODY = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups --bounding-set=-all"
"""Only root can empty the bounding set of capabilities, so the warden starts as root and steps down at once."""
_one_build = threading.Lock()


class Machine(Box):
    """The SDK's calls can't be interrupted, so threads make them, at the far end of a socket pair.

    Its errors share no base class, and those of its transports come through as they are.
    """

    def __init__(self, order: Order) -> None:
        self._order, self._key = order, order.variables["E2B_API_KEY"]
        self._sandbox: Sandbox | None = None
        self._near, self._far = socket.socketpair()
        self._ended = threading.Event()

    def open(self) -> None:
        try:
            with _one_build:
                self._sandbox = sandbox = self._create()
            self._in_thread(lambda: self._renew(sandbox))
            self._load(sandbox)
            warden = self._start_warden(sandbox)
        except Exception as error:
            raise UnavailableError(
                f"E2B could not start the sandbox: {error}\nCheck E2B_API_KEY, your plan's limits, and that"
                f" E2B can pull {self._order.image!r}."
            ) from error
        self._in_thread(lambda: self._feed(warden))
        self._in_thread(lambda: self._listen(warden))

    def _create(self) -> Sandbox:
        order, limits = self._order, self._order.limits
        assert order.image
        cpus = 1 if limits.cpus <= 1 else 2 * math.ceil(limits.cpus / 2)
        memory = _SYSTEM_MB + 128 * math.ceil(limits.memory / MB / 128)
        # A tag can move, so a new launcher gets a new template.
        digest = hashlib.sha256(f"{order.image} {source_digest(order.target)}".encode()).hexdigest()
        name = f"quill-{digest[:16]}-{cpus}-{memory}"

        def create() -> Sandbox:
            return Sandbox.create(
                name,
                timeout=LEASE_SECONDS,
                metadata={LABEL: "1"},
                allow_internet_access=False,
                network={"allow_public_traffic": False},
                lifecycle={"on_timeout": "kill"},
                api_key=self._key,
            )

        # Not `Template.exists`: a build takes its name first, and may then fail.
        try:
            return create()
        except SandboxException as error:
            if error.status_code != 404:
                raise
        order.notify(f"Building the E2B template {name}")
        login = (order.variables.get(f"QUILL_E2B_REGISTRY_{part}") for part in ("USER", "PASSWORD"))
        template = Template().from_image(order.image, *login)
        Template.build(template, name, cpu_count=cpus, memory_mb=memory, skip_cache=True, api_key=self._key)
        return create()

    def _load(self, sandbox: Sandbox) -> None:
        self._order.notify("Sending the data to E2B")
        for file in self._order.inputs.files:
            with file.path.open("rb") as content:
                sandbox.files.write(self.path_of(file), content, user="root")
        sandbox.commands.run("mkdir -p /data && chmod -R a=rX /data", user="root", cwd="/", shell=_SHELL)

    def _start_warden(self, sandbox: Sandbox) -> CommandHandle[None]:
        # E2B's own agent listens inside the machine and runs commands as root, so the team gets no socket.
        duties = self._order.confined_duties(self)
        return sandbox.commands.run(
            f"exec {_AS_NOBODY} {shlex.join(duties.command_line(IMAGE_PYTHON))}",
            background=True,
            envs=IMAGE_VARIABLES,
            user="root",
            cwd="/",
            stdin=True,
            timeout=0,
            retain_output=False,
            shell=_SHELL,
        )

    def _in_thread(self, work: Callable[[], None]) -> None:
        """When any of them ends, so does the channel."""

        def run() -> None:
            try:
                work()
            except Exception as error:
                if not self.last_words():
                    self._keep_errors(f"The connection to E2B failed: {error}".encode())
            finally:
                cut(self._far)

        threading.Thread(target=run, daemon=True).start()

    def _renew(self, sandbox: Sandbox) -> None:
        while not self._ended.wait(LEASE_SECONDS / 4):
            # One renewal may be lost. If all are, the machine ends, and the channel with it.
            with suppress(Exception):
                sandbox.set_timeout(LEASE_SECONDS, request_timeout=LEASE_SECONDS / 4)

    def _feed(self, warden: CommandHandle[None]) -> None:
        while data := self._far.recv(MB):
            warden.send_stdin(data)

    def _listen(self, warden: CommandHandle[None]) -> None:
        for output, errors, _ in warden:
            self._far.sendall((output or "").encode())
            self._keep_errors((errors or "").encode())

    def send(self, data: bytes) -> None:
        self._near.sendall(data)

    def receive(self) -> bytes:
        try:
            return self._near.recv(MB)
        except OSError:
            return b""

    def hang_up(self) -> None:
        self._ended.set()
        cut(self._near)

    def remove(self) -> None:
        """If E2B can't be reached, the lease runs out."""
        self.hang_up()
        if self._sandbox:
            with suppress(Exception):
                self._sandbox.kill(request_timeout=10)
        self._near.close()
        self._far.close()
