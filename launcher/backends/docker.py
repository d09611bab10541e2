"""A container with no network, whose standard input and output are the channel."""

import socket
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from docker import APIClient
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.types import LogConfig, Mount, Ulimit
from docker.utils.socket import STDOUT, SocketError, frames_iter

from launcher.backends.archive import archive
from launcher.backends.box import IMAGE_PYTHON, NOBODY, Box, DidNotStartError, Order
from launcher.engine import connect
from launcher.errors import UnavailableError
from launcher.image import ensure_image
from launcher.inputs import Input
from quill.contract.limits import OUTPUT_BYTES, OUTPUT_FILES

LABEL = "dev.quill.sandbox"
_MOST_MOUNTS = 64
_ABANDONED_SECONDS = 120
_FAULTS = (DockerException, OSError)


@contextmanager
def start(order: Order) -> Iterator[Box]:
    with connect() as client:
        image = order.image or ensure_image(client, order.notify, order.target)
        box = _Container(client.api, order, image)
        try:
            box.open()
            yield box
        finally:
            box.remove()


class _Container(Box):
    def __init__(self, api: APIClient, order: Order, image: str) -> None:
        self._api, self._order, self._image = api, order, image
        # Named before it is made, so that an interrupted start can still remove it.
        self._name = f"quill-{uuid.uuid4().hex[:16]}"
        self._attachment: Any = None
        self._stream: Any = None

    def open(self) -> None:
        try:
            self._open()
        except ImageNotFound as error:
            raise UnavailableError(
                f"The engine has no image {self._image!r}. Pull it, or leave out --image to build Quill's own."
            ) from error
        except _FAULTS as error:
            refused = isinstance(error, APIError) and error.is_client_error()
            raise (UnavailableError if refused else DidNotStartError)(
                f"Docker could not start the sandbox: {getattr(error, 'explanation', error)}."
                " `quill-sandbox doctor` checks the set-up."
            ) from error

    def _open(self) -> None:
        files = self._order.inputs.files
        mounted = [file for file in files if self._can_mount(file)] if len(files) <= _MOST_MOUNTS else []
        try:
            self._create(mounted)
        except APIError as error:
            # The engine is in a virtual machine that does not share these folders.
            if not mounted or "mount" not in str(error.explanation).lower():
                raise
            self._create(mounted := [])
        wanted = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        self._attachment = self._api.attach_socket(self._name, wanted)
        self._stream = getattr(self._attachment, "_sock", self._attachment)
        self._stream.settimeout(None)
        self._frames = frames_iter(self._stream, tty=False)  # type: ignore[no-untyped-call]
        self._api.start(self._name)
        # Only once it runs, since from then on it removes itself and the copies if the launcher dies.
        if sent := {self.path_of(f).removeprefix("/data/"): f.path for f in files if f not in mounted}:
            self._api.put_archive(self._name, "/data", archive(sent))
        self._sweep()

    def _can_mount(self, file: Input) -> bool:
        """`nobody` must be able to read the file as it is: it is never changed or relabelled."""
        return (
            self._api.base_url == "http+docker://localhost"
            and bool(file.path.stat().st_mode & stat.S_IROTH)
            and not Path("/sys/fs/selinux/enforce").exists()
        )

    def _create(self, mounted: list[Input]) -> None:
        order, limits = self._order, self._order.limits
        mounts = [Mount(self.scratch, None)]
        if len(mounted) < len(order.inputs.files):
            mounts.append(Mount("/data", None))
        mounts += [Mount(self.path_of(file), str(file.path), "bind", read_only=True) for file in mounted]
        host = self._api.create_host_config(
            network_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=limits.memory,
            memswap_limit=limits.memory,
            nano_cpus=int(limits.cpus * 1e9),
            pids_limit=limits.processes,
            ulimits=[Ulimit(name="core", soft=0, hard=0)],
            ipc_mode="private",
            init=False,
            # The spare entries are for the folder itself and files that are being written.
            tmpfs={self.outputs: f"size={OUTPUT_BYTES},nr_inodes={OUTPUT_FILES + 8},mode=1777"},
            mounts=mounts,
            log_config=LogConfig(type="none"),
            auto_remove=True,
            runtime=order.runtime,
        )
        self._api.create_container(
            self._image,
            name=self._name,
            entrypoint=order.warden_orders(IMAGE_PYTHON, self).command_line(IMAGE_PYTHON),
            user=f"{NOBODY}:{NOBODY}",
            stdin_open=True,
            labels={LABEL: "1"},
            host_config=host,
            use_config_proxy=False,
        )

    def _sweep(self) -> None:
        """A launcher killed between making a container and starting it leaves one that never ran."""
        with suppress(*_FAULTS):
            for stray in self._api.containers(all=True, filters={"label": LABEL, "status": "created"}):
                if stray["Created"] < time.time() - _ABANDONED_SECONDS:
                    self._api.remove_container(stray["Id"], v=True)

    def send(self, data: bytes) -> None:
        self._stream.sendall(data)

    def receive(self) -> bytes:
        with suppress(SocketError, OSError, ValueError):
            for stream, data in self._frames:
                if stream == STDOUT:
                    return bytes(data)
                self._keep_errors(data)
        return b""

    def hang_up(self) -> None:
        if self._stream:
            with suppress(OSError):
                self._stream.shutdown(socket.SHUT_RDWR)

    def remove(self) -> None:
        """If the engine has gone, so has the stream, and the warden ends the container by itself."""
        self.hang_up()
        with suppress(*_FAULTS):
            try:
                self._api.remove_container(self._name, v=True, force=True)
            except NotFound:
                pass
            except APIError:
                self._api.wait(self._name, timeout=10, condition="removed")
        if self._stream:
            self._attachment.close()
            self._stream.close()
