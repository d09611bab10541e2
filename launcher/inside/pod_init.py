"""The first process of each container in a pod.

A node writes the output of a container's first process to its logs. So the first process only waits, and the
work is done by a second, which the launcher starts with `exec` and whose streams are kept nowhere.
"""

import os
import signal
import sys
import time
from pathlib import Path

from quill.contract.linux import hide_memory

PID_FOLDER = "/pids"
_ABANDONED_SECONDS = 30
_CHECK_SECONDS = 0.2


def wait(role: str) -> None:
    """Last as long as the second process does. If none comes, the launcher has died."""
    hide_memory()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    link, limit = Path(PID_FOLDER, role), time.monotonic() + _ABANDONED_SECONDS
    while not link.is_symlink():
        if time.monotonic() > limit:
            sys.exit("No launcher came.")
        time.sleep(_CHECK_SECONDS)
    process = Path("/proc", link.readlink())
    while process.exists():
        time.sleep(_CHECK_SECONDS)


def run_command(role: str, *command: str) -> None:
    Path(PID_FOLDER, role).symlink_to(str(os.getpid()))
    os.execvp(command[0], command)


if __name__ == "__main__":
    (run_command if sys.argv[2:] else wait)(*sys.argv[1:])
