"""Follow-up questions in one warm sandbox."""

import argparse
import io
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from launcher.boundary.inputs import NOTES
from launcher.boundary.text import one_line, shorten
from launcher.config.options import Options
from launcher.errors import QuillError, UsageError
from launcher.sandbox import Sandbox
from launcher.terminal.console import present, print_error
from launcher.terminal.progress import Display
from quill.contract.report import Report


def run(args: argparse.Namespace, options: Options) -> int:
    display, status = Display(args), 0
    with Sandbox(resume=args.resume, **display.hooks, **options) as sandbox:
        with display:
            sandbox.prepare()
        if sandbox.turns and not args.quiet:
            print(_recap(sandbox.turns), end="\n\n", file=sys.stderr)
        for question in _questions():
            try:
                if (words := question.split(maxsplit=1))[0].lower() == "/remember":
                    sandbox.remember("".join(words[1:]))
                    print(f"Added to {sandbox.settings.out / NOTES}", file=sys.stderr)
                    continue
                with display, _ctrl_c_calls(sandbox.stop, display.stop):
                    report = sandbox.ask(question)
            except QuillError as error:
                # A person can wait out a fault or mend it, while a pipe's other lines would fail alike.
                if not (isinstance(error, UsageError) or sys.stdin.isatty()):
                    raise
                print_error(error, args.json, one_line=True)
                status = max(status, error.exit_status)
                continue
            status = max(status, present(report, args.json, one_line=True))
            if not args.json:
                print()
    return 0 if sys.stdin.isatty() else status


def _recap(turns: list[Report]) -> str:
    lines = ["Resumed after:"]
    for turn in turns:
        texts = (f"? {turn.question}", " ".join(turn.findings) or "(not answered)")
        lines += [f"  {shorten(one_line(text), 200)}" for text in texts]
    return "\n".join(lines)


def _questions() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    typed = sys.stdin.isatty() and sys.stdout.isatty()
    if typed:
        import readline  # noqa: F401

        print("Ask about your data. `/remember TEXT` keeps a definition for every later question.")
        print("Ctrl-C stops a question; Ctrl-D or `exit` ends the conversation.")
    try:
        while (line := input("? " if typed else "").lstrip("\ufeff").strip()).lower() not in ("exit", "quit"):
            if line:
                yield line
    except EOFError:
        return


@contextmanager
def _ctrl_c_calls(*stops: Callable[[], None]) -> Iterator[None]:
    """At a terminal, the first Ctrl-C ends the question and keeps the conversation."""
    usual = signal.getsignal(signal.SIGINT)

    def once(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        for stop in stops:
            stop()

    if sys.stdin.isatty():
        signal.signal(signal.SIGINT, once)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
