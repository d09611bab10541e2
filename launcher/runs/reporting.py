"""From a vetted draft to the report, with what only the trusted side knows."""

import time
from datetime import UTC, datetime

from launcher.boundary.inputs import Inputs
from launcher.config.settings import Settings
from quill.contract.report import Draft, Report
from quill.contract.tables import DataProfile


def report_of(
    draft: Draft,
    settings: Settings,
    inputs: Inputs,
    profile: DataProfile | None,
    began: float,
    **known: object,
) -> Report:
    """`began` is by `time.monotonic`. A report is made to be forwarded, so it holds no rows of the tables."""
    tables = [table.model_copy(update={"head": []}) for table in profile.tables] if profile else []
    return Report.model_validate(
        dict(draft)
        | {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - began, 2),
            "caveats": list(dict.fromkeys([*draft.caveats, *inputs.caveats])),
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
