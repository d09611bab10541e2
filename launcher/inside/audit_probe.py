"""What a process in the team's place can do. It runs inside a sandbox, on the standard library alone."""

import ctypes
import fcntl
import hashlib
import os
import platform
import socket
import struct
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

_PR_GET_NO_NEW_PRIVS = 39
_SIOCGIFFLAGS, _IFF_UP = 0x8913, 1


def probe(port: int, protected: list[str], secret: list[str], outputs: str, allowlist: str) -> dict[str, Any]:
    """Report what this process can do. `port` is the launcher's own listener, the only address that is tried."""
    status = dict(line.split(":", 1) for line in _read("/proc/self/status").splitlines())
    mounts = [line.split() for line in _read("/proc/self/mounts").splitlines()]
    space = os.statvfs(outputs)
    return {
        "uid": os.geteuid(),
        "gid": os.getegid(),
        "capabilities": {name: int(value, 16) for name, value in status.items() if name.startswith("Cap")},
        "no_new_privileges": ctypes.CDLL(None).prctl(_PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1,
        "seccomp": status.get("Seccomp", "").strip() == "2",
        "mounts": {mount[1]: f"{mount[2]}, {mount[3].partition(',')[0]}" for mount in mounts},
        "writes": {path: _refusal(_write, path) for path in (*protected, sys.prefix)},
        "reads": {path: _refusal(_open, path) for path in (*secret, f"/proc/{os.getppid()}/environ")},
        "socket": _refusal(lambda family: socket.socket(family).close(), socket.AF_INET),
        "connection": _refusal(lambda to: socket.create_connection(to, 2).close(), ("127.0.0.1", port)),
        "interfaces": _interfaces(),
        "environment": dict(os.environ),
        "caps": cgroup_caps() | {"outputs": space.f_blocks * space.f_frsize},
        "python": platform.python_version(),
        "kernel": platform.release(),
        "packages": _packages(),
        "allowlist": hashlib.sha256(text.encode()).hexdigest() if (text := _read(allowlist)) else None,
    }


def _packages() -> dict[str, str]:
    """Landlock lets a confined team list Quill's own metadata, but not read it."""
    listed = (distribution.metadata for distribution in metadata.distributions())
    return {fields["Name"]: fields["Version"] for fields in listed if "Name" in fields}


def _read(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text()
    return ""


def _refusal(attempt: Callable[[Any], object], target: object) -> str | None:
    """The system's reason, or None if the attempt succeeded."""
    try:
        attempt(target)
    except OSError as error:
        return str(error.strerror or error)
    return None


def _open(path: str, flags: int = os.O_RDONLY) -> None:
    os.close(os.open(path, flags | os.O_NONBLOCK))


def _write(path: str) -> None:
    """Try a write. Even where it succeeds, nothing is changed."""
    if Path(path).is_dir():
        tempfile.TemporaryFile(dir=path).close()
    else:
        _open(path, os.O_WRONLY)


def _interfaces() -> list[str] | None:
    """Those that are up; some kernels give every namespace tunnel devices that are down."""
    with suppress(OSError), socket.socket() as handle:
        return [name for _, name in socket.if_nameindex() if _flags(handle, name) & _IFF_UP]
    return None


def _flags(handle: socket.socket, interface: str) -> int:
    reply = fcntl.ioctl(handle, _SIOCGIFFLAGS, interface.encode().ljust(40, b"\0"))
    return int(struct.unpack_from("16xH", reply)[0])


def cgroup_caps() -> dict[str, float | None]:
    """From cgroup version 2, or else 1. None where there is no cap."""
    memory = _number("memory.max", "memory/memory.limit_in_bytes")
    swap, both = _number("memory.swap.max"), _number("memory/memory.memsw.limit_in_bytes")
    if both and memory:
        swap = both - memory
    if swap is None and len(_read("/proc/swaps").splitlines()) == 1:
        swap = 0
    quota = _number("cpu.max", "cpu/cpu.cfs_quota_us")
    period = _number("cpu.max", word=1) or _number("cpu/cpu.cfs_period_us")
    cpus = quota / period if quota and period else None
    return {"memory": memory, "swap": swap, "cpus": cpus, "processes": _number("pids.max", "pids/pids.max")}


def _number(*names: str, word: int = 0) -> int | None:
    for name in names:
        with suppress(IndexError, ValueError):
            if 0 <= (number := int(_read(f"/sys/fs/cgroup/{name}").split()[word])) < 1 << 62:
                return number
    return None
