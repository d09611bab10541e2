"""The interface that every backend implements, and what it is told to start."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from launcher import assets, extras
from launcher.boundary.inputs import Input, Inputs
from launcher.errors import UnavailableError, UsageError
from launcher.inside.supervisor.config import SupervisorConfig
from quill.contract.limits import OUTPUT_BYTES, Limits, scratch_for
from quill.contract.messages import Team
from quill.contract.read_options import ReadOptions

LABEL = "dev.quill.sandbox"
NOBODY = 65534
_STDERR_BYTES = 2000


class DidNotStartError(UnavailableError):
    """A fault that may pass, so the start is tried again."""


@dataclass(frozen=True)
class SandboxSettings:
    """The settings that say where a sandbox runs and what it is told."""

    backend: str
    image: str | None
    """None for Quill's own, which is built when it is missing or stale."""
    runtime: str | None
    limits: Limits
    read_options: ReadOptions
    team: Team
    team_variables: Mapping[str, str]
    out: Path
    secret_files: tuple[str, ...]
    """Files with credentials, which a backend that shares this file system must hide."""
    variables: Mapping[str, str] = field(repr=False)
    """The launcher's own, for a backend's settings. None of them goes inside."""

    @property
    def target(self) -> str:
        """Which of the Dockerfile's images the team needs."""
        return "browser" if self.team.browse else "sandbox"

    @property
    def protected_folders(self) -> tuple[str, ...]:
        """Folders that a backend that shares this file system must keep the team from writing to."""
        return (str(self.out),) if self.out.is_mount() or not assets.IN_IMAGE else ()


@dataclass(frozen=True)
class ContainerSpec:
    settings: SandboxSettings
    inputs: Inputs
    notify: Callable[[str], None]
    arguments: tuple[str, ...] = ("-P", "-m", "quill")
    """What Python runs as the team."""

    @property
    def scratch_bytes(self) -> int:
        return scratch_for(self.inputs.unpacked_bytes)

    def with_limits(self, limits: Limits) -> "ContainerSpec":
        return replace(self, settings=replace(self.settings, limits=limits))

    def supervisor(self, python: str, container: "Container") -> SupervisorConfig:
        """Configure the sandbox's first process, which starts the team."""
        limits, disk = self.settings.limits, self.scratch_bytes + OUTPUT_BYTES
        folders = (container.scratch, container.outputs)
        return SupervisorConfig([python, *self.arguments], *folders, limits.memory, limits.processes, disk)

    def confined_supervisor(self, container: "Container") -> SupervisorConfig:
        """Configure it for a container that has a network, where the supervisor must confine the team."""
        config = self.supervisor(assets.IMAGE_PYTHON, container)
        return config._replace(confine=True, readable=("/data", assets.IMAGE_ALLOWLIST), guarded=("/data",))


class Container(ABC):
    """A running sandbox: a byte stream, and where things are inside. The defaults are the image's."""

    outputs = "/outputs"
    scratch = "/scratch"
    limits: Limits | None = None
    """Set where the default caps may have been lowered to fit the engine."""
    _stderr = b""

    def path_of(self, file: Input) -> str:
        """Return where the sandbox reads an input. No name starts with a dot, so none clashes with `.docs`."""
        return f"/data/.docs/{file.name}" if file.kind == "docs" else f"/data/{file.name}"

    def names_in_data(self, files: Iterable[Input]) -> dict[str, Path]:
        return {self.path_of(file).removeprefix("/data/"): file.path for file in files}

    @abstractmethod
    def send(self, data: bytes) -> None:
        """Write to its standard input. Raises OSError once the sandbox has gone."""

    @abstractmethod
    def receive(self) -> bytes:
        """Wait for the next bytes of its standard output; empty once it has gone."""

    @abstractmethod
    def disconnect(self) -> None:
        """End the sandbox, and any wait in `send` or `receive`. Quick; safe from any thread, twice too."""

    def exit_reason(self) -> str:
        """Return the last line of its standard error, which is untrusted."""
        return self._stderr.decode(errors="replace").strip().rpartition("\n")[2]

    def _keep_stderr(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-_STDERR_BYTES:]


def start_container(spec: ContainerSpec) -> AbstractContextManager[Container]:
    """Start a sandbox with the module of `launcher.backends` that the settings name."""
    backend = spec.settings.backend
    if backend in extras.MODULES:
        # A remote service would look a bare name up in a public registry, where the image is not ours.
        if not spec.settings.image:
            raise UsageError(
                f"The {backend} backend pulls its image from a registry. Run `quill-sandbox build`, push the"
                " image to yours, and name it with --image."
            )
        extras.require(backend)
    container: AbstractContextManager[Container] = import_module(f"launcher.backends.{backend}").start(spec)
    return container


def shut_down(stream: socket.socket | None) -> None:
    """End a connection and every wait on it. TLS's own shutdown would hand a reader raw bytes."""
    if stream:
        with suppress(OSError):
            socket.socket.shutdown(stream, socket.SHUT_RDWR)
