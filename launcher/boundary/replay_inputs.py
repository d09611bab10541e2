"""Choose the files for a replay or a resumed chat. A run folder may come from anyone, and can't expose a file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from launcher import assets
from launcher.boundary.inputs import Inputs, Kind, gather, mounted
from launcher.presentation.file_messages import changed, gone
from launcher.presentation.file_names import replay_names, resume_names
from quill.contract.report import Report
from quill.contract.tables import DATABASE_LOGS


def replay_inputs(original: Report, data: tuple[Path, ...], out: Path) -> Inputs:
    """Return the files under the names that the code knows, so that next month's stands in for this month's."""
    names = {
        Path(file.path).absolute(): file.name
        for file in original.inputs
        if file.kind == "data" and not file.name.endswith(DATABASE_LOGS)
    }
    named = data or mounted("/data")
    given = gather(named, (), out) if named else _recorded(original, names)
    files = [file for file in given.files if file.kind == "data"]
    known = replay_names([(file.path, file.name) for file in files], names, original)
    renamed = (
        replace(
            file, name=as_known.name, folder=as_known.folder, scanned=file.scanned or as_known.held_no_table
        )
        for file, as_known in zip(files, known, strict=True)
    )
    return replace(given, files=tuple(renamed))


def resumed_inputs(turns: Sequence[Report], given: Inputs) -> Inputs:
    """Return the files under the names that a conversation's code knows, where one was passed by a new name."""
    recorded = {Path(file.path): file.name for file in turns[-1].inputs if file.kind == "data"}
    data = [file for file in given.files if file.kind == "data"]
    names = [file.name if file.scanned else recorded.get(file.path, file.name) for file in data]
    names = resume_names(names, list(recorded.values()), turns)
    renamed = [file if file.scanned else replace(file, name=n) for file, n in zip(data, names, strict=True)]
    if len({file.name for file in renamed}) < len(renamed):
        return given
    return replace(given, files=(*renamed, *(file for file in given.files if file.kind != "data")))


def recorded_locations(original: Report, kind: Kind, out: Path) -> list[Path]:
    """Return the paths that a run was given, if they still hold just the files that it read."""
    own = [] if original.sample else sorted(f.path for f in original.inputs if f.kind == kind)
    paths = [Path(path) for path in original.locations.get(kind, own) if not path.endswith(DATABASE_LOGS)]
    if missing := [path for path in paths if not os.path.exists(path)]:  # noqa: PTH110
        raise gone(missing[0], kind)
    if paths:
        found = gather(paths, (), out) if kind == "data" else gather((), paths, out)
        _require_recorded(original, found, kind, paths)
    return paths


def _recorded(original: Report, names: dict[Path, str]) -> Inputs:
    """Return the run's own files."""
    if original.sample:
        return gather([path for path in assets.SAMPLE_DATA if path.name in names.values()], ())
    if missing := [path for path in names if not os.path.isfile(path)]:  # noqa: PTH113
        raise gone(missing[0], "data")
    found = gather(list(names), ())
    _require_recorded(original, found, "data", original.locations.get("data") or list(names))
    return found


def _require_recorded(original: Report, found: Inputs, kind: Kind, given: Sequence[str | Path]) -> None:
    """Refuse a file unless the report has its hash, which shows that its writer knew the content."""
    recorded = {(str(Path(file.path).absolute()), file.sha256) for file in original.inputs}
    for file in found.hashes:
        if file.kind == kind and (file.path, file.sha256) not in recorded:
            raise changed(file.path, kind, given)
