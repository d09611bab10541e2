"""Run a stored answer's code again, with no model and no way out."""

import re
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from launcher import assets, inputs
from launcher.channel.exchange import exchange
from launcher.channel.starting import require_tables, started
from launcher.config.options import Location, Options
from launcher.config.settings import Settings, resolve
from launcher.errors import UsageError
from launcher.events import Watcher, ignore
from launcher.runs import signature, store
from launcher.runs.comparing import confirmed, recomputed
from launcher.runs.reporting import report_of
from quill.contract.messages import Replay
from quill.contract.report import InputHash, Report


def replay(
    run_dir: Location, data: Location | Sequence[Location] = (), *, on_event: Watcher = ignore, **options: Any
) -> Report:
    """With no `data`, the run's own files are read from where they were. The stored run is left as it is."""
    began = time.monotonic()
    original = store.load_report(Path(run_dir))
    if original.status == "failed" or not original.script:
        raise UsageError(f"{run_dir} holds no answer with code to run. Ask the question again.")
    read_options = {name: value for name, value in original.read_options if value}
    settings = resolve(Options(data=data, **read_options | options))
    given = _inputs(original, settings)
    own_steps = [step.number for step in original.steps if step.agent == "manager"]
    store.check_writable(settings.out)
    name = signature.signature(
        settings, given, ["replay", original.model_dump(include={"script", "findings"})]
    )
    with (
        started(settings, given, on_event, team=False) as (link, profile),
        store.run_folder(settings.out, name, lambda: None) as folder,
    ):
        require_tables(profile)
        attempt = folder.new_attempt()
        draft = exchange(
            link,
            Replay(script=original.script, first_own_step=min(own_steps, default=0)),
            None,
            inputs=given,
            limits=settings.limits,
            folder=attempt,
            watch=on_event,
            stop=threading.Event(),
        )
        same_data = _contents(original.inputs) == _contents(given.hashes)
        same_data = same_data and settings.read_options.model_dump() == original.read_options.model_dump()
        same_data = same_data and original.replay != "recomputed"
        if draft.status != "failed":
            draft = confirmed(original, draft) if same_data else recomputed(original, draft)
        outcome = None if draft.status == "failed" else "confirmed" if same_data else "recomputed"
        known = original.model_dump(include={"question", "earlier_questions"})
        return folder.keep(
            report_of(draft, settings, given, profile, began, replay=outcome, **known), attempt
        )


def _contents(files: Sequence[InputHash]) -> set[tuple[str, str]]:
    return {(file.name, file.sha256) for file in files if file.kind == "data"}


def _inputs(original: Report, settings: Settings) -> inputs.Inputs:
    """Next month's file stands in for this month's under the name that the code knows."""
    before = [
        file
        for file in original.inputs
        if file.kind == "data" and not file.name.endswith(inputs.DATABASE_LOGS)
    ]
    paths = settings.data or inputs.mounted("/data")
    if not paths and original.sample:
        paths = [path for path in assets.SAMPLE_DATA if path.name in {file.name for file in before}]
    if missing := [file.path for file in before if not paths and not Path(file.path).is_file()]:
        raise UsageError(f"The run read {missing[0]}, which is not there now. Pass the data with --data.")
    given = inputs.gather(paths or [Path(file.path) for file in before], ())
    names = {file.path: file.name for file in before}
    files = [replace(f, name=names.get(str(f.path), f.name)) for f in given.files if f.kind == "data"]
    # What held no table was in a folder, or it would have stopped the run.
    skipped = set(names.values()) - {table.file for table in original.tables}
    files = [replace(f, scanned=f.scanned or f.name in skipped) for f in files]
    tables = [file for file in files if not file.companion]
    new = [file for file in tables if _stem(file.name) not in {_stem(old.name) for old in before}]
    gone = [old for old in before if _stem(old.name) not in {_stem(file.name) for file in tables}]
    code = "\n".join(step.code for step in original.script).lower()
    used = {
        table.file for table in original.tables if re.search(rf"\b{re.escape(table.name.lower())}\b", code)
    }
    gone = [old for old in gone if old.name in used]
    if len(new) == len(gone) == 1:
        old, fresh = _stem(new[0].name), _stem(gone[0].name)
        files = [replace(f, name=fresh + f.name[len(old) :]) if _stem(f.name) == old else f for f in files]
    elif gone:
        raise UsageError(
            f"The run read {', '.join(old.name for old in gone)}. Pass each with --data; if more than one"
            " has a new name, give them the old names."
        )
    return inputs.Inputs(tuple(files), given.folders, given.sample)


def _stem(name: str) -> str:
    return name.removesuffix(".gz").rpartition(".")[0]
