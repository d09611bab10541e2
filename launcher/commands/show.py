"""Read a stored run back."""

import argparse

from launcher.config.options import Options
from launcher.render.terminal import steps_text
from launcher.runs.store import load_report
from launcher.terminal.console import emit, present


def run(args: argparse.Namespace, options: Options) -> int:

    report = load_report(args.run_dir)
    if not args.json:
        emit(steps_text(report) + "\n")
    present(report, args.json)
    return 0
