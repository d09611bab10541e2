"""The connection to Docker, or to Podman through its Docker-compatible socket."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import docker
from docker.context import ContextAPI
from docker.context.config import get_current_context_name
from docker.credentials import StoreError
from docker.errors import DockerException
from docker.utils import kwargs_from_env

from launcher.errors import UnavailableError

_REQUEST_SECONDS = 20
_DOCKER_SOCKET = Path("/var/run/docker.sock")
_ROOTS_RUNTIME_DIR = "/run"


class _Api(docker.APIClient):
    podman = False

    def version(self, api_version: bool = True) -> Any:
        """The library asks this as it connects, so telling Podman from Docker costs no request."""
        found = super().version(api_version)
        self.podman = any("Podman" in part["Name"] for part in found.get("Components") or ())
        return found

    def _set_auth_headers(self, headers: dict[str, str]) -> None:
        """The library runs every credential helper before a build. Only a private base image needs one."""
        if os.environ.get("QUILL_BASE_IMAGE"):
            with optional_credentials():
                super()._set_auth_headers(headers)  # type: ignore[misc]

    def request(self, *arguments: Any, **options: Any) -> Any:
        """Unless each request names the engine's own authority, REQUESTS_CA_BUNDLE replaces it."""
        options.setdefault("verify", self.verify)
        return super().request(*arguments, **options)


class Engine(docker.DockerClient):
    def __init__(self, nearby: bool, **address: Any) -> None:
        self.nearby = nearby
        """It is behind a socket of this machine's, so it may see this machine's files."""
        self.api = api = _Api(timeout=_REQUEST_SECONDS, **address)
        self.podman = api.podman


@contextmanager
def optional_credentials() -> Iterator[None]:
    """Pass over a credential helper that is missing or fails, as one left behind by Docker Desktop does."""
    with warnings.catch_warnings(action="ignore"), suppress(StoreError, DockerException, OSError, ValueError):
        yield


@contextmanager
def connect() -> Iterator[Engine]:
    """Follow DOCKER_HOST and the current Docker context. With neither and no Docker, look for Podman."""
    with ExitStack() as stack:
        host = ""
        try:
            address = _address()
            host = address.get("base_url", "")
            if host.startswith("ssh://"):
                address = {"base_url": stack.enter_context(_through_ssh(host))}
            client = Engine(not host or host.startswith("unix://"), **address)
        except (DockerException, OSError, ValueError) as error:
            raise UnavailableError(
                f"The Docker engine{host and f' at {host}'} can't be reached. {_advice(host, error)}."
                " `quill-sandbox doctor` checks the set-up."
            ) from error
        yield stack.enter_context(closing(client))


def _address() -> dict[str, Any]:
    if os.environ.get("DOCKER_HOST"):
        return dict(kwargs_from_env())
    name = os.environ.get("DOCKER_CONTEXT") or get_current_context_name()
    # The library falls back to the local engine, which is not where the user meant the work to go.
    if ContextAPI.get_context(name) is None:
        raise UnavailableError(f"There is no Docker context {name!r}. `docker context ls` lists them.")
    if name != "default":
        return dict(ContextAPI.kwargs_from_context(name))
    for folder in filter(None, (os.environ.get("XDG_RUNTIME_DIR"), _ROOTS_RUNTIME_DIR)):
        if not _DOCKER_SOCKET.exists() and os.access(podman := f"{folder}/podman/podman.sock", os.W_OK):
            return {"base_url": f"unix://{podman}"}
    return {}


def _advice(host: str, error: Exception) -> str:
    if host.startswith("ssh://"):
        return "Check that ssh logs in there without asking anything, and can run `docker version`"
    if "SSL" in str(error) or "TLS" in str(error) or "HTTPS server" in str(error):
        return "Check the certificates: DOCKER_TLS_VERIFY and DOCKER_CERT_PATH, or the context's"
    if "Permission denied" in str(error):
        return "Your user may not use its socket: join the `docker` group, or use rootless Docker"
    if not host and shutil.which("podman"):
        return "Start Docker, or Podman's socket with `systemctl --user enable --now podman.socket`"
    return "Start Docker, or point DOCKER_HOST at an engine"


@contextmanager
def _through_ssh(host: str) -> Iterator[str]:
    """Give a private socket, each of whose connections is an ssh session, as Docker's own client makes them.

    The library's ssh transport needs paramiko, and its streams can't be interrupted.
    """
    url = urlsplit(host)
    command = ["ssh", "-T", "-o", "BatchMode=yes", *(["-p", str(url.port)] if url.port else [])]
    command += [*(["-l", url.username] if url.username else []), "--", url.hostname or ""]
    command += ["docker", "system", "dial-stdio"]

    def session(connection: socket.socket) -> None:
        with connection, suppress(OSError):
            end = connection.fileno()
            subprocess.run(command, stdin=end, stdout=end, start_new_session=True, check=False)

    def serve() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=session, args=listener.accept()[:1], daemon=True).start()

    with tempfile.TemporaryDirectory(prefix="quill-") as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/engine")
        listener.listen()
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"unix://{folder}/engine"
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)


def image_id(reference: str) -> str:
    with connect() as client:
        try:
            return str(client.images.get(reference).id)
        except OSError as error:
            raise no_such_image(reference) from error


def no_such_image(reference: str) -> UnavailableError:
    return UnavailableError(
        f"The engine has no image {reference!r}. Pull it, or leave out --image to build Quill's own."
    )
