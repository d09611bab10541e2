"""One question's logs: audit.jsonl records every decision, and transcript.jsonl what was sent."""

import json
import os
import threading
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from policy.credentials import Secrets
from policy.errors import Refused, Stopped

DENIAL_LINES = 1000
"""Later denials are only counted, so that a hostile sandbox can't fill the disk with them."""
_DETAIL = 300


class AuditLog:
    def __init__(self, folder: Path, secrets: Secrets) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as files:
            self._audit, self._transcript = (
                files.enter_context((folder / name).open("ab", buffering=0))
                for name in ("audit.jsonl", "transcript.jsonl")
            )
            self._files = files.pop_all()
        self._secrets = secrets
        self._lock = threading.Lock()
        self._denials = 0

    def request(
        self, kind: str, host: str, rule: str, size: int, sent: dict[str, object]
    ) -> dict[str, object]:
        """Log a request in both files and return its audit line, or raise so that it is not sent."""
        line = _line(kind, host, rule, "allow") | {"id": os.urandom(6).hex(), "bytes": size}
        self._write(line)
        self._write({"time": line["time"], "id": line["id"], "kind": kind, **sent}, transcript=True)
        return line

    def response(self, request: dict[str, object], **outcome: object) -> None:
        """Log how a request ended. A reply that was paid for is kept even if this line can't be written."""
        with suppress(Refused):
            self._write(request | {"time": _now(), "kind": "reply", "bytes": 0} | outcome)

    def denial(self, kind: str, host: str, rule: str, reason: str, asked: str = "") -> None:
        self._denials += 1
        if self._denials <= DENIAL_LINES:
            # Redacted before it is cut, or the start of a secret could stay.
            asked = self._secrets.redact(asked.encode(errors="replace")).decode()[:_DETAIL]
            self._write(_line(kind, host, rule, "deny") | {"reason": reason, "asked": asked})

    def close(self) -> None:
        if self._denials > DENIAL_LINES:
            with suppress(Refused):
                self._write(
                    _line("omitted", "", "log-limit", "deny") | {"count": self._denials - DENIAL_LINES}
                )
        with self._lock:
            self._files.close()

    def _write(self, line: dict[str, object], *, transcript: bool = False) -> None:
        file = self._transcript if transcript else self._audit
        data = self._secrets.redact(json.dumps(line).encode()) + b"\n"
        with self._lock:
            if file.closed:
                raise Stopped
            start = file.seek(0, os.SEEK_END)
            try:
                while data:
                    data = data[file.write(data) :]
            except OSError as error:
                # Half a line would spoil the next one.
                with suppress(OSError):
                    file.truncate(start)
                message = f"Can't write {file.name} ({error.strerror}), so nothing more was sent."
                raise Refused(
                    "unavailable", f"{message} Free some space or change --out.", fatal=True
                ) from None


def _line(kind: str, host: str, rule: str, verdict: str) -> dict[str, object]:
    return {
        "time": _now(),
        "kind": kind,
        "host": host,
        "rule": rule,
        "verdict": verdict,
        "bytes": 0,
        "tokens": 0,
    }


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
