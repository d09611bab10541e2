"""Run a report's code again."""

import argparse

from launcher.config.options import Options
from launcher.runs.replay import replay
from launcher.terminal.console import present
from launcher.terminal.progress import Display


def run(args: argparse.Namespace, options: Options) -> int:
    with Display(args) as display:
        report = replay(args.run_dir, rewrite=args.rewrite, on_event=display, **options)
    return present(report, args.json)
