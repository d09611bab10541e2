"""What a backend is asked for, and what it hands back."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from launcher.errors import UnavailableError, UsageError
from launcher.inputs import Input, Inputs
from launcher.warden.duties import Duties
from quill.contract.limits import OUTPUT_BYTES, Limits, scratch_for

IMAGE_PYTHON = "/opt/smolagents/bin/python"
IMAGE_ROOT = "/opt/quill"
IMAGE_ALLOWLIST = f"{IMAGE_ROOT}/network-allowlist.yaml"
LABEL = "dev.quill.sandbox"
NOBODY = 65534
_LAST_WORDS_BYTES = 2000


class DidNotStartError(UnavailableError):
    """A fault that may pass, so the start is tried again."""


@dataclass(frozen=True)
class Order:
    inputs: Inputs
    limits: Limits
    notify: Callable[[str], None]
    image: str | None = None
    """None for Quill's own, built when it is missing or stale."""
    target: str = "sandbox"
    runtime: str | None = None
    secret: tuple[str, ...] = ()
    """Files with credentials, which a backend that shares this file system must hide."""
    guarded: tuple[str, ...] = ()
    """Folders that such a backend must keep the team from writing to."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The launcher's, for a backend's own settings. None of them goes inside."""
    arguments: tuple[str, ...] = ("-P", "-m", "quill")
    """What Python runs as the team."""

    @property
    def scratch_bytes(self) -> int:
        return scratch_for(self.inputs.unpacked_bytes)

    def require_image(self, place: str) -> None:
        """A bare name would be looked up in a public registry, where the image is not ours."""
        if not self.image:
            raise UsageError(
                f"{place} pulls its image from a registry. Run `quill-sandbox build`, push the image to"
                " yours, and name it with --image."
            )

    def duties(self, python: str, box: "Box") -> Duties:
        return Duties(
            command=[python, *self.arguments],
            scratch=box.scratch,
            outputs=box.outputs,
            memory=self.limits.memory,
            processes=self.limits.processes,
            disk=self.scratch_bytes + OUTPUT_BYTES,
        )

    def confined_duties(self, box: "Box") -> Duties:
        """For the image where it has a network, so that the team must shut itself in."""
        return self.duties(IMAGE_PYTHON, box)._replace(
            confine=True, readable=("/data", IMAGE_ALLOWLIST), guarded=("/data",)
        )


class Box(ABC):
    """A running sandbox: a byte stream, and where things are inside. The defaults are the image's."""

    outputs = "/outputs"
    scratch = "/scratch"
    _errors = b""

    def path_of(self, file: Input) -> str:
        """No input's name starts with a dot, so documents can't clash with data."""
        return f"/data/.docs/{file.name}" if file.kind == "docs" else f"/data/{file.name}"

    def names_in_data(self, files: Iterable[Input]) -> dict[str, Path]:
        return {self.path_of(file).removeprefix("/data/"): file.path for file in files}

    @abstractmethod
    def send(self, data: bytes) -> None:
        """Raises OSError once the sandbox has gone."""

    @abstractmethod
    def receive(self) -> bytes:
        """Wait for the next bytes of its standard output; empty once it has gone."""

    @abstractmethod
    def hang_up(self) -> None:
        """End the sandbox, and any wait in `send` or `receive`. Quick; safe from any thread, twice too."""

    def last_words(self) -> str:
        """Why it ended, as far as is known. Untrusted."""
        return self._errors.decode(errors="replace").strip().rpartition("\n")[2]

    def _keep_errors(self, data: bytes) -> None:
        self._errors = (self._errors + data)[-_LAST_WORDS_BYTES:]


def cut(stream: socket.socket | None) -> None:
    """End a connection and every wait on it. TLS's own shutdown would hand a reader raw bytes."""
    if stream:
        with suppress(OSError):
            socket.socket.shutdown(stream, socket.SHUT_RDWR)
