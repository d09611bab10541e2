"""Run a stored answer's code again, to confirm it or to bring it up to new data."""

import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

from launcher.boundary.replay_inputs import replay_inputs
from launcher.boundary.session import open_session
from launcher.config.options import Keywords, Location, Options, Sources
from launcher.config.settings import Settings, resolve
from launcher.errors import UsageError
from launcher.events import Event, EventHandler, ignore
from launcher.runs import signature, store
from launcher.runs.preflight import require_tables
from launcher.runs.reporting import report_of
from launcher.sources.copies import as_files
from quill.contract.limits import MB, Limits
from quill.contract.messages import Replay
from quill.contract.report import Draft, InputHash, Report

if TYPE_CHECKING:
    from policy.gateway import Gateway


def replay(
    run_dir: Location,
    data: Sources | None = (),
    *,
    rewrite: bool = False,
    on_event: EventHandler = ignore,
    **options: Unpack[Keywords],
) -> Report:
    """Replay a run into a new run folder. With no `data`, its own files are read, if they are unchanged.

    Nothing leaves the sandbox, unless the data is new and `rewrite` asks the model to word the new figures.
    """
    with as_files({**options, "data": data}, on_event) as chosen:
        return _replay(run_dir, chosen, rewrite, on_event)


def _replay(run_dir: Location, options: Options, rewrite: bool, on_event: EventHandler) -> Report:
    began = time.monotonic()
    original = store.load_report(Path(run_dir))
    if original.status == "failed" or not original.script:
        raise UsageError(f"{run_dir} holds no answer with code to run. Ask the question again.")
    settings = replay_settings(original, {**options, "max_calls": 1, "web": False})
    given = replay_inputs(original, settings.data, settings.out)
    same_data = _is_same_data(original, given.hashes, settings)
    gateway = _rewriter(original, settings, on_event) if rewrite and not same_data else None
    store.check_writable(settings.out)
    worded = {"findings": original.findings_markdown or original.findings}
    task = Replay(
        original=Draft(**{name: getattr(original, name) for name in Draft.model_fields} | worded),
        question=original.question,
        notes=original.notes,
        same_data=same_data,
        rewrite=gateway is not None,
    )
    signed = ["replay", original.model_dump(include={"script", "findings"}), task.rewrite]
    with (
        open_session(settings, given, on_event, team=False) as session,
        store.run_folder(settings.out, signature.signature(settings, given, signed)) as folder,
    ):
        require_tables(session.profile)
        attempt = folder.new_attempt()
        known = original.model_dump(
            include={"question", "earlier_questions", "notes", "clarifications", "blind"}
        )
        with gateway.question(attempt) if gateway else nullcontext() as calls:
            draft = session.run(task, calls, attempt, threading.Event())
        if calls:
            known |= {"usage": calls.usage, "model": settings.gateway.models["analyst"]}
        if draft.status != "failed":
            known |= {"sources": original.sources, "replay": "confirmed" if same_data else "recomputed"}
        elif flags := _flags_to_match(original.limits, settings.limits):
            advice = f"The run had higher limits. To give them to the replay, add: {' '.join(flags)}"
            known["error"] = f"{draft.error}\n{advice}"
        return folder.keep(report_of(draft, settings, given, session.profile, began, **known), attempt)


def _is_same_data(original: Report, files: Sequence[InputHash], settings: Settings) -> bool:
    """Whether the report's words were written for these files, read in this way."""
    is_reworded = original.usage.model_calls and not original.earlier_findings
    return (
        _contents(original.inputs) == _contents(files)
        and all(value == original.read_options.get(key) for key, value in settings.read_options.items())
        and (original.replay != "recomputed" or bool(is_reworded))
    )


def _rewriter(original: Report, settings: Settings, on_event: EventHandler) -> "Gateway":
    from launcher.providers.gateway import open_gateway  # A plain replay loads no HTTP client.

    if original.blind or settings.team.privacy.blind:
        raise UsageError(
            "--rewrite would show the figures to the model, and this run is blind. Ask again instead."
        )
    settings.check_model()
    return open_gateway(settings.gateway, notify=lambda text: on_event(Event("status", text)))


def replay_settings(original: Report, options: Options) -> Settings:
    """Take over the run's read options, and its step's time limit up to a ceiling. The caller's options win."""
    usual, had = resolve(options).limits, original.limits
    inherited = {
        **original.read_options,
        "step_timeout": max(usual.step_timeout, min(had.step_timeout, usual.timeout)),
    }
    return resolve(cast(Options, inherited | {name: v for name, v in options.items() if v is not None}))


def _flags_to_match(had: Limits, has: Limits) -> list[str]:
    """Return the flags that would give a replay all that its run had."""
    flags = {
        "memory": f"--memory {-(-had.memory // MB)}m",
        "cpus": f"--cpus {had.cpus:g}",
        "step_timeout": f"--step-timeout {had.step_timeout:g}",
        "timeout": f"--timeout {had.timeout:g}",
    }
    return [flag for name, flag in flags.items() if getattr(had, name) > getattr(has, name)]


def _contents(files: Sequence[InputHash]) -> set[tuple[str, str]]:
    return {(file.name, file.sha256) for file in files if file.kind == "data"}
