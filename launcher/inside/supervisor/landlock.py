"""Landlock: this process and its children reach only the listed paths, and no process outside them."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1

EXECUTE, WRITE_FILE, READ_FILE, LIST, TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
READ = EXECUTE | READ_FILE | LIST
_MAKE_DEVICE, _DEVICE_IOCTL = 1 << 6 | 1 << 11, 1 << 15
WRITE = ~(_MAKE_DEVICE | _DEVICE_IOCTL)
_OF_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
_SCOPE_SOCKETS_AND_SIGNALS = 0b11

_libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """Return the kernel's Landlock version, or 0 if it has none."""
    return max(int(_libc.syscall(_CREATE_RULESET, None, 0, 1)), 0)


def restrict(rules: Iterable[tuple[str, int]]) -> None:
    """Apply Landlock. Each rule is a path and the access below it. Paths that don't exist are passed over."""
    abi = version()
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
    attributes = struct.pack("=QQQ", handled, 0, _SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0)
    ruleset = _call(_CREATE_RULESET, attributes, len(attributes), 0)
    for path, access in rules:
        try:
            target = os.open(path, os.O_PATH)
        except OSError:
            continue
        possible = handled if stat.S_ISDIR(os.fstat(target).st_mode) else handled & _OF_A_FILE
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", access & possible, target), 0)
        os.close(target)
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _call(number: int, *arguments: object) -> int:
    result = int(_libc.syscall(number, *arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock failed: {os.strerror(ctypes.get_errno())}")
    return result
