"""Answer one question."""

import argparse
from typing import Any


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", help="in quotes")


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.sandbox import Sandbox
    from launcher.terminal.console import present
    from launcher.terminal.progress import Display

    display = Display(args)
    with Sandbox(**display.hooks, **options) as sandbox:
        with display:
            report = sandbox.ask_once(args.question)
        return present(report, args.json)
