"""The team as a confined child of the launcher: how plain `docker run` works."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from launcher import assets
from launcher.boundary.container import Container, ContainerSpec, shut_down
from launcher.boundary.environment import SYSTEM_VARIABLES
from launcher.boundary.inputs import Input
from launcher.errors import UnavailableError
from launcher.image import capacity
from launcher.inside.supervisor import landlock
from launcher.inside.supervisor.config import REFUSED
from quill.contract.linux import hide_memory

_OWN_CODE = (str(assets.PACKAGES), sys.prefix)
_ENGINE_MOUNTS = re.compile(
    r"/|/(proc|sys|dev)(/.*)?|/etc/(hosts|hostname|resolv.conf)|.*/docker-init|/run/\.containerenv"
)
_SAMPLED = 20
_SAFE_COMMAND = (
    "Quill will not run it here. Use the launcher, which keeps the token and your folders outside the"
    ' container: ./quill-sandbox --backend docker --data PATH "question"'
)


@contextmanager
def start(spec: ContainerSpec) -> Iterator[Container]:
    if sys.platform != "linux" or not all(map(find_spec, ("smolagents", "pyseccomp"))):
        raise UnavailableError(
            "The process backend needs Linux and the team's packages, as in the image. Use --backend docker."
        )
    hide_memory()
    try:
        work = tempfile.TemporaryDirectory(prefix="quill-", ignore_cleanup_errors=True)
    except OSError as error:
        raise UnavailableError("There is no folder to work in. Add `-v /scratch` to docker run.") from error
    with work:
        limits = capacity.of_this_machine().fit(spec.settings.limits)
        container = ChildProcess(spec.with_limits(limits), Path(work.name))
        container.limits = limits
        try:
            yield container
        finally:
            container.close()


def _user_mounts(work: Path) -> list[str]:
    """What `docker run -v` added. Landlock hides all that it is not told of, so there none need be named."""
    if landlock.version() or not assets.IN_IMAGE:
        return []
    fields = (line.split(b" ")[1] for line in Path("/proc/self/mounts").read_bytes().splitlines())
    # The kernel writes a space in a path as \040.
    mounts = (os.fsdecode(field.decode("unicode_escape").encode("latin-1")) for field in fields)
    return [mount for mount in mounts if not _ENGINE_MOUNTS.fullmatch(mount) and Path(mount) != work.parent]


def _private(inputs: set[str], mounts: list[str]) -> Iterator[str]:
    """What the supervisor must prove unreadable, besides the files that hold keys."""
    yield f"/proc/{os.getpid()}/environ"
    if not assets.IN_IMAGE:
        if not landlock.version():
            yield str(Path.home())
        return
    # Under `docker run --init` or a wrapping shell, these hold the token too.
    yield from (f"/proc/{pid}/environ" for pid in {1, os.getppid()})
    for mount in map(Path, mounts):
        files = (str(path) for path in (mount.rglob("*") if mount.is_dir() else [mount]) if path.is_file())
        yield from islice((file for file in files if file not in inputs and os.access(file, os.R_OK)), 1)


class ChildProcess(Container):
    def __init__(self, spec: ContainerSpec, work: Path) -> None:
        self.outputs, self.scratch = str(work / "outputs"), str(work / "scratch")
        for folder in (self.outputs, self.scratch):
            Path(folder).mkdir()
        files = tuple(str(file.path) for file in spec.inputs.files)
        environment = {name: os.environ[name] for name in SYSTEM_VARIABLES if name in os.environ}
        environment |= spec.settings.team_variables
        fonts = environment.get("MPLCONFIGDIR")
        mounts = _user_mounts(work)
        (listing := work / "inputs.json").write_text(json.dumps(files))
        config = spec.supervisor(sys.executable, self)._replace(
            confine=True,
            readable=(fonts,) if fonts else (),
            inputs=str(listing),
            secret=(*spec.settings.secret_files, *_private(set(files), mounts)),
            guarded=(
                *spec.settings.protected_folders,
                *files[:_SAMPLED],
                *spec.inputs.folders,
                *mounts,
                *_OWN_CODE,
            ),
            remove=str(work),
        )
        self._stream, theirs = socket.socketpair()
        with theirs:
            self._supervisor = subprocess.Popen(
                config.command_line(sys.executable),
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                env=environment | {"PYTHONPATH": str(assets.PACKAGES)},
                start_new_session=True,
                bufsize=0,
            )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def path_of(self, file: Input) -> str:
        return str(file.path)

    def send(self, data: bytes) -> None:
        self._stream.sendall(data)

    def receive(self) -> bytes:
        try:
            return self._stream.recv(1 << 20)
        except OSError:
            return b""

    def disconnect(self) -> None:
        shut_down(self._stream)

    def exit_reason(self) -> str:
        self._listener.join(2)
        with suppress(subprocess.TimeoutExpired):
            if self._supervisor.wait(1) == REFUSED:
                return f"{super().exit_reason()} {_SAFE_COMMAND}"
        return super().exit_reason()

    def close(self) -> None:
        self.disconnect()
        self._listener.join(30)
        self._supervisor.kill()
        self._supervisor.wait()
        self._stream.close()

    def _listen(self) -> None:
        assert self._supervisor.stderr
        with self._supervisor.stderr as errors:
            while data := errors.read(1 << 16):
                self._keep_stderr(data)
