"""Shut this process in, and prove it, before the team's code replaces it."""

import ctypes
import os
import socket
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from launcher.inside.supervisor import landlock, seccomp
from launcher.inside.supervisor.config import SupervisorConfig

_SYSTEM = (
    "/usr /bin /lib /lib64 /proc /sys/devices/system /sys/fs/cgroup /dev/urandom /dev/zero /etc/ld.so.cache "
    "/etc/passwd /etc/localtime /etc/mime.types /etc/fonts /var/cache/fontconfig"
)
_CAPABILITY_VERSION = 0x20080522


class ExposedError(Exception):
    pass


def confine(config: SupervisorConfig) -> None:
    _drop_capabilities()
    seccomp.restrict()
    if landlock.version():
        landlock.restrict(_paths(config))
    if exposed := next(_exposures(config), None):
        lacking = "" if landlock.version() else " This kernel has no Landlock."
        raise ExposedError(f"The model's code could {exposed}.{lacking}")


def _drop_capabilities() -> None:
    header = ctypes.create_string_buffer(struct.pack("=Ii", _CAPABILITY_VERSION, 0))
    if ctypes.CDLL(None, use_errno=True).capset(header, bytes(24)):
        raise OSError(ctypes.get_errno(), "Capabilities could not be dropped")


def _paths(config: SupervisorConfig) -> Iterator[tuple[str, int]]:
    # A checkout may hold a .env, so of its root only the listing that an import needs is allowed.
    packages = Path(__file__).parents[3]
    yield str(packages), landlock.LIST
    python = (sys.prefix, sys.base_prefix, str(packages / "quill"))
    for path in (*_SYSTEM.split(), *python, *config.readable):
        yield path, landlock.READ
    for path in (config.scratch, config.outputs, os.devnull):
        yield path, landlock.WRITE


def _exposures(config: SupervisorConfig) -> Iterator[str]:
    for family in (socket.AF_INET, socket.AF_INET6, socket.AF_UNIX):
        try:
            socket.socket(family).close()
        except OSError:
            continue
        yield "use the network"
    for path in config.secret:
        if _opens(path, os.O_RDONLY):
            yield f"read {path}"
    for path in config.guarded:
        if _writable(path):
            yield f"write to {path}"


def _writable(path: str) -> bool:
    """Landlock answers only a real attempt, and these leave no trace."""
    if not landlock.version():
        return os.access(path, os.W_OK)
    return _opens(path, os.O_WRONLY | (os.O_TMPFILE if Path(path).is_dir() else 0))


def _opens(path: str, flags: int) -> bool:
    try:
        os.close(os.open(path, flags | os.O_NONBLOCK))
    except OSError:
        return False
    return True
