"""The kernel's main loop. Its standard input is a socket to the agent."""

import math
import os
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from quill.contract.linux import adopt_orphans
from quill.contract.messages import Progress, Ready
from quill.kernel.messages import LookedUp, Lookup, Open, Rank, Ranked, Run, ToKernel
from quill.kernel.pipe import Pipe
from quill.tables import Catalog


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
    catalog = _open(request, pipe)

    from quill.kernel.interpreter import Interpreter

    interpreter = Interpreter(catalog, Path(request.start.outputs), pipe, expect_charts=not request.loaded)
    os.dup2(nothing, 2)
    with suppress(EOFError):
        while True:
            message = pipe.receive()
            if isinstance(message, Run):
                pipe.send(interpreter.run(message))
            elif isinstance(message, Lookup):
                pipe.send(LookedUp(values=catalog.find_values(message.texts, message.columns)))
            elif isinstance(message, Rank):
                pipe.send(Ranked(scores=catalog.rank_tables(message.question)))
            else:
                interpreter.warm_up(until=pipe.ready)


def _open(request: Open, pipe: Pipe[ToKernel]) -> Catalog:
    start = request.start
    temporary = Path(start.scratch, "kernel")
    temporary.mkdir(exist_ok=True)
    tempfile.tempdir = str(temporary)
    os.chdir(start.outputs)
    # Libraries size their pools from the host's cores, and threads count against the process cap.
    store, threads = Path(start.scratch), min(math.ceil(start.limits.cpus), 16)
    os.environ.update(OMP_NUM_THREADS=str(threads), OPENBLAS_NUM_THREADS=str(threads))
    if request.loaded:
        return Catalog.reopen(store, memory=request.memory, threads=threads)
    catalog = Catalog.load(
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
    pipe.send(Ready(profile=catalog.profile))
    return catalog
