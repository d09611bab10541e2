"""The Docker engine of the tests. As a program, it builds the image where progress can be seen."""

import functools
import sys

import docker

from launcher.errors import QuillError
from launcher.image.ensure import ensure_image


@functools.cache
def why_unreachable():
    try:
        docker.from_env(timeout=10).ping()
    except (docker.errors.DockerException, OSError) as error:
        return str(error)
    return None


def build(target="sandbox"):
    return ensure_image(docker.from_env(timeout=600), lambda line: print(line, file=sys.stderr), target)


if __name__ == "__main__" and not why_unreachable():
    try:
        build()
    except QuillError as error:
        sys.exit(str(error))
