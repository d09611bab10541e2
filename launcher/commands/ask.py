"""Answer one question."""

import argparse
from typing import Any

from launcher.cli import COMMANDS
from launcher.errors import UsageError


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", help="in quotes")


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.sandbox import Sandbox
    from launcher.terminal.console import present
    from launcher.terminal.progress import Display

    _refuse_a_mistyped_command(args.question)
    display = Display(args)
    with Sandbox(**display.hooks, **options) as sandbox:
        with display:
            report = sandbox.ask_once(args.question)
        return present(report, args.json)


def _refuse_a_mistyped_command(question: str) -> None:
    if question.isalpha() and question.islower():
        from difflib import get_close_matches

        if meant := get_close_matches(question, COMMANDS, 1, cutoff=0.8):
            raise UsageError(f"There is no command {question!r}. Did you mean `{meant[0]}`?")
