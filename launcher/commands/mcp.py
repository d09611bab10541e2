"""Serve Quill's tools to an MCP client on standard input and output."""

import argparse
from collections.abc import Callable
from contextlib import closing
from queue import SimpleQueue
from threading import Thread

from launcher import extras
from launcher.config.options import Options
from launcher.mcp.project import Project


def run(args: argparse.Namespace, options: Options) -> int:
    """Serve until the client leaves.

    The sandbox is used from this thread, which is the one that a signal interrupts.
    """
    extras.require("mcp")
    jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def serve() -> None:
        try:
            from launcher.mcp import server  # An extra, imported while the sandbox starts.

            server.serve(project, jobs.put)
        finally:
            project.stop()
            jobs.put(None)

    with closing(Project(options)) as project:
        Thread(target=serve, daemon=True).start()
        project.warm_up()
        while job := jobs.get():
            job()
    return 0
