"""The command line. It imports a command only when that one is run."""

import argparse
import errno
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any

from launcher.commands.usage import COMMANDS, parse, take_command
from launcher.config.options import OPTIONS
from launcher.errors import QuillError, UsageError
from launcher.interrupts import unwind_on_signals


def main(argv: Sequence[str] | None = None) -> int:
    # Most objects here come from imports and live to the end, so frequent searches for garbage only cost time.
    gc.set_threshold(50_000)
    # Before its first validator, pydantic would read every installed package's metadata to look for plugins.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    unwind_on_signals()
    _fill_closed_streams()
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv) or ["--help"])
        sys.stdout.flush()
    except KeyboardInterrupt as interrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 128 + int(getattr(interrupt, "number", 2))
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT):
            raise
        # Python would try to write the rest again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:
            return 141
        print(f"The output could not be written: {error.strerror}. Make room and try again.", file=sys.stderr)
        return 1
    finally:
        # Python's last search for garbage would only delay the exit.
        gc.freeze()
    return status


def _run(words: list[str]) -> int:
    name = None
    try:
        name = take_command(words)
        args = parse(name, words)
        options = {key: value for key, value in vars(args).items() if key in OPTIONS and value is not None}
        command = import_module(f"launcher.commands.{name or 'ask'}")
        with _data_as_files(name or "ask", args, options) as options:
            return int(command.run(args, options))
    except QuillError as error:
        from launcher.terminal.console import print_error  # It loads pydantic, which `--help` does without.

        print_error(error, as_json="--json" in words, one_line=name == "chat")
        return error.exit_status


@contextmanager
def _data_as_files(name: str, args: argparse.Namespace, options: dict[str, Any]) -> Iterator[Any]:
    """Copy a pipe or a database once for the whole command, so that every question of a batch sees the same data."""
    # These load pydantic too.
    from launcher.sources.copies import as_files, is_pipe
    from launcher.terminal.progress import Display

    if "data" not in COMMANDS[name].options:
        yield options
        return
    if paths := vars(args).get("paths"):
        options = options | {"data": [*options.get("data", ()), *paths]}
    piped = any(map(is_pipe, options.get("data", ())))
    if piped and (name == "mcp" or (name == "chat" and not sys.stderr.isatty())):
        raise UsageError(f"`{name}` reads its questions from standard input, so --data - can't. Pass a file.")
    with ExitStack() as copies:
        with Display(args) as display:
            chosen = copies.enter_context(as_files(options, display))
        if piped and sys.stderr.isatty():
            # The pipe is used up, so questions and approvals come from the terminal.
            with suppress(OSError), open("/dev/tty") as terminal:  # noqa: PTH123
                os.dup2(terminal.fileno(), 0)
        yield chosen


def _fill_closed_streams() -> None:
    """Open /dev/null for each closed standard stream, or the next file opened would take its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
