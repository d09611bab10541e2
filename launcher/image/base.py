"""The Debian base: pulled where a registry can be reached, and otherwise made from Debian's packages."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import docker
from docker import auth
from docker.errors import APIError

from launcher import assets
from launcher.errors import UnavailableError
from launcher.image import host
from launcher.image.engine import optional_credentials

OFFICIAL = "debian:trixie-slim"
HOME_MADE = "quill-sandbox-base:trixie"
OTHER_WAY = f"Or get {OFFICIAL} with `docker load`, or name a copy that you can pull in QUILL_BASE_IMAGE."


def ensure_base(client: docker.DockerClient, progress: Callable[[str], None]) -> str:
    """Return the name of a Debian 13 image that the engine has or can pull."""
    if chosen := os.environ.get("QUILL_BASE_IMAGE"):
        return chosen
    for name in (OFFICIAL, HOME_MADE):
        if client.api.images(name, quiet=True):
            return name
    progress(f"Pulling {OFFICIAL}")
    credentials = None
    with optional_credentials():
        credentials = auth.load_config().resolve_authconfig()
    try:
        client.images.pull(OFFICIAL, auth_config=credentials or {})
    except APIError as error:
        if not shutil.which("apt-get"):
            raise UnavailableError(
                f"{OFFICIAL} can't be pulled: {error.explanation}\nCheck the engine's network. {OTHER_WAY}"
            ) from error
        progress(f"{OFFICIAL} can't be pulled; making it from Debian's packages")
        _bootstrap(client)
        return HOME_MADE
    return OFFICIAL


def _bootstrap(client: docker.DockerClient) -> None:
    with tempfile.TemporaryDirectory(prefix="quill-base-") as folder:
        archive = Path(folder, "base.tar")
        sources = "".join(f"{line}\n" for line in host.debian_sources())
        # `-` has mmdebstrap read the mirrors from its input, where no other user sees their passwords.
        command = ["sh", str(assets.ROOT / "image" / "bootstrap"), str(archive), *(["-"] if sources else [])]
        made = subprocess.run(command, input=sources, capture_output=True, text=True, check=False)
        if made.returncode:
            reason = "\n".join(made.stderr.splitlines()[-10:])
            raise UnavailableError(
                f"{OFFICIAL} can't be pulled, and making it from Debian's packages failed:\n{reason}\n"
                f"That needs a Debian mirror, and either root or the `uidmap` package. {OTHER_WAY}"
            )
        repository, tag = HOME_MADE.split(":")
        client.api.import_image_from_file(str(archive), repository=repository, tag=tag)
