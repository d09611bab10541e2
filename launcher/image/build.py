"""One run of the engine's builder."""

import io
import re
import tarfile
from collections import deque
from collections.abc import Callable

import docker

from launcher.errors import UnavailableError
from launcher.image import host
from launcher.image.base import ensure_base

COLOUR = re.compile(r"\x1b\[\d+m")
# Docker counts the steps of the whole build. Podman counts the stages, and the steps within each.
_STEP = re.compile(r"(?:Step (\d+/\d+) |\[(\d+/\d+)\] STEP \d+/\d+): (.*)")
SLOW_STEPS = {
    "RUN sh /build/packages": "Installing Debian's packages",
    "RUN sh /build/system": "Finishing the system",
    "RUN sh /build/venv": "Installing Python packages",
    "RUN [": "Finishing the Python packages",
    "COPY . ": "Adding Quill's source",
    "COPY --from=system": "Copying the system into the image",
    "COPY --from=venv": "Copying the Python packages into the image",
}


def build(
    client: docker.DockerClient,
    progress: Callable[[str], None],
    files: dict[str, bytes],
    target: str,
    reference: str,
    use_cache: bool = True,
) -> list[str]:
    """Build `files` as `reference`, and return the ids of the images that its stages leave behind."""
    remapped = "name=userns" in (client.info().get("SecurityOptions") or ())
    events = client.api.build(
        fileobj=_archive(files | host.settings_files()),
        custom_context=True,
        tag=reference,
        buildargs={"BASE": ensure_base(client, progress), "TARGET": target, **host.proxy_arguments()},
        # A mirror or proxy may be on the host's loopback, or known only to its resolver.
        # An engine with userns-remap refuses to share the host's network.
        network_mode=None if remapped else "host",
        nocache=not use_cache,
        rm=True,
        forcerm=True,
        decode=True,
    )
    stages: list[str] = []
    log: deque[str] = deque(maxlen=15)
    announcement = ""
    for event in events:
        if "error" in event:
            raise UnavailableError(
                "The image failed to build:\n" + "\n".join([*log, event["error"]]) + "\n"
                "Check that Debian's and Python's packages can be downloaded from this machine and that "
                "the disk has 3 GB free, then run `quill-sandbox build`."
            )
        if "aux" in event:
            stages.append(event["aux"]["ID"])
        for line in filter(str.strip, COLOUR.sub("", event.get("stream", "")).splitlines()):
            log.append(line)
            if step := _STEP.match(line):
                doing = next((text for start, text in SLOW_STEPS.items() if step[3].startswith(start)), "")
                announcement = doing and f"{doing} (step {step[1] or step[2]})"
                # A RUN says at once whether it is cached. A COPY says nothing until it is done.
                if step[3].startswith("RUN"):
                    continue
            if announcement and "Using cache" not in line:
                progress(announcement)
            announcement = ""
    return stages[:-1]


def _archive(files: dict[str, bytes]) -> io.BytesIO:
    """Pack the build context. Times and owners are left out, so that every checkout shares the builder's cache."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    archive.seek(0)
    return archive
