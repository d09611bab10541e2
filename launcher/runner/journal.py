"""What an unfinished batch has paid for, on disk before the next question starts."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from launcher.errors import QuillError, UsageError
from launcher.runner.outcome import Outcome
from launcher.runs import store
from quill.contract.base import Frozen


class _Entry(Frozen):
    signature: str
    outcome: Outcome | None = None
    """None as the question starts."""
    former: int | None = None
    """The stamp of the report that the run folder held as the question started."""


class Journal:
    """The outcomes of a batch's questions so far.

    Entries go by the run's signature, so a changed question, table or model is asked again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / "journal.jsonl"
        self._lock = threading.Lock()
        entries = list(self._entries())
        self.resumed = bool(entries)
        self._latest = {entry.signature: entry for entry in entries}
        outcomes = [entry.outcome for entry in entries if entry.outcome]
        self.crashed = {outcome.id for outcome in outcomes if outcome.status == "crashed"}
        self.tokens = sum(outcome.tokens for outcome in outcomes)
        """Spent by the earlier runs of this batch."""

    def finished(self, name: str, signature: str) -> Outcome | None:
        """The question's outcome in an earlier run, if it needs no other try."""
        if not (entry := self._latest.get(signature)):
            return None
        outcome = entry.outcome
        # The launcher may have been killed between storing the report and noting it here.
        unnoted = not outcome and self._stamp(signature) != entry.former
        if unnoted and (report := self._run(signature).answer()):
            outcome = Outcome.of(name, report)
            self.record(signature, outcome)
        if outcome and outcome.finished and Path(outcome.run_dir, store.REPORT).is_file():
            return outcome.model_copy(update={"id": name})
        return None

    def begin(self, signature: str) -> None:
        self._append(_Entry(signature=signature, former=self._stamp(signature)))

    def record(self, signature: str, outcome: Outcome) -> None:
        self._append(_Entry(signature=signature, outcome=outcome))

    def discard(self) -> None:
        """The next run of the same command is a new batch."""
        self._path.unlink(missing_ok=True)

    def _run(self, signature: str) -> store.RunFolder:
        return store.RunFolder(self.folder.parent, signature)

    def _stamp(self, signature: str) -> int | None:
        report = self._run(signature).path / store.REPORT
        return report.stat().st_mtime_ns if report.exists() else None

    def _append(self, entry: _Entry) -> None:
        # The line end comes first, so that an entry never joins one that was cut short.
        with self._lock, self._path.open("ab") as file:
            file.write(b"\n" + entry.model_dump_json(exclude_defaults=True).encode())
            file.flush()
            os.fsync(file.fileno())

    def _entries(self) -> Iterator[_Entry]:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            for line in file:
                with suppress(ValidationError):
                    yield _Entry.model_validate_json(line)


@contextmanager
def open_journal(out: Path, command: str, identity: object, restart: bool) -> Iterator[Journal]:
    """Open a batch's journal. Runs of a command with the same `identity` share a folder, and take turns in it."""
    store.check_writable(out)
    folder = out / f"{command}-{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:8]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock", blocking=False):
            if restart:
                Journal(folder).discard()
            yield Journal(folder)
    except Timeout as error:
        raise UsageError(
            f"The same {command} is already running. Wait for it, or use another --out."
        ) from error
    except BrokenPipeError:
        raise
    except OSError as error:
        raise QuillError(
            f"Could not write to {folder}: {error.strerror}. Make room, and run it again."
        ) from error
