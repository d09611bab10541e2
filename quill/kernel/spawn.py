"""Starts a kernel process, in a session of its own and with a socket to the agent as its standard input."""

import os
import socket
import sys
import traceback
from typing import NamedTuple

from quill.start_up import importing


class Child(NamedTuple):
    pid: int
    connection: socket.socket


_forked: list[Child] = []


def fork_first_kernel() -> None:
    """Make the first kernel by forking, which spares it Python's start and pydantic's import.

    Call it before there is any thread, or any descriptor beyond the standard three.
    """
    ours, theirs = socket.socketpair()
    if pid := os.fork():
        theirs.close()
        _forked.append(Child(pid, ours))
        return
    try:
        os.setsid()
        os.dup2(theirs.fileno(), 0)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        ours.close()
        theirs.close()
        run_kernel()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def run_kernel() -> None:
    with importing():
        from quill.kernel.main import main

    main()


def new_kernel() -> Child:
    if _forked:
        return _forked.pop()
    ours, theirs = socket.socketpair()
    with theirs:
        streams = [
            (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
        ]
        command = [sys.executable, "-P", "-m", "quill.kernel"]
        return Child(os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsid=True), ours)
