"""Run folders. An attempt is written in `attempts/`, and moves up only when it is whole."""

import fcntl
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from launcher.errors import QuillError, UsageError
from launcher.interrupts import signals_deferred
from launcher.presentation.file_messages import denied
from launcher.render.outline import plain_findings
from quill.contract.report import Report

REPORT = "report.json"
_ATTEMPTS = "attempts"


def _render_inline(report: Report) -> str:
    from launcher.render.page import inline  # A stored answer is returned without loading the templates.

    return inline(report)


Report.render_inline = _render_inline


def load_report(folder: Path) -> Report:
    """Read a run folder's report.

    A run folder may have been moved or sent, so its paths are given as they are now.
    """
    folder = folder.parent if folder.name == REPORT else folder
    try:
        report = Report.model_validate_json((folder / REPORT).read_bytes())
    except OSError as error:
        raise UsageError(
            f"{folder} has no readable {REPORT}. Name a run folder, such as outputs/quill-…."
        ) from error
    except ValidationError as error:
        raise UsageError(f"{folder / REPORT} is damaged, or from a later release of Quill.") from error
    return _moved_to(folder.absolute(), report)


def project_of(run_dir: str | Path) -> Path:
    """Return the output folder that holds a run."""
    parent = Path(run_dir).parent
    return parent.parent.parent if parent.name == _ATTEMPTS else parent


def _moved_to(folder: Path, report: Report) -> Report:
    """Follow the files that moved together with the output folder, as uploads and a project's data do."""
    was, now = project_of(report.run_dir), project_of(folder)
    report = report.model_copy(update={"run_dir": str(folder)})
    if was == now or not was.is_absolute():
        return report

    def followed(path: str) -> str:
        if not Path(path).is_absolute() or os.path.exists(path):  # noqa: PTH110
            return path
        moved = now / os.path.relpath(path, was)
        return str(moved.resolve()) if os.path.exists(moved) else path  # noqa: PTH110

    inputs = [file.model_copy(update={"path": followed(file.path)}) for file in report.inputs]
    locations = {kind: list(map(followed, paths)) for kind, paths in report.locations.items()}
    return report.model_copy(update={"inputs": inputs, "locations": locations})


def check_writable(out: Path) -> None:
    nearest = next(folder for folder in (out, *out.parents) if os.path.lexists(folder))
    if not nearest.is_dir():
        raise UsageError(f"{nearest} is not a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise denied(nearest, "write to")


def may_hold(out: Path, prefix: str) -> bool:
    return any(out.glob(f"quill-{prefix}*/{REPORT}"))


def report_files(out: Path, folders: str) -> list[Path]:
    """Return the reports in the run folders that match a pattern, replaced and failed attempts included."""
    return [*out.glob(f"{folders}/{REPORT}"), *out.glob(f"{folders}/{_ATTEMPTS}/*/{REPORT}")]


class RunFolder:
    def __init__(self, out: Path, signature: str) -> None:
        self.path = out / f"quill-{signature}"

    def answer(self) -> Report | None:
        """The stored report, unless it failed or has lost a file."""
        with suppress(UsageError):
            report = load_report(self.path)
            files = ("report.md", "report.html", *report.chart_paths, *report.table_paths)
            if report.status != "failed" and all((self.path / name).is_file() for name in files):
                return report
        return None

    def new_attempt(self) -> Path:
        attempt = (
            self.path / _ATTEMPTS / f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(3)}"
        )
        attempt.mkdir(parents=True)
        return attempt

    def keep(self, report: Report, attempt: Path) -> Report:
        """Write the report. It takes the top place, unless it failed and a good one is there."""
        from launcher.render.files import write_report  # A stored answer is returned without the templates.

        report = plain_findings(report)
        promoted = report.status != "failed" or self.answer() is None
        report = report.model_copy(
            update={
                "run_dir": str(self.path if promoted else attempt),
                "turn": f"{self.path.name}-{secrets.token_hex(4)}",
            }
        )
        with _writing(self.path):
            write_report(report, attempt)
            if promoted:
                self._promote(attempt)
        return report

    def _promote(self, attempt: Path) -> None:
        """Move an attempt's files up into the run folder.

        `report.json` leaves first and arrives last, so a folder that has one is whole.
        """
        with signals_deferred():
            if former := [entry for entry in self.path.iterdir() if entry.name != _ATTEMPTS]:
                _move(sorted(former, key=lambda entry: entry.name != REPORT), self.new_attempt())
            _move(sorted(attempt.iterdir(), key=lambda entry: entry.name == REPORT), self.path)
            attempt.rmdir()
            with suppress(OSError):
                attempt.parent.rmdir()


@contextmanager
def run_folder(out: Path, signature: str, waiting: Callable[[], None] = lambda: None) -> Iterator[RunFolder]:
    """Open and lock a run's folder.

    An identical run waits its turn, and then finds the answer stored. `waiting` may raise to give up.
    """
    folder = RunFolder(out, signature)
    with _writing(folder.path):
        folder.path.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder.path, os.O_RDONLY)
    try:
        while not _locked(lock):
            waiting()
            time.sleep(0.1)
        yield folder
    except OSError as error:
        # Attempts and their logs are opened in this folder. A fault anywhere else is not one of --out.
        if Path(str(error.filename)).is_relative_to(folder.path):
            raise _unwritable(folder.path, error) from error
        raise
    finally:
        os.close(lock)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> QuillError:
    if isinstance(error, PermissionError):
        return denied(path, "write to")
    return QuillError(
        f"Could not write to {path.parent}: {error.strerror}. Make room, or choose another --out."
    )


def _locked(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        # Some network file systems can't lock a folder. Attempts still never share a file.
        pass
    return True


def _move(entries: list[Path], folder: Path) -> None:
    for entry in entries:
        entry.rename(folder / entry.name)
