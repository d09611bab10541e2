"""A container with no network, whose standard input and output are the channel."""

import base64
import json
import stat
import struct
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.types import LogConfig, Mount

from launcher.assets import IMAGE_PYTHON
from launcher.backends.archive import archive
from launcher.boundary.container import LABEL, NOBODY, Container, ContainerSpec, DidNotStartError, shut_down
from launcher.boundary.inputs import Input
from launcher.errors import UnavailableError
from launcher.image import capacity
from launcher.image.engine import Engine, connect, no_such_image
from launcher.image.ensure import ensure_image
from launcher.inside.supervisor.config import SupervisorConfig
from quill.contract.limits import MB, OUTPUT_BYTES, OUTPUT_FILES

SELINUX = Path("/sys/fs/selinux/enforce")
_PLAIN_RUNTIMES = (None, "runc", "crun")
_PROXY_VARIABLES = [
    case(f"{kind}_proxy") for kind in ("http", "https", "ftp") for case in (str.lower, str.upper)
]
_MOST_MOUNTS = 64
_ABANDONED_SECONDS = 120
_FAULTS = (DockerException, OSError)
_FRAME = struct.Struct(">B3xL")
_STDOUT = 1


@contextmanager
def start(spec: ContainerSpec) -> Iterator[Container]:
    with connect() as client:
        image = spec.settings.image or ensure_image(client, spec.notify, spec.settings.target)
        limits = capacity.of_engine(client).fit(spec.settings.limits)
        container = DockerContainer(client, spec.with_limits(limits), image)
        container.limits = limits
        try:
            container.open()
            yield container
        finally:
            container.remove()


