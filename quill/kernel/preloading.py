"""Imports libraries while the tables load, if the load leaves a CPU idle.

The first model call waits for the load, so the imports take no CPU that it is using.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from threading import Event, Thread

from quill.contract.footprint import descendants
from quill.contract.limits import MB
from quill.contract.messages import Start
from quill.start_up import importing

_LEAST_INPUT = MB // 2
_LEAST_MEMORY = 1024 * MB
_IDLE_CPUS = 0.7


def is_worthwhile(start: Start) -> bool:
    """Small files load at once, and under small caps the load needs all the CPU and memory."""
    if start.limits.cpus <= 1 or start.limits.memory < _LEAST_MEMORY or not start.team:
        return False
    with suppress(OSError):
        return sum(Path(file.path).stat().st_size for file in start.data) >= _LEAST_INPUT
    return False


@contextmanager
def preloading(modules: Sequence[str], cpus: float, window: float) -> Iterator[Thread]:
    """Within the block, a thread imports the next module whenever a CPU has been idle for `window` seconds."""
    ended, waiting = Event(), list(modules)
    cpus = min(cpus, os.cpu_count() or 1)

    def work() -> None:
        while waiting and not ended.is_set():
            began, used = time.monotonic(), _children_cpu_seconds()
            if not ended.wait(window):
                while waiting and cpus - _load_since(began, used) >= _IDLE_CPUS and not ended.is_set():
                    began, used = time.monotonic(), _children_cpu_seconds()
                    with importing():
                        import_module(waiting.pop(0))

    thread = Thread(target=work, daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        ended.set()


def _load_since(began: float, used: float) -> float:
    return (_children_cpu_seconds() - used) / (time.monotonic() - began)


def _children_cpu_seconds() -> float:
    ticks = 0
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")
