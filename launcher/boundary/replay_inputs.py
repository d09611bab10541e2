"""Choose the files for a replay or a resumed chat. A run folder may come from anyone, and can't expose a file."""

import os
from dataclasses import replace
from pathlib import Path

from launcher import assets
from launcher.boundary.inputs import Inputs, Kind, gather, mounted
from launcher.errors import UsageError
from launcher.file_names import folder_of, names_for_replay
from quill.contract.report import Report
from quill.contract.tables import DATABASE_LOGS


def replay_inputs(original: Report, data: tuple[Path, ...]) -> Inputs:
    """Return the files under the names that the code knows, so that next month's stands in for this month's."""
    names = {
        Path(file.path).absolute(): _checked(file.name)
        for file in original.inputs
        if file.kind == "data" and not file.name.endswith(DATABASE_LOGS)
    }
    named = data or mounted("/data")
    given = gather(named, ()) if named else _recorded(original, names)
    # A file that held no table was found in a folder, or it would have stopped the run.
    skipped = set(names.values()) - {table.file for table in original.tables}
    files = [file for file in given.files if file.kind == "data"]
    renamed = names_for_replay([names.get(f.path, f.name) for f in files], list(names.values()), original)
    # A family may be named for its folder, so new files take the folder of the first one.
    first = next(iter(names), Path())
    folder = {path: folder_of(name, path) for path, name in names.items()}
    files = [
        replace(
            f,
            name=name,
            folder=folder.get(f.path, folder.get(first, "")),
            scanned=f.scanned or name in skipped,
        )
        for f, name in zip(files, renamed, strict=True)
    ]
    return replace(given, files=tuple(files))


def recorded_locations(original: Report, kind: Kind) -> list[Path]:
    """Return the paths that a run was given, if they still hold just the files that it read.

    Whoever wrote a file's hash into the report already knew its content.
    """
    recorded = {(str(Path(f.path).absolute()), f.sha256) for f in original.inputs if f.kind == kind}
    own = [] if original.sample else sorted(p for p, _ in recorded if not p.endswith(DATABASE_LOGS))
    paths = [Path(path) for path in original.locations.get(kind, own)]
    if missing := [path for path in paths if not os.path.exists(path)]:  # noqa: PTH110
        raise UsageError(f"The run read {missing[0]}, which is not there now. Pass it with --{kind}.")
    found = gather(*((paths, ()) if kind == "data" else ((), paths))).hashes if paths else []
    for file in found:
        if file.kind == kind and (file.path, file.sha256) not in recorded:
            raise UsageError(
                f"{file.path} has changed since the run. To go on with it as it is now, pass it with --{kind}."
            )
    return paths


def _recorded(original: Report, names: dict[Path, str]) -> Inputs:
    """Return the run's own files. Whoever wrote a file's hash into the report already knew its content."""
    if original.sample:
        return gather([path for path in assets.SAMPLE_DATA if path.name in names.values()], ())
    if missing := [path for path in names if not os.path.isfile(path)]:  # noqa: PTH113
        raise UsageError(f"The run read {missing[0]}, which is not there now. Pass the data with --data.")
    found = gather(list(names), ())
    recorded = {(str(Path(file.path).absolute()), file.sha256) for file in original.inputs}
    for file in found.hashes:
        if file.kind == "data" and (file.path, file.sha256) not in recorded:
            raise UsageError(
                f"{file.path} has changed since the run. To replay on it as it is now, pass it with --data."
            )
    return found


def _checked(name: str) -> str:
    """Refuse a name that would put a file outside the sandbox's data folder."""
    if not name.isprintable() or name.startswith((".", "/")) or ".." in name.split("/"):
        raise UsageError(f"The run's report is damaged: no input can have the name {name!a}.")
    return name
