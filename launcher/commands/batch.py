"""Answer a file of questions, each in a fresh sandbox."""

import argparse
import sys
from pathlib import Path
from typing import Any

from launcher.batch.flags import add_runner_flags


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.jsonl", help='{"question": …, "data": …} a line')
    add_runner_flags(parser)


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.batch.bar import Bar
    from launcher.batch.jobs import Job, read_jobs
    from launcher.batch.journal import open_journal
    from launcher.batch.runner import Plan, Runner
    from launcher.batch.summary import Result, Summary
    from launcher.config.options import Options
    from launcher.config.settings import resolve
    from launcher.render.text import clean
    from launcher.terminal.console import emit, emit_json

    settings = resolve(Options(**options))
    jobs = read_jobs(args.file, Job.model_validate)
    settings.check_model()
    identity = [str(args.file.resolve()), settings.fresh]
    with open_journal(settings.out, "batch", identity, args.restart) as journal:
        with Bar(len(jobs), lambda outcome: outcome.status, args.quiet) as bar:
            runner = Runner(Plan(args.jobs, args.budget, options), journal, bar.outcome, bar.event)
            outcomes = runner.run(jobs)
        results = [Result(**dict(o), question=job.question) for job, o in zip(jobs, outcomes, strict=True)]
        summary = Summary(error=str(runner.halt or "") or None, tokens=runner.tokens, results=results)
        saved = summary.save(journal.folder)
        if finished := all(outcome.finished for outcome in outcomes):
            journal.discard()
    if args.json:
        emit_json(summary.as_json())
    else:
        emit(f"{summary.as_text()}\nSummary: {clean(str(saved))}")
    if not finished:
        advice = "Run the same command again to resume; finished questions are not asked again."
        print(clean(f"{runner.halt or ''}\n{advice}".strip()), file=sys.stderr)
    if runner.halt:
        return runner.halt.exit_status
    return 0 if all(outcome.status in ("answered", "unanswerable") for outcome in outcomes) else 1
