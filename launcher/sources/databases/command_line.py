"""Takes a database's address out of the command line that other processes can read."""

import ctypes
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_ARGUMENTS_START = 45
"""The position of `arg_start` in /proc/PID/stat, among the fields that follow the command's name."""


def hide_addresses(urls: Sequence[str]) -> None:
    """Overwrite them in /proc/PID/cmdline, which code under the process backend can open. Linux only."""
    with suppress(OSError):
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
        start, end = map(int, fields[_ARGUMENTS_START : _ARGUMENTS_START + 2])
        if 0 < start < end:
            arguments = ctypes.string_at(start, end - start)
            for url in sorted(map(os.fsencode, urls), key=len, reverse=True):
                arguments = arguments.replace(url, b"x" * len(url))
            ctypes.memmove(start, arguments, len(arguments))
