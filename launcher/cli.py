"""The command line. It imports a command only when that one is run."""

import argparse
import errno
import gc
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from launcher.config.options import Options
from launcher.errors import QuillError, UsageError
from launcher.interrupts import unwind_on_signals
from quill.contract.start_up import no_plugins

COMMANDS = {
    "ask": "answer one question (the default)",
    "chat": "follow-up questions in one warm sandbox",
    "profile": "show how the data is read; no model",
    "replay": "run a report's code again, on the same or new data; no model",
    "show": "read a stored run back, step by step",
    "batch": "answer a file of questions",
    "ui": "serve a web page",
    "eval": "measure how often the answers are right",
    "build": "build the image",
    "doctor": "check the set-up",
    "policy": "print the rules, or check an address against them",
    "audit": "start a sandbox and report what really holds in it",
    "export": "write an SBOM, an sbx kit or a Hugging Face Space",
}
"""Each is a module of `launcher.commands` with `arguments(parser)` and `run(args, options) -> int`."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    # Most objects here come from imports and live to the end, so frequent searches for garbage only cost time.
    gc.set_threshold(50_000)
    no_plugins()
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
        # Python's last search for garbage would only delay the exit, but without it PyTorch reports leaks.
        if "torch" not in sys.modules:
            gc.freeze()
    return status


def _run(words: list[str]) -> int:
    name = None
    try:
        name = take_command(words)
        command, args = parse(name, words)
        return int(command.run(args, _given(args)))
    except QuillError as error:
        from launcher.terminal.console import complain

        complain(error, as_json="--json" in words, one_line=name == "chat")
        return error.exit_status


def _fill_closed_streams() -> None:
    """Otherwise the next file opened, such as a log, would take a closed stream's number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))


def parse(name: str | None, words: list[str]) -> tuple[ModuleType, argparse.Namespace]:
    command = import_module(f"launcher.commands.{name or 'ask'}")
    parser = _parser(name)
    command.arguments(parser)
    return command, parser.parse_intermixed_args(words)


def take_command(words: list[str]) -> str | None:
    """The command is the first word that is neither an option nor an option's value."""
    if not any(word in COMMANDS for word in words):
        return None
    others = _parser(None, add_help=False).parse_known_args(words)[1]
    name = next((word for word in others if not word.startswith("-")), None)
    if name not in COMMANDS or "--" in words[: words.index(name)]:
        return None
    del words[len(words) - 1 - words[::-1].index(name) if others.count(name) == 1 else words.index(name)]
    return name


def _parser(command: str | None, add_help: bool = True) -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog=f"quill-sandbox {command or ''}".strip(),
        usage=None if command else 'quill-sandbox [COMMAND] [options] "question"',
        description=COMMANDS[command]
        if command
        else f"Ask a model about your tables, and get a report with checked figures.\n\ncommands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=add_help,
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_argument("--verbose", action="store_true", help="show every agent's steps and output")
    groups: dict[str, Any] = {}
    for option in fields(Options):
        if settings := dict(option.metadata):
            title = settings.pop("group")
            group = groups[title] = groups.get(title) or parser.add_argument_group(title)
            if option.name == "web":
                settings["action"] = argparse.BooleanOptionalAction
            group.add_argument(f"--{option.name.replace('_', '-')}", default=None, **settings)
    return parser


def _given(args: argparse.Namespace) -> dict[str, Any]:
    values = {option.name: getattr(args, option.name, None) for option in fields(Options)}
    return {name: value for name, value in values.items() if value is not None}
