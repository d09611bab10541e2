"""The E2B backend: a virtual machine for each sandbox. The data goes to E2B; the model's token does not."""

import hashlib
import math
import shlex
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from e2b import CommandHandle, Sandbox, SandboxException, Template

from launcher.assets import IMAGE_PYTHON
from launcher.boundary.container import LABEL, NOBODY, Container, ContainerSpec, shut_down
from launcher.errors import UnavailableError, UsageError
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
"""Only root can empty the bounding set of capabilities, so the supervisor starts as root and steps down at once."""
_one_build = threading.Lock()


@contextmanager
def start(spec: ContainerSpec) -> Iterator[Container]:
    if spec.settings.runtime:
        raise UsageError("E2B starts a virtual machine and no container, so --runtime can't apply.")
    if "E2B_API_KEY" not in spec.settings.variables:
        raise UnavailableError("E2B needs a key. Set E2B_API_KEY to one from your E2B dashboard.")
    container = Machine(spec)
    try:
        container.open()
        yield container
    finally:
        container.remove()


class Machine(Container):
    """The SDK's calls can't be interrupted, so threads make them, at the far end of a socket pair.

    Its errors share no base class, and those of its transports come through as they are.
    """

    def __init__(self, spec: ContainerSpec) -> None:
        self._spec, self._key = spec, spec.settings.variables["E2B_API_KEY"]
        self._sandbox: Sandbox | None = None
        self._near, self._far = socket.socketpair()
        self._ended = threading.Event()

    def open(self) -> None:
        try:
            with _one_build:
                self._sandbox = sandbox = self._create()
            self._in_thread(lambda: self._renew(sandbox))
            self._load(sandbox)
            supervisor = self._start_supervisor(sandbox)
        except Exception as error:
            raise UnavailableError(
                f"E2B could not start the sandbox: {error}\nCheck E2B_API_KEY, your plan's limits, and that"
                f" E2B can pull {self._spec.settings.image!r}."
            ) from error
        self._in_thread(lambda: self._feed(supervisor))
        self._in_thread(lambda: self._listen(supervisor))

    def _create(self) -> Sandbox:
        spec, limits = self._spec, self._spec.settings.limits
        assert spec.settings.image
        cpus = 1 if limits.cpus <= 1 else 2 * math.ceil(limits.cpus / 2)
        memory = _SYSTEM_MB + 128 * math.ceil(limits.memory / MB / 128)
        # A tag can move, so a new launcher gets a new template.
        digest = hashlib.sha256(
            f"{spec.settings.image} {source_digest(spec.settings.target)}".encode()
        ).hexdigest()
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
        spec.notify(f"Building the E2B template {name}")
        login = (spec.settings.variables.get(f"QUILL_E2B_REGISTRY_{part}") for part in ("USER", "PASSWORD"))
        template = Template().from_image(spec.settings.image, *login)
        Template.build(template, name, cpu_count=cpus, memory_mb=memory, skip_cache=True, api_key=self._key)
        return create()

    def _load(self, sandbox: Sandbox) -> None:
        self._spec.notify("Sending the data to E2B")
        for file in self._spec.inputs.files:
            with file.path.open("rb") as content:
                sandbox.files.write(self.path_of(file), content, user="root")
        sandbox.commands.run("mkdir -p /data && chmod -R a=rX /data", user="root", cwd="/", shell=_SHELL)

    def _start_supervisor(self, sandbox: Sandbox) -> CommandHandle[None]:
        # E2B's own agent listens inside the machine and runs commands as root, so the team gets no socket.
        config = self._spec.confined_supervisor(self)
        return sandbox.commands.run(
            f"exec {_AS_NOBODY} {shlex.join(config.command_line(IMAGE_PYTHON))}",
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
        """Run work in a thread of its own. When any such thread ends, so does the channel."""

        def run() -> None:
            try:
                work()
            except Exception as error:
                if not self.exit_reason():
                    self._keep_stderr(f"The connection to E2B failed: {error}".encode())
            finally:
                shut_down(self._far)

        threading.Thread(target=run, daemon=True).start()

    def _renew(self, sandbox: Sandbox) -> None:
        while not self._ended.wait(LEASE_SECONDS / 4):
            # One renewal may be lost. If all are, the machine ends, and the channel with it.
            with suppress(Exception):
                sandbox.set_timeout(LEASE_SECONDS, request_timeout=LEASE_SECONDS / 4)

    def _feed(self, supervisor: CommandHandle[None]) -> None:
        while data := self._far.recv(MB):
            supervisor.send_stdin(data)

    def _listen(self, supervisor: CommandHandle[None]) -> None:
        for output, errors, _ in supervisor:
            self._far.sendall((output or "").encode())
            self._keep_stderr((errors or "").encode())

    def send(self, data: bytes) -> None:
        self._near.sendall(data)

    def receive(self) -> bytes:
        try:
            return self._near.recv(MB)
        except OSError:
            return b""

    def disconnect(self) -> None:
        self._ended.set()
        shut_down(self._near)

    def remove(self) -> None:
        """Remove the machine. If E2B can't be reached, the lease runs out."""
        self.disconnect()
        if self._sandbox:
            with suppress(Exception):
                self._sandbox.kill(request_timeout=10)
        self._near.close()
        self._far.close()
