"""What a replay takes over from the run that it repeats. A run folder may come from anyone."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from launcher import assets, inputs
from launcher.config.options import Options
from launcher.config.settings import Settings, resolve
from launcher.errors import UsageError
from quill.contract.limits import MB, Limits
from quill.contract.report import Report
from quill.contract.tables import DATABASE_LOGS

_MOST_MEMORY = 2048 * MB


def settings_for(original: Report, options: dict[str, Any]) -> Settings:
    """The caller's options win. The folder can raise two limits, each only so far, and can lower none."""
    usual = resolve(Options(**options)).limits
    had = original.limits
    inherited: dict[str, Any] = dict(original.read_options) | {
        "memory": max(usual.memory, min(had.memory, _MOST_MEMORY)),
        "step_timeout": max(usual.step_timeout, min(had.step_timeout, usual.timeout)),
    }
    return resolve(Options(**inherited | {name: v for name, v in options.items() if v is not None}))


def flags_beyond(had: Limits, has: Limits) -> list[str]:
    """The flags that would give a replay all that its run had."""
    flags = {
        "memory": f"--memory {-(-had.memory // MB)}m",
        "cpus": f"--cpus {had.cpus:g}",
        "step_timeout": f"--step-timeout {had.step_timeout:g}",
        "timeout": f"--timeout {had.timeout:g}",
    }
    return [flag for name, flag in flags.items() if getattr(had, name) > getattr(has, name)]


def inputs_for(original: Report, settings: Settings) -> inputs.Inputs:
    """Next month's file stands in for this month's under the name that the code knows."""
    names = {
        file.path: _checked(file.name)
        for file in original.inputs
        if file.kind == "data" and not file.name.endswith(DATABASE_LOGS)
    }
    given = inputs.gather(settings.data or inputs.mounted("/data") or _own_paths(original, names), ())
    files = [replace(f, name=names.get(str(f.path), f.name)) for f in given.files if f.kind == "data"]
    # What held no table was in a folder, or it would have stopped the run.
    skipped = set(names.values()) - {table.file for table in original.tables}
    files = [replace(f, scanned=f.scanned or f.name in skipped) for f in files]
    stems = [_stem(file.name) for file in files if not file.companion]
    known = set(map(_stem, names.values()))
    new = [stem for stem in stems if stem not in known]
    used = _files_used(original)
    gone = [name for name in names.values() if name in used and _stem(name) not in stems]
    if len(new) == len(gone) == 1:
        files = [
            replace(f, name=_stem(gone[0]) + f.name.removeprefix(new[0])) if _stem(f.name) == new[0] else f
            for f in files
        ]
    elif gone:
        raise UsageError(
            f"The run read {', '.join(gone)}. Pass each with --data; if more than one has a new name, give"
            " them the old names."
        )
    return inputs.Inputs(tuple(files), given.folders, given.sample, given.unfollowed)


def _checked(name: str) -> str:
    """A name says where in the sandbox a file is put."""
    if not name.isprintable() or name.startswith((".", "/")) or ".." in name.split("/"):
        raise UsageError(f"The run's report is damaged: no input can have the name {name!a}.")
    return name


def _own_paths(original: Report, names: dict[str, str]) -> list[Path]:
    if original.sample:
        return [path for path in assets.SAMPLE_DATA if path.name in names.values()]
    if missing := [path for path in names if not os.path.isfile(path)]:  # noqa: PTH113
        raise UsageError(f"The run read {missing[0]}, which is not there now. Pass the data with --data.")
    return list(map(Path, names))


def _files_used(original: Report) -> set[str]:
    code = "\n".join(step.code for step in original.script).lower()
    return {
        table.file for table in original.tables if re.search(rf"\b{re.escape(table.name.lower())}\b", code)
    }


def _stem(name: str) -> str:
    return name.removesuffix(".gz").rpartition(".")[0]
