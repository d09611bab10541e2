"""List and search the past answers."""

import argparse
import json
import os
import sys
from datetime import datetime

from launcher.boundary.text import one_line, shorten
from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.runs.history import past_runs
from launcher.terminal.console import emit, emit_json
from quill.contract.report import Report

_LISTED = {"run_dir", "created", "status", "question", "earlier_questions", "findings", "error", "replay"}


def run(args: argparse.Namespace, options: Options) -> int:
    out = resolve(options).out
    runs = past_runs(out, args.words, lambda error: print(one_line(str(error)), file=sys.stderr))
    if args.json:
        emit_json(json.dumps([run.model_dump(include=_LISTED) for run in runs], indent=2, ensure_ascii=False))
    elif runs:
        emit("\n\n".join(map(_entry, runs)))
    else:
        print(f"No {'matching ' if args.words else ''}runs in {out}.", file=sys.stderr)
    return 0


def _entry(run: Report) -> str:
    kind = (
        "replay" if run.replay else f"turn {len(run.earlier_questions) + 1}" if run.earlier_questions else ""
    )
    answer = f"Failed: {run.error}" if run.status == "failed" else " ".join(run.findings)
    heading = "  ".join(filter(None, [_local_time(run.created), os.path.relpath(run.run_dir), kind]))
    lines = (shorten(one_line(text), 200) for text in (run.question, answer))
    return "\n  ".join([one_line(heading), *lines])


def _local_time(moment: str) -> str:
    try:
        return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return ""
