"""Answer one question."""

import argparse

from launcher.commands.usage import COMMANDS
from launcher.config.options import Options
from launcher.errors import UsageError
from launcher.sandbox import Sandbox
from launcher.sources.copies import is_address
from launcher.terminal.console import present
from launcher.terminal.progress import Display


def run(args: argparse.Namespace, options: Options) -> int:

    _refuse_a_mistyped_command(args.question)
    display = Display(args)
    with Sandbox(**display.hooks, **options) as sandbox:
        with display:
            report = sandbox.ask_once(args.question)
        return present(report, args.json)


def _refuse_a_mistyped_command(question: str) -> None:
    if is_address(question) and not question.lower().startswith("http"):
        raise UsageError("The question is an address. Put --data before it, and the question after it.")
    if question.isalpha() and question.islower():
        from difflib import get_close_matches  # Few questions are one word.

        if meant := get_close_matches(question, COMMANDS, 1, cutoff=0.8):
            raise UsageError(f"There is no command {question!r}. Did you mean `{meant[0]}`?")
