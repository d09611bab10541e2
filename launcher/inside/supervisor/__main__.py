"""Start the team, relay the launcher's messages to it, and end it when the launcher goes."""

import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from launcher.inside.supervisor.caps import Caps
from launcher.inside.supervisor.config import REFUSED, SupervisorConfig
from quill.contract.footprint import descendants
from quill.contract.linux import adopt_orphans, hide_memory

_CHECK_SECONDS = 0.2


def main(config: SupervisorConfig) -> int:
    hide_memory()
    adopt_orphans()
    signals = _signal_pipe()
    theirs, feed = os.pipe()
    try:
        team = os.fork()
        if team == 0:
            _become_team(config, theirs)
        os.close(theirs)
        return _attend(team, feed, signals, Caps(config))
    finally:
        _kill_all()
        if config.remove:
            _remove(config.remove)


def _become_team(config: SupervisorConfig, channel: int) -> NoReturn:
    try:
        os.dup2(channel, 0)
        os.setsid()
        home = Path(config.scratch, "home")
        home.mkdir(exist_ok=True)
        os.chdir(home)
        # The disk is only watched, and one call can allocate more than it holds.
        for limit, most in ((resource.RLIMIT_FSIZE, config.disk), (resource.RLIMIT_CORE, 0)):
            with suppress(ValueError):
                resource.setrlimit(limit, (most, most))
        if config.confine:
            from launcher.inside.supervisor.confine import confine

            confine(config)
        os.execve(config.command[0], config.command, os.environ | {"HOME": str(home), "TMPDIR": str(home)})
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        os._exit(REFUSED)


def _attend(team: int, feed: int, signals: int, caps: Caps) -> int:
    """Standard input is always drained, so that its end is seen even if the team has stopped reading."""
    os.set_blocking(feed, False)
    unsent = bytearray()
    checked = time.monotonic()
    while True:
        readable, writable, _ = select.select([0, signals], [feed] if unsent else [], [], _CHECK_SECONDS)
        if 0 in readable:
            data = os.read(0, 1 << 20)
            if not data:
                return 0
            unsent += data
        if writable:
            try:
                del unsent[: os.write(feed, unsent)]
            except BrokenPipeError:
                unsent.clear()
        if signals in readable:
            if signal.SIGTERM in os.read(signals, 4096):
                return 0
            if (status := _reap().get(team)) is not None:
                return status
        if time.monotonic() - checked >= _CHECK_SECONDS:
            checked = time.monotonic()
            if breach := caps.breach(len(unsent)):
                print(f"\n{breach}", file=sys.stderr, flush=True)
                return 1


def _signal_pipe() -> int:
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return reading


def _reap() -> dict[int, int]:
    ended = {}
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            status = os.waitstatus_to_exitcode(child[1])
            ended[child[0]] = status if status >= 0 else 128 - status
    return ended


def _kill_all() -> None:
    """By group as well as by number, because a process that keeps forking outruns any list."""
    with suppress(ChildProcessError):
        while True:
            for pid in descendants(os.getpid()):
                with suppress(OSError):
                    if (group := os.getpgid(pid)) != os.getpgid(0):
                        os.killpg(group, signal.SIGKILL)
                    os.kill(pid, signal.SIGKILL)
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            time.sleep(0.002)


def _remove(folder: str) -> None:
    """The team can leave folders that its user may not list, or that are too deep for `shutil`."""
    for tool in (("chmod", "-R", "u+rwX"), ("rm", "-rf")):
        os.waitpid(os.posix_spawnp(tool[0], [*tool, "--", folder], {}), 0)


if __name__ == "__main__":
    sys.exit(main(SupervisorConfig.parse(sys.argv[1])))