class DockerContainer(Container):
    def __init__(self, engine: Engine, spec: ContainerSpec, image: str) -> None:
        self._api, self._nearby, self._spec, self._image = engine.api, engine.nearby, spec, image
        self._podman = engine.podman
        self._name = ""
        self._attachment: Any = None
        self._stream: Any = None

    def open(self) -> None:
        try:
            self._open()
        except ImageNotFound as error:
            raise no_such_image(self._image) from error
        except _FAULTS as error:
            refused = isinstance(error, APIError) and error.is_client_error()
            raise (UnavailableError if refused else DidNotStartError)(
                f"Docker could not start the sandbox: {getattr(error, 'explanation', error)}."
                " `quill-sandbox doctor` checks the set-up."
            ) from error

    def _open(self) -> None:
        files = self._spec.inputs.files
        mounted = [file for file in files if self._can_mount(file)] if len(files) <= _MOST_MOUNTS else []
        if not (mounted and self._run_with_mounts(mounted)):
            self._run(mounted := [])
        # Only once it runs, since from then on it removes itself and the copies if the launcher dies.
        if sent := self.names_in_data(file for file in files if file not in mounted):
            self._send(sent)
        self._sweep()

    def _send(self, files: dict[str, Path]) -> None:
        if not self._podman:
            self._api.put_archive(self._name, "/data", archive(files))
            return
        # Podman gives a new volume, and by default what is copied into it, to the sandbox's user.
        options, content = {"path": "/", "copyUIDGID": "false"}, archive(files, folder="data")
        self._api.put(
            self._archive_url, content, params=options, timeout=self._api.timeout
        ).raise_for_status()

    @property
    def _archive_url(self) -> str:
        return f"{self._api.base_url}/v{self._api.api_version}/containers/{self._name}/archive"

    def _can_mount(self, file: Input) -> bool:
        """Say whether `nobody` can read the file as it is. It is never changed or relabelled to allow that."""
        return self._nearby and bool(file.path.stat().st_mode & stat.S_IROTH) and not SELINUX.exists()

    def _run_with_mounts(self, mounted: list[Input]) -> bool:
        """Try to start with mounts. A local socket may lead to another machine, which has other files."""
        with suppress(APIError):
            self._run(mounted)
            if all(map(self._sees, mounted)):
                return True
        self.remove()
        return False

    def _sees(self, file: Input) -> bool:
        """Say whether the container has this very file, by size and time. The library has no call for it."""
        response = self._api.head(
            self._archive_url, params={"path": self.path_of(file)}, timeout=self._api.timeout
        )
        if not (header := response.headers.get("X-Docker-Container-Path-Stat")):
            return False
        theirs, ours = json.loads(base64.b64decode(header)), file.path.stat()
        changed = datetime.fromisoformat(theirs["mtime"]).timestamp()
        return bool(theirs["size"] == ours.st_size and abs(changed - ours.st_mtime) < 1e-3)

    def _run(self, mounted: list[Input]) -> None:
        # Named before it is made, so that an interrupted start can still remove it.
        self._name = f"quill-{uuid.uuid4().hex[:16]}"
        self._create(mounted)
        wanted = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        self._attachment = self._api.attach_socket(self._name, wanted)
        self._stream = getattr(self._attachment, "_sock", self._attachment)
        self._stream.settimeout(None)
        self._api.start(self._name)

    def _create(self, mounted: list[Input]) -> None:
        spec, limits = self._spec, self._spec.settings.limits
        mounts = [Mount(self.scratch, None)]
        if len(mounted) < len(spec.inputs.files):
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
            # gVisor's own threads count, a few for each process inside. The supervisor holds the team to the limit.
            pids_limit=limits.processes
            if spec.settings.runtime in _PLAIN_RUNTIMES
            else 4 * limits.processes + 256,
            ipc_mode="private",
            init=False,
            tmpfs=self._tmpfs(),
            mounts=mounts,
            log_config=LogConfig(type="none"),
            auto_remove=True,
            runtime=spec.settings.runtime,
        )
        self._api.create_container(
            self._image,
            name=self._name,
            entrypoint=self._supervisor().command_line(IMAGE_PYTHON),
            user=f"{NOBODY}:{NOBODY}",
            stdin_open=True,
            labels={LABEL: "1"},
            # Podman would pass on its own proxy settings, with any password in them.
            environment=dict.fromkeys(_PROXY_VARIABLES, "") if self._podman else None,
            host_config=host,
            use_config_proxy=False,
        )

    def _supervisor(self) -> SupervisorConfig:
        if not self._podman:
            return self._spec.supervisor(IMAGE_PYTHON, self)
        # Podman's seccomp profile allows user namespaces. /data is root's only once the files are sent.
        return self._spec.confined_supervisor(self)._replace(guarded=())

    def _tmpfs(self) -> dict[str, str]:
        outputs = f"size={OUTPUT_BYTES},mode=1777"
        if self._podman:
            # It refuses nr_inodes, and would add three writable folders that no cap on disk covers.
            return {self.outputs: outputs} | dict.fromkeys(("/run", "/tmp", "/var/tmp"), "ro")
        # The spare entries are for the folder itself and files that are being written.
        return {self.outputs: f"{outputs},nr_inodes={OUTPUT_FILES + 8}"}

    def _sweep(self) -> None:
        """Remove containers that never ran, as one does if its launcher is killed before starting it."""
        with suppress(*_FAULTS):
            for stray in self._api.containers(all=True, filters={"label": LABEL, "status": "created"}):
                if stray["Created"] < time.time() - _ABANDONED_SECONDS:
                    self._api.remove_container(stray["Id"], v=True)

    def send(self, data: bytes) -> None:
        self._stream.sendall(data)

    def receive(self) -> bytes:
        with suppress(OSError, EOFError):
            while True:
                stream, size = _FRAME.unpack(self._read(_FRAME.size))
                data = self._read(size)
                if stream != _STDOUT:
                    self._keep_stderr(data)
                elif data:
                    return data
        return b""

    def _read(self, size: int) -> bytes:
        """Read exactly `size` bytes. The library's reader polls, and hangs on bytes that TLS has taken in."""
        data = bytearray()
        while len(data) < size:
            if not (piece := self._stream.recv(min(size - len(data), MB))):
                raise EOFError
            data += piece
        return bytes(data)

    def disconnect(self) -> None:
        shut_down(self._stream)

    def remove(self) -> None:
        """Remove the container. If the engine has gone, the stream has ended, and with it the supervisor."""
        self.disconnect()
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
