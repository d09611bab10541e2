"""Answer a file of questions, resuming where an earlier run of it stopped."""

from pathlib import Path

from launcher.batch.summary import Result, Summary
from launcher.config.settings import resolve
from launcher.errors import QuillError
from launcher.runner.jobs import Job, read_jobs
from launcher.runner.journal import open_journal
from launcher.runner.pool import Runner, RunnerConfig
from launcher.runner.progress_bar import ProgressBar


def run_batch(
    file: Path, config: RunnerConfig, restart: bool, quiet: bool
) -> tuple[Summary, Path, QuillError | None]:
    """Return the summary, where it was saved, and why the batch ended early if it did."""
    settings = resolve(config.options)
    jobs = read_jobs(file, Job.model_validate)
    settings.check_model()
    with open_journal(settings.out, "batch", [str(file.resolve()), settings.fresh], restart) as journal:
        with ProgressBar(len(jobs), lambda outcome: outcome.status, quiet) as bar:
            runner = Runner(config, journal, bar.outcome, bar.event)
            outcomes = runner.run(jobs)
        results = [Result(**dict(o), question=job.question) for job, o in zip(jobs, outcomes, strict=True)]
        summary = Summary(error=str(runner.halt or "") or None, tokens=runner.tokens, results=results)
        saved = summary.save(journal.folder)
        if all(outcome.finished for outcome in outcomes):
            journal.discard()
    return summary, saved, runner.halt
