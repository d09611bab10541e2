"""What a backend is asked for, and what it hands back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from launcher.errors import UnavailableError
from launcher.inputs import Input, Inputs
from launcher.warden.orders import Orders
from quill.contract.limits import MB, OUTPUT_BYTES, Limits

IMAGE_PYTHON = "/opt/smolagents/bin/python"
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
        return 1024 * MB + 2 * self.inputs.unpacked_bytes

    def warden_orders(self, python: str, box: "Box") -> Orders:
        return Orders(
            command=[python, *self.arguments],
            scratch=box.scratch,
            outputs=box.outputs,
            memory=self.limits.memory,
            processes=self.limits.processes,
            disk=self.scratch_bytes + OUTPUT_BYTES,
        )


class Box(ABC):
    """A running sandbox: a byte stream, and where things are inside. The defaults are the image's."""

    outputs = "/outputs"
    scratch = "/scratch"
    _errors = b""

    def path_of(self, file: Input) -> str:
        """No input's name starts with a dot, so documents can't clash with data."""
        return f"/data/.docs/{file.name}" if file.kind == "docs" else f"/data/{file.name}"

    @abstractmethod
    def send(self, data: bytes) -> None:
        """Raises OSError once the sandbox has gone."""

    @abstractmethod
    def receive(self) -> bytes:
        """Wait for the next bytes of its standard output; empty once it has gone."""

    @abstractmethod
    def hang_up(self) -> None:
        """End the sandbox, and any wait in `send` or `receive`. Quick, and safe from any thread, twice too."""

    def last_words(self) -> str:
        """Why it ended, as far as is known. Untrusted."""
        return self._errors.decode(errors="replace").strip().rpartition("\n")[2]

    def _keep_errors(self, data: bytes) -> None:
        self._errors = (self._errors + data)[-_LAST_WORDS_BYTES:]
