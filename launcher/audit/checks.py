"""A list of checks with their evidence, as `audit` and `doctor` print it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from launcher.boundary.text import clean
from launcher.terminal.console import emit

Verdict = Literal["pass", "note", "fail"]


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    """`note` is a weakness that is known and documented for this set-up."""
    evidence: Sequence[str]


def verdict(holds: object, otherwise: Verdict = "fail") -> Verdict:
    return "pass" if holds else otherwise


def present(checks: Sequence[Check], as_json: bool, **about: object) -> int:
    """Print them, and return the exit status."""
    failed = [check.name for check in checks if check.verdict == "fail"]
    if as_json:
        emit(json.dumps({**about, "passed": not failed, "checks": list(map(asdict, checks))}, indent=2))
        return int(bool(failed))
    for check in checks:
        evidence = clean("\n".join(check.evidence)).replace("\n", "\n" + " " * 20)
        emit(f"{check.verdict.upper():6}{check.name:14}{evidence}")
    emit(f"\nFailed: {', '.join(failed)}." if failed else "\nNo check failed.")
    return int(bool(failed))
