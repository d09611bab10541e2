"""Run a report's code again."""

import argparse
from typing import Any

from launcher.terminal.console import present
from launcher.terminal.progress import Display


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", metavar="RUN_DIR")


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.runs.replaying import replay

    with Display(args) as display:
        report = replay(args.run_dir, on_event=display, **options)
    return present(report, args.json)
