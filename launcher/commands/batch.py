"""Answer a file of questions, side by side."""

import argparse
import sys

from launcher.batch.run import run_batch
from launcher.boundary.text import clean
from launcher.config.options import Options
from launcher.runner.pool import RunnerConfig
from launcher.terminal.console import emit, emit_json


def run(args: argparse.Namespace, options: Options) -> int:
    config = RunnerConfig(args.jobs, args.budget, options)
    summary, saved, halt = run_batch(args.file, config, args.restart, args.quiet)
    if args.json:
        emit_json(summary.as_json())
    else:
        emit(f"{summary.as_text()}\nSummary: {clean(str(saved))}")
    if not all(result.finished for result in summary.results):
        advice = "Run the same command again to resume; finished questions are not asked again."
        print(clean(f"{halt or ''}\n{advice}".strip()), file=sys.stderr)
    if halt:
        return halt.exit_status
    return 0 if all(result.status in ("answered", "unanswerable") for result in summary.results) else 1
