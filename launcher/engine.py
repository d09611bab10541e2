"""The connection to Docker."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import docker
from docker.errors import DockerException

from launcher.errors import UnavailableError

_PATIENCE_SECONDS = 20


@contextmanager
def connect() -> Iterator[docker.DockerClient]:
    """Follows DOCKER_HOST and the current Docker context."""
    try:
        client = docker.from_env(timeout=_PATIENCE_SECONDS)
    except (DockerException, OSError) as error:
        advice = "Start Docker, or point DOCKER_HOST at an engine"
        if "Permission denied" in str(error):
            advice = "Your user may not use its socket: join the `docker` group, or use rootless Docker"
        raise UnavailableError(
            f"The Docker engine can't be reached. {advice}. `quill-sandbox doctor` checks the set-up."
        ) from error
    with closing(client):
        yield client
