"""Run a stored answer's code again, with no model and no way out."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from launcher.channel.exchange import exchange
from launcher.channel.starting import require_tables, started
from launcher.config.options import Location
from launcher.errors import UsageError
from launcher.events import Watcher, ignore
from launcher.runs import signature, store
from launcher.runs.comparing import confirmed, recomputed
from launcher.runs.inheriting import flags_beyond, inputs_for, settings_for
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
    settings = settings_for(original, options | {"data": data})
    given = inputs_for(original, settings)
    own_steps = [step.number for step in original.steps if step.agent == "manager"]
    store.check_writable(settings.out)
    name = signature.signature(
        settings, given, ["replay", original.model_dump(include={"script", "findings"})]
    )
    with (
        started(settings, given, on_event, team=False) as (link, profile),
        store.run_folder(settings.out, name) as folder,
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
        same_data = (
            _contents(original.inputs) == _contents(given.hashes)
            and dict(settings.read_options) == dict(original.read_options)
            and original.replay != "recomputed"
        )
        if draft.status != "failed":
            draft = confirmed(original, draft) if same_data else recomputed(original, draft)
        elif flags := flags_beyond(original.limits, settings.limits):
            advice = f"The run had higher limits. To give them to the replay, add: {' '.join(flags)}"
            draft = draft.model_copy(update={"error": f"{draft.error}\n{advice}"})
        outcome = None if draft.status == "failed" else "confirmed" if same_data else "recomputed"
        known = original.model_dump(include={"question", "earlier_questions"})
        return folder.keep(
            report_of(draft, settings, given, profile, began, replay=outcome, **known), attempt
        )


def _contents(files: Sequence[InputHash]) -> set[tuple[str, str]]:
    return {(file.name, file.sha256) for file in files if file.kind == "data"}
