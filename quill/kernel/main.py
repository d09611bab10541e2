"""The kernel's main loop. Its standard input is a socket to the agent."""

import math
import os
import signal
import socket
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

from quill.contract.linux import adopt_orphans
from quill.contract.messages import Progress, Ready
from quill.kernel.messages import LookedUp, Lookup, Open, Rank, Ranked, Run, ToKernel
from quill.kernel.pipe import Pipe
from quill.kernel.preloading import is_worthwhile, preloading
from quill.tables import Catalog

_LIBRARIES = ("numpy", "pandas", "quill.kernel.charts", "quill.kernel.charts.figures")


def main() -> None:
    adopt_orphans()
    # If the engine's cap is reached before the agent notices, it is this process that goes.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    pipe: Pipe[ToKernel] = Pipe(socket.socket(fileno=os.dup(0)), ToKernel)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    request = pipe.receive()
    assert isinstance(request, Open)
    catalog, importer = _open(request, pipe)

    from quill.kernel.interpreter import Interpreter

    interpreter = Interpreter(catalog, Path(request.start.outputs), pipe, expect_charts=not request.loaded)
    os.dup2(nothing, 2)
    with suppress(EOFError):
        while True:
            message = pipe.receive()
            if isinstance(message, Lookup):
                pipe.send(LookedUp(values=catalog.find_values(message.texts, message.columns)))
                continue
            if importer:
                importer.join()
            if isinstance(message, Run):
                pipe.send(interpreter.run(message))
            elif isinstance(message, Rank):
                pipe.send(Ranked(scores=catalog.rank_tables(message.question)))
            else:
                interpreter.warm_up(until=pipe.ready)


def _open(request: Open, pipe: Pipe[ToKernel]) -> tuple[Catalog, Thread | None]:
    """Return the tables, and a thread that may still be importing a library."""
    start = request.start
    temporary = Path(start.scratch, "kernel")
    temporary.mkdir(exist_ok=True)
    tempfile.tempdir = str(temporary)
    os.chdir(start.outputs)
    # Libraries size their pools from the host's cores, and threads count against the process cap.
    store, threads = Path(start.scratch), min(math.ceil(start.limits.cpus), 16)
    os.environ.update(OMP_NUM_THREADS=str(threads), OPENBLAS_NUM_THREADS=str(threads))
    reopen = partial(Catalog.reopen, store, memory=request.memory, threads=threads)
    load = partial(
        Catalog.load,
        start.data,
        store,
        start.read_options,
        memory=request.memory,
        threads=threads,
        head=start.head,
        skipped=start.skipped,
        private=start.private,
        progress=lambda text: pipe.send(Progress(event="status", text=text)),
    )
    if request.loaded:
        return reopen(), None
    importer = None
    if is_worthwhile(start):
        importer = _load_in_child(load, start.limits.cpus)
    catalog = reopen() if importer else load()
    pipe.send(Ready(profile=catalog.profile))
    return catalog, importer


def _load_in_child(load: Callable[[], Catalog], cpus: float) -> Thread:
    """Load in a process of its own, and return the thread that imports meanwhile. If that one dies, so does this."""
    if not (loader := os.fork()):
        try:
            load().close()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    with preloading(_LIBRARIES, cpus, window=0.1) as importer:
        status = os.waitstatus_to_exitcode(os.waitpid(loader, 0)[1])
    if status == -signal.SIGKILL:
        signal.raise_signal(signal.SIGKILL)
    if status:
        os._exit(1)
    return importer
