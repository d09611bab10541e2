"""A run's name: equal for two runs only if everything that bears on the answer is equal."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import BaseModel

from launcher.boundary.inputs import Inputs
from launcher.config.settings import Settings
from launcher.errors import UsageError
from launcher.image.source import source_digest
from launcher.runs.notes import read_notes
from quill.contract.report import Report

NOT_SIGNED = {
    "counted by content": ("data", "docs", "image"),
    "say where the result goes": ("out", "fresh", "gateway.collector", "team.telemetry"),
    "say where or how fast it runs": (
        "backend",
        "runtime",
        "limits.cpus",
        "limits.processes",
        "limits.timeout",
    ),
    "hold keys": (
        "variables",
        "secret_files",
        "gateway.api_key",
        "gateway.hf_token",
        "gateway.mcp.*.headers",
    ),
}
"""The only settings that are left out, by reason. A new setting is signed unless it is added here."""
_RESEARCHERS = {"web_researcher", "vision_browser"}


def signature(settings: Settings, inputs: Inputs, question: object, earlier: Sequence[Report] = ()) -> str:
    """Return 16 hex digits. They start with `prefix`, which needs no file to be read."""
    signed = [
        question,
        [(report.question, report.findings) for report in earlier],
        [(file.kind, file.name, file.sha256) for file in inputs.hashes],
        [inputs.sample, [file.file for file in inputs.skipped]],
        read_notes(settings.out),
        _image(settings),
        _signed(settings, ""),
    ]
    return prefix(question) + _digest(signed)[:12]


def prefix(question: object) -> str:
    return _digest(question)[:4]


def _signed(value: object, place: str) -> object:
    """Return a setting as JSON data, without the parts in `NOT_SIGNED`. A file counts by its content."""
    if any(fnmatchcase(place, pattern) for patterns in NOT_SIGNED.values() for pattern in patterns):
        return None
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, BaseModel | Mapping):
        return {name: _signed(part, f"{place}.{name}".lstrip(".")) for name, part in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_signed(part, place) for part in value]
    if isinstance(value, Path):
        try:
            return value.read_bytes().hex()
        except OSError as error:
            raise UsageError(f"{value} can't be read: {error.strerror}. Check the path.") from error
    return value


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _image(settings: Settings) -> str:
    if not settings.image:
        return source_digest(settings.target)
    if settings.backend != "docker":
        return settings.image
    # A stored answer from Quill's own image is found without loading Docker's client.
    from launcher.image.engine import image_id

    return image_id(settings.image)


def is_reusable(report: Report) -> bool:
    """Say whether a stored answer still holds.

    The web, the clock and the person's replies change while the signature stays the same. Code can read the date
    in too many ways to list, so no answer outlasts its day, here or in UTC.
    """
    made, now = datetime.fromisoformat(report.created), datetime.now(UTC)
    if any(made.astimezone(zone).date() != now.astimezone(zone).date() for zone in (UTC, None)):
        return False
    tried_the_web = report.usage.web_requests or report.usage.by_agent.keys() & _RESEARCHERS
    return not (tried_the_web or report.read_clock or report.clarifications)
