"""Results and errors, as the command line prints them."""

import os
import sys
from pathlib import Path
from typing import TextIO

from launcher import assets
from launcher.boundary.text import clean, escape_hidden
from launcher.errors import QuillError
from launcher.render.terminal import report_text
from quill.contract.report import Report

ERASE_LINE = "\r\x1b[K"


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def emit(text: str) -> None:
    """Print text, even where the terminal's encoding lacks one of its characters."""
    print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding), flush=True)


def emit_json(text: str) -> None:
    """Print JSON as UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{escape_hidden(text)}\n".encode())
    sys.stdout.flush()


def present(report: Report, as_json: bool, one_line: bool = False) -> int:
    """Print a report, and return the exit status that goes with it."""

    if as_json:
        _emit_report(report, one_line)
        if report.error:
            print(clean(report.error), file=sys.stderr)
    else:
        kept = _outlasts_the_container(Path(report.run_dir))
        emit(report_text(report, has_colour(sys.stdout), show_files=kept))
        if not kept:
            print(
                '\nTo keep the report and charts, add: --user "$(id -u):$(id -g)" -v "$PWD:/outputs"',
                file=sys.stderr,
            )
    return 1 if report.status == "failed" else 0


def print_error(error: QuillError, as_json: bool, one_line: bool = False) -> None:
    reason = clean(str(error))
    print(reason, file=sys.stderr)
    if as_json:
        _emit_report(error.report or Report(status="failed", error=reason, question=""), one_line)
    elif error.report and _outlasts_the_container(Path(error.report.run_dir)):
        print(f"The logs are in {clean(error.report.run_dir)}", file=sys.stderr)


def _emit_report(report: Report, one_line: bool) -> None:
    emit_json(report.model_dump_json(indent=None if one_line else 2))


def _outlasts_the_container(folder: Path) -> bool:
    return not assets.IN_IMAGE or any(place.is_mount() for place in (folder, *folder.parents[:-1]))
