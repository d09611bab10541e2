"""Read a stored run back."""

import argparse
from pathlib import Path
from typing import Any

from launcher.terminal.console import emit, present


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", metavar="RUN_DIR", type=Path)


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.render.terminal import steps_text
    from launcher.runs.store import load_report

    report = load_report(args.run_dir)
    if not args.json:
        emit(steps_text(report) + "\n")
    present(report, args.json)
    return 0
