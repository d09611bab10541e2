"""One kernel process: started, watched against the caps, and killed with all that it started."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from quill.contract.footprint import descendants, disk_bytes, footprint
from quill.contract.limits import MB, OUTPUT_BYTES
from quill.contract.messages import Start
from quill.contract.wire import ChannelError
from quill.kernel.messages import FromKernel, Open, ToKernel
from quill.kernel.pipe import Pipe
from quill.kernel.spawn import new_kernel

AGENT_MEMORY = 80 * MB
"""Set aside for the agent when DuckDB is sized."""
_MARGIN = 24 * MB
_GLANCE_SECONDS = 0.02
_SURVEY_SECONDS = 0.2
_SEND_SECONDS = 30


class KernelLost(Exception):
    """The kernel has ended or must be ended. The text, which says why, is for the model."""


class KernelProcess:
    def __init__(self, start: Start, loaded: bool) -> None:
        self._start = start
        self._surveyed = time.monotonic()
        self._others = AGENT_MEMORY
        self._pid, ours = new_kernel()
        self._status: int | None = None
        ours.settimeout(_SEND_SECONDS)
        self._pipe: Pipe[FromKernel] = Pipe(ours, FromKernel)
        self.send(Open(start=start, memory=max(start.limits.memory - AGENT_MEMORY, 64 * MB), loaded=loaded))

    def send(self, message: ToKernel) -> None:
        try:
            self._pipe.send(message)
        except OSError:
            raise KernelLost(self._cause_of_death()) from None

    def receive(self, check: Callable[[], None]) -> FromKernel:
        """Wait for the next message, calling `check`, which may raise, all the while."""
        try:
            while True:
                check()
                self._check_caps()
                if self._pipe.ready(_GLANCE_SECONDS):
                    return self._pipe.receive()
                if self._ended():
                    raise EOFError
        except (EOFError, OSError, ChannelError):
            raise KernelLost(self._cause_of_death()) from None

    def kill(self) -> None:
        pid = self._pid
        family = [] if self._ended() else [pid, *descendants(pid)]
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        for member in family:
            with suppress(ProcessLookupError):
                os.kill(member, signal.SIGKILL)
        # The dead count against the process cap until they are waited for.
        for orphans in (*family, -pid):
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(orphans, 0)
        self._pipe.close()

    def _check_caps(self) -> None:
        """Memory can go in an instant, so the kernel's own is read at every glance and the rest less often."""
        limits, pid = self._start.limits, self._pid
        if time.monotonic() - self._surveyed > _SURVEY_SECONDS:
            self._surveyed = time.monotonic()
            rest = footprint([os.getpid(), *(other for other in descendants(os.getpid()) if other != pid)])
            outputs = disk_bytes(Path(self._start.outputs))
            self._others = rest.memory + outputs
            if rest.threads + footprint([pid]).threads > limits.processes * 0.9:
                raise KernelLost(
                    f"It started too many processes or threads (the limit is {limits.processes})."
                )
            if (
                outputs > OUTPUT_BYTES + MB
                or disk_bytes(Path(self._start.scratch)) > self._start.scratch_bytes
            ):
                raise KernelLost("It wrote more to disk than the sandbox allows.")
        if footprint([pid]).memory + self._others > limits.memory - _MARGIN:
            raise KernelLost(self._out_of_memory)

    def _cause_of_death(self) -> str:
        patience = time.monotonic() + 0.5
        while not self._ended() and time.monotonic() < patience:
            time.sleep(0.005)
        return self._out_of_memory if self._status == -signal.SIGKILL else "It made Python exit or crash."

    def _ended(self) -> bool:
        if self._status is None and (waited := os.waitpid(self._pid, os.WNOHANG))[0]:
            self._status = os.waitstatus_to_exitcode(waited[1])
        return self._status is not None

    @property
    def _out_of_memory(self) -> str:
        return (
            f"It ran out of memory (the limit is {self._start.limits.memory // MB} MB; --memory raises it)."
        )
