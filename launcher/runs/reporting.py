"""From a vetted draft to the report, with what only the trusted side knows."""

import re
import time
from datetime import UTC, datetime

from launcher.boundary.inputs import Inputs
from launcher.boundary.text import one_line
from launcher.config.settings import Settings
from launcher.presentation.file_messages import not_read
from quill.contract.messages import Privacy
from quill.contract.report import Draft, Report
from quill.contract.tables import DataProfile, ReadError


def report_of(
    draft: Draft,
    settings: Settings,
    inputs: Inputs,
    profile: DataProfile | None,
    began: float,
    **known: object,
) -> Report:
    """Make the report of a vetted draft.

    `began` is by `time.monotonic`. A report is made to be forwarded, so it holds no rows of the tables.
    """
    words = set(re.findall(r"\w+", "\n".join(step.code for step in draft.script).lower()))
    read = [t for t in profile.tables if not t.family or t.name.lower() in words] if profile else []
    tables = [table.model_copy(update={"head": []}) for table in read]
    return Report.model_validate(
        dict(draft)
        | {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - began, 2),
            "caveats": list(
                dict.fromkeys([*draft.caveats, *_not_read(inputs, profile, settings.team.privacy.blind)])
            ),
            "sample": inputs.sample,
            "inputs": inputs.hashes,
            "locations": {
                kind: [str(path.absolute()) for path in getattr(settings, kind)] for kind in ("data", "docs")
            },
            "read_options": settings.read_options,
            "limits": settings.limits,
            "tables": tables,
        }
        | known
    )


def _not_read(inputs: Inputs, profile: DataProfile | None, blind: bool) -> list[str]:
    """Return the caveats on files that were not read.

    What the launcher left out is named whatever the sandbox says.
    """
    skipped = {file.file: file for file in (*(profile.skipped if profile else ()), *inputs.skipped)}
    if profile and blind:
        named = {file.name for file in inputs.files if file.kind == "docs"}
        reason = "A blind model gets only the documents that are passed with --docs."
        skipped |= {
            name: ReadError(file=name, message=reason) for name in profile.documents if name not in named
        }
    private = max(inputs.private, profile.private if profile else 0)
    return [one_line(caveat) for caveat in not_read(list(skipped.values()), private)]


def model_saw(privacy: Privacy, draft: Draft, is_follow_up: bool) -> str:
    """Complete "The model saw…" for one question."""
    revealed = ", ".join(map(one_line, privacy.reveal))
    also = f", and examples or the exact range of {revealed}" if revealed else ""
    if privacy.reveals():
        described = "table and column names, example values and exact ranges (--reveal all)"
    elif privacy.blind:
        described = f"table and column names, types, value shapes and rough sizes{also}"
    else:
        described = f"table and column names, category values, value shapes and rounded ranges{also}"
    if privacy.blind:
        return f"{'no printed output' if revealed else 'no value'} (blind), only {described}."
    # The model is not called again after the step that answers.
    shown = draft.steps if draft.status == "failed" else draft.steps[:-1]
    texts = ["what its code printed"] * any(step.output or step.error for step in shown)
    texts += ["the earlier answers"] * is_follow_up
    if not texts:
        return f"{described}; no printed output."
    masked = "" if privacy.reveals() else ", with placeholders for contact details"
    return f"{described}; also {' and '.join(texts)}{masked}."
