"""The past answers and conversations in an output folder."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from launcher.errors import UsageError
from launcher.runs.store import load_report, project_of, report_files
from quill.contract.report import Report

_TURN_ID = re.compile(r"(quill-[0-9a-f]{16})-[0-9a-f]+")


def past_runs(
    out: Path, words: Sequence[str] = (), on_damaged: Callable[[UsageError], None] = lambda _: None
) -> list[Report]:
    """Return the runs whose question or answer holds all the words, newest first."""
    found = []
    for file in _newest_first(out):
        try:
            report = load_report(file)
        except UsageError as error:
            on_damaged(error)
            continue
        if holds(report, words):
            found.append(report)
    return found


def holds(report: Report, words: Sequence[str]) -> bool:
    """Tell whether the question, the answer or the run folder's name has each of the words."""
    name = report.turn or Path(report.run_dir).name
    text = " ".join([report.question, *report.findings, *report.caveats, name]).casefold()
    return all(word.casefold() in text for word in words)


def conversations(out: Path) -> list[list[Report]]:
    """Return the turns of each conversation, the one that was last added to first."""
    runs = [report for report in past_runs(out) if not report.replay]
    by_id = {report.turn: report for report in runs}
    continued = {turn for report in runs for turn in report.earlier_turns}
    return [
        [*(by_id[turn] for turn in last.earlier_turns if turn in by_id), last]
        for last in runs
        if last.turn not in continued
    ]


def latest(out: Path) -> Report:
    """Return the last question that was asked."""
    for file in _newest_first(out):
        if not (report := load_report(file)).replay:
            return report
    raise UsageError(f"{out} holds no conversation to resume. Name a run folder, or its project with --out.")


def turns_to(last: Report) -> list[Report]:
    """Return the turns of a conversation that are still beside this one, and then itself."""
    out = project_of(last.run_dir)
    return [*(report for turn in last.earlier_turns for report in _with_id(out, turn)), last]


def current(report: Report) -> Report:
    """Return an answer from where it is now: an identical run moves it into `attempts/`."""
    return next(_with_id(project_of(report.run_dir), report.turn), report)


def _with_id(out: Path, turn: str) -> Iterator[Report]:
    if named := _TURN_ID.fullmatch(turn):
        for file in report_files(out, named[1]):
            with suppress(UsageError):
                if (report := load_report(file)).turn == turn:
                    yield report
                    return


def _newest_first(out: Path) -> list[Path]:
    """Order by the time in each report, since copying a folder changes its files' times."""
    dated = []
    for file in report_files(out, "quill-*"):
        with suppress(OSError):
            created = re.search(rb'"created": ?"([^"]*)"', file.read_bytes())
            dated.append((created[1] if created else b"", file.stat().st_mtime_ns, file))
    return [file for *_, file in sorted(dated, reverse=True)]
