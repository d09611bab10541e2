"""Take up a stored conversation: its turns, its files and how they were read, and its variables."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, cast, get_args

from launcher.boundary.inputs import Inputs, Kind
from launcher.boundary.replay_inputs import recorded_locations
from launcher.boundary.session import SandboxSession
from launcher.config.options import Location, Options
from launcher.config.settings import Settings, resolve
from launcher.errors import QuillError, UsageError
from launcher.events import Event, EventHandler
from launcher.runs import history, store
from launcher.runs.notes import read_notes
from quill.contract.messages import Resume
from quill.contract.report import Draft, Report

DATA_CHANGED = (
    "The data has changed since this conversation's earlier answers, whose figures may no longer hold."
)


def stored_conversation(run: Location | Literal[True], options: Options) -> tuple[list[Report], Options]:
    """Return the turns up to `run`, or the latest, and the options with its files and read options filled in.

    It goes on in its own project, and a blind one stays blind. Nothing else is taken over: a run folder may
    come from anyone, so it chooses no model, site or limit.
    """
    out = resolve(options).out
    last = history.latest(out) if run is True else store.load_report(Path(run))
    if last.replay:
        raise UsageError(f"{last.run_dir} is a replay. Resume the run that it was made from.")
    given: dict[str, Any] = {name: value for name, value in options.items() if value not in (None, (), [])}
    if "out" not in given:
        given["out"] = out = _project(last, out)
    recorded = {kind: recorded_locations(last, kind, out) for kind in get_args(Kind) if kind not in given}
    turns = history.turns_to(last)
    # A model that can see would be shown the earlier answers.
    blind = {"blind": True} if any(turn.blind for turn in turns) else {}
    return turns, cast(Options, {**last.read_options, **recorded, **given, **blind})


def _project(last: Report, usual: Path) -> Path:
    """Return the output folder that holds a conversation's other turns and its notes, if it can go on there."""
    project = store.project_of(Path(last.run_dir).resolve())
    if project == usual.resolve() or not os.access(project, os.W_OK):
        return usual
    # A run that was sent may lie beside any notes.md, such as one among the downloads.
    if not last.notes and read_notes(project):
        raise UsageError(
            f"{project} has notes that this conversation has not used. To go on there and send them to the"
            " model, name that folder with --out; or name another."
        )
    return project


def data_changed(turn: Report, inputs: Inputs, settings: Settings) -> bool:
    """Tell whether a turn had other files than these, or read them in another way."""
    then, now = ({(f.kind, f.name, f.sha256) for f in files} for files in (turn.inputs, inputs.hashes))
    return then != now or any(turn.read_options.get(k) != v for k, v in settings.read_options.items())


def restore(
    session: SandboxSession,
    turns: Sequence[Report],
    changed: Sequence[bool],
    on_event: EventHandler,
    stop: threading.Event,
) -> None:
    """Run the turns' code again in a new sandbox. With no gateway, nothing can leave it meanwhile."""
    if missing := len(turns[-1].earlier_questions) + 1 - len(turns):
        lost = f"{missing} of the earlier answers could not be found, so their variables may be missing."
        on_event(Event("notice", lost))
    if any(changed):
        on_event(Event("notice", DATA_CHANGED))
    for number, (turn, is_changed) in enumerate(zip(turns, changed, strict=True), start=1):
        on_event(Event("status", f"Restoring answer {number} of {len(turns)}"))
        draft = Draft(**turn.model_dump(include={"status", "findings", "figures", "steps", "script"}))
        with TemporaryDirectory() as unwanted:
            task = Resume(question=turn.question, draft=draft, data_changed=is_changed)
            outcome = session.run(task, None, Path(unwanted), stop)
        if stop.is_set():
            raise QuillError("Stopped while the conversation was being restored.")
        if outcome.error:
            on_event(Event("notice", f"Answer {number} was not restored whole. {outcome.error}"))
