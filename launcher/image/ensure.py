"""Keep an image that matches this source, and clear away those that match no one's."""

from collections.abc import Callable

import docker
from docker.errors import APIError, DockerException, NotFound

from launcher import assets
from launcher.errors import UnavailableError
from launcher.image.source import REPOSITORIES, digest_of, source_files
from launcher.image.usage import UsageLog


def ensure_image(
    client: docker.DockerClient, progress: Callable[[str], None], target: str = "sandbox", force: bool = False
) -> str:
    """Return the reference of an image built from this source, building it if the engine has none.

    The tag is the source's digest, so checkouts that share an engine never run each other's code.
    `force` builds every layer again, which picks up Debian's updates.
    """

    files = source_files()
    repository = REPOSITORIES[target]
    reference = f"{repository}:{digest_of(files, target)}"
    try:
        usage = UsageLog.of_this_user()
        usage.record(reference, assets.PACKAGES)
        tags = _tags(client, reference)
        if force or not tags:
            _build_once(client, progress, usage, files, target, reference, force)
        if force or f"{repository}:latest" not in tags:
            client.api.tag(reference, repository, "latest")
    except (DockerException, OSError) as error:
        raise UnavailableError(
            f"The image {reference} can't be prepared: {error}\nRun `quill-sandbox doctor` to see why."
        ) from error
    return reference


def remove_stale(client: docker.DockerClient, usage: UsageLog) -> None:
    """Remove the images that no checkout wants, with their build cache. One that a container uses stays."""
    wanted, stale = usage.split()
    keep = {name for use in wanted for name in (use.reference, *use.stages)}
    for use in stale:
        if use.reference not in keep and _remove(client, use.reference):
            for stage in reversed(use.stages):
                if stage not in keep:
                    _remove(client, stage)
            use.file.unlink(missing_ok=True)


def _build_once(
    client: docker.DockerClient,
    progress: Callable[[str], None],
    usage: UsageLog,
    files: dict[str, bytes],
    target: str,
    reference: str,
    force: bool,
) -> None:
    # Only a build needs these, and most questions find the image ready.
    from filelock import FileLock, Timeout

    from launcher.image.build import build

    lock = FileLock(usage.folder / f"{target}.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another build of the image")
        held = lock.acquire()
    with held:
        if force or not _tags(client, reference):
            progress(f"Building {reference}")
            stages = build(client, progress, files, target, reference, use_cache=not force)
            usage.record(reference, assets.PACKAGES, stages)
            remove_stale(client, usage)


def _tags(client: docker.DockerClient, reference: str) -> list[str]:

    try:
        return client.images.get(reference).tags
    except NotFound:
        return []


def _remove(client: docker.DockerClient, name: str) -> bool:
    """Return whether the image is gone. The engine refuses while a container or another image needs it."""

    try:
        client.api.remove_image(name)
    except APIError as error:
        return isinstance(error, NotFound)
    except OSError:  # A slow disk outlasts the client's patience. The next build tries again.
        return False
    return True
