"""Run a stored answer's code again, with no model and no way out, and compare the results."""

import re
import threading
import time
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Unpack, cast

from launcher.boundary.replay_inputs import replay_inputs
from launcher.boundary.rounding import without_noise
from launcher.boundary.session import open_session
from launcher.config.options import Keywords, Location, Locations, Options
from launcher.config.settings import Settings, resolve
from launcher.errors import UsageError
from launcher.events import EventHandler, ignore
from launcher.question import require_tables
from launcher.runs import signature, store
from launcher.runs.reporting import report_of
from quill.contract.limits import MB, Limits
from quill.contract.messages import Replay
from quill.contract.report import Draft, InputHash, Report

_MOST_INHERITED_MEMORY = 2048 * MB
_CITATION = re.compile(r"\s*\[\d{1,3}(?:\s*,\s*\d{1,3})*\]")
_NUMBER = re.compile(r"(?<!\w)\d+(?:[.,]\d+)*(?!\w)")
_OUTPUT_CHARACTERS = 1500
_ORIGINAL = "The code, chart titles and sources are those of the original run; only what it computes is new."
_EARLIER = "Said of the original data, and not checked again: "


def replay(
    run_dir: Location,
    data: Locations | None = (),
    *,
    on_event: EventHandler = ignore,
    **options: Unpack[Keywords],
) -> Report:
    """Replay a run into a new run folder. With no `data`, its own files are read, if they are unchanged."""
    began = time.monotonic()
    original = store.load_report(Path(run_dir))
    if original.status == "failed" or not original.script:
        raise UsageError(f"{run_dir} holds no answer with code to run. Ask the question again.")
    settings = replay_settings(original, {**options, "data": data})
    given = replay_inputs(original, settings.data)
    own_steps = [step.number for step in original.steps if step.agent == "manager"]
    store.check_writable(settings.out)
    name = signature.signature(
        settings, given, ["replay", original.model_dump(include={"script", "findings"})]
    )
    with (
        open_session(settings, given, on_event, team=False) as session,
        store.run_folder(settings.out, name) as folder,
    ):
        require_tables(session.profile)
        attempt = folder.new_attempt()
        task = Replay(script=original.script, first_own_step=min(own_steps, default=0))
        draft = session.run(task, None, attempt, threading.Event())
        same_data = (
            _contents(original.inputs) == _contents(given.hashes)
            and all(value == original.read_options.get(key) for key, value in settings.read_options.items())
            and original.replay != "recomputed"
        )
        if draft.status != "failed":
            draft = confirmed(original, draft) if same_data else recomputed(original, draft)
        elif flags := _flags_to_match(original.limits, settings.limits):
            advice = f"The run had higher limits. To give them to the replay, add: {' '.join(flags)}"
            draft = draft.model_copy(update={"error": f"{draft.error}\n{advice}"})
        outcome = None if draft.status == "failed" else "confirmed" if same_data else "recomputed"
        known = original.model_dump(include={"question", "earlier_questions"})
        return folder.keep(
            report_of(draft, settings, given, session.profile, began, replay=outcome, **known), attempt
        )


def replay_settings(original: Report, options: Options) -> Settings:
    """Take over the run's read options, and two of its limits up to a ceiling. The caller's options win."""
    usual, had = resolve(options).limits, original.limits
    inherited = {
        **original.read_options,
        "memory": max(usual.memory, min(had.memory, _MOST_INHERITED_MEMORY)),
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


def confirmed(original: Report, draft: Draft) -> Draft:
    """For the same data: the original's words, if the code bears them out."""
    if difference := _difference(original, draft):
        cause = "The same data gave another result: the code depends on chance or the clock, or the report was edited."
        return Draft(status="failed", error=f"{cause}\n{difference}", steps=draft.steps)
    kept = ("status", "findings", "sources", "caveats", "evidence", "typed_findings")
    return draft.model_copy(update={name: getattr(original, name) for name in kept})


def _difference(original: Report, draft: Draft) -> str | None:
    for was, now in zip_longest(original.findings, draft.findings, fillvalue="(nothing)"):
        # The checks renumber citations, so those are not compared.
        if _CITATION.sub("", without_noise(was)).split() != _CITATION.sub("", now).split():
            return f"The report says: {was}\nThe code gives: {now}"
    # A retyped figure comes out the same whatever the data, so the output that it was read from is compared.
    retyped = {
        n
        for typed, steps in zip(original.typed_findings, original.evidence, strict=False)
        if typed
        for n in steps
    }
    for before, after in zip(original.script, draft.script, strict=False):
        lost = set(_NUMBER.findall(before.output)).difference(_NUMBER.findall(after.output))
        if lost and before.number in retyped:
            return f"Step {before.number} no longer prints {min(lost)}."
    return None


def recomputed(original: Report, draft: Draft) -> Draft:
    """For new data, of which words that were typed about the old may be false."""
    paired = len(draft.findings) == len(original.findings) == len(original.evidence)
    findings, evidence = [], []
    for index, finding in enumerate(draft.findings):
        steps = original.evidence[index] if paired else [step.number for step in draft.script]
        flags = draft.typed_findings[index : index + 1] + (
            original.typed_findings[index : index + 1] if paired else []
        )
        if any(flags):
            finding = _withheld(draft, steps)
        elif original.sources:
            cited = _CITATION.findall(original.findings[index]) if paired else []
            finding = _CITATION.sub("", finding) + "".join(cited)
        findings.append(finding)
        evidence.append(steps)
    caveats = [*draft.caveats, _ORIGINAL]
    # They may be about the method, which still holds, or about figures that no longer do.
    earlier = (caveat.removeprefix(_EARLIER) for caveat in original.caveats if caveat not in caveats)
    caveats += [_EARLIER + caveat for caveat in earlier]
    news = {"findings": findings, "evidence": evidence, "caveats": caveats}
    return draft.model_copy(update=news | {"sources": original.sources})


def _withheld(draft: Draft, steps: list[int]) -> str:
    outputs = {step.number: step.output for step in (*draft.script, *draft.steps)}
    printed = "\n".join(output for number, output in outputs.items() if number in steps and output)
    if len(printed) > _OUTPUT_CHARACTERS:
        printed = "…\n" + printed[-_OUTPUT_CHARACTERS:].partition("\n")[2]
    instead = f"Its code now gives:\n{printed}" if printed else "Ask the question again."
    return f"Withheld: this finding's words were typed for the earlier data. {instead}"
