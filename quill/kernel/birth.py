"""How a kernel process comes to be: in a session of its own, with a socket to the agent as its standard input."""

import os
import socket
import sys
import traceback
from typing import NamedTuple


class Child(NamedTuple):
    pid: int
    end: socket.socket


_ready: list[Child] = []


def fork_ahead() -> None:
    """Make the first kernel by forking, which spares it Python's start and pydantic's import.

    Call it before there is any thread, or any descriptor beyond the standard three.
    """
    ours, theirs = socket.socketpair()
    if pid := os.fork():
        theirs.close()
        _ready.append(Child(pid, ours))
        return
    try:
        os.setsid()
        os.dup2(theirs.fileno(), 0)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        ours.close()
        theirs.close()
        from quill.kernel.__main__ import main

        main()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def new_child() -> Child:
    if _ready:
        return _ready.pop()
    ours, theirs = socket.socketpair()
    with theirs:
        streams = [
            (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
        ]
        command = [sys.executable, "-P", "-m", "quill.kernel"]
        return Child(os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsid=True), ours)
