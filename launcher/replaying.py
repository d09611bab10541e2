"""Run a stored answer's code again, with no model and no way out."""

import re
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from launcher import assets, inputs, signature, store
from launcher.errors import UsageError
from launcher.events import Watcher, ignore
from launcher.exchange import exchange
from launcher.options import Location, Options
from launcher.reporting import report_of
from launcher.settings import Settings, resolve
from launcher.starting import require_tables, started
from quill.contract.messages import Replay
from quill.contract.report import Draft, Report

_CITATION = re.compile(r"\s*\[\d+(?:\s*,\s*\d+)*\]")
_OUTPUT_CHARACTERS = 1500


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
    store.check_writable(settings.out)
    name = signature.signature(
        settings, given, ["replay", original.model_dump(include={"script", "findings"})]
    )
    with (
        started(settings, given, on_event, team=False) as (link, profile),
        store.run_folder(settings.out, name, lambda: None) as folder,
    ):
        require_tables(profile)
        given.check_unchanged()
        attempt = folder.new_attempt()
        draft = exchange(
            link,
            Replay(script=original.script),
            None,
            inputs=given,
            limits=settings.limits,
            folder=attempt,
            watch=on_event,
            stop=threading.Event(),
        )
        same_data = _contents(original.inputs) == _contents(given.hashes)
        same_data = same_data and settings.read_options.model_dump() == original.read_options.model_dump()
        if draft.status != "failed":
            draft = _confirmed(original, draft) if same_data else _recomputed(original, draft)
        outcome = None if draft.status == "failed" else "confirmed" if same_data else "recomputed"
        known = original.model_dump(include={"question", "earlier_questions"})
        return folder.keep(
            report_of(draft, settings, given, profile, began, replay=outcome, **known), attempt
        )


def _contents(files: Sequence[Any]) -> set[tuple[str, str]]:
    return {(file.name, file.sha256) for file in files if file.kind == "data"}


def _inputs(original: Report, settings: Settings) -> inputs.Inputs:
    """Next month's file stands in for this month's under the name that the code knows."""
    before = [file for file in original.inputs if file.kind == "data" and not file.name.endswith("-wal")]
    paths = settings.data or inputs.mounted("/data")
    if not paths and original.sample:
        paths = [path for path in assets.SAMPLE_DATA if path.name in {file.name for file in before}]
    if missing := [file.path for file in before if not paths and not Path(file.path).is_file()]:
        raise UsageError(f"The run read {missing[0]}, which is not there now. Pass the data with --data.")
    given = inputs.gather(paths or [Path(file.path) for file in before], ())
    names = {file.path: file.name for file in before}
    files = [replace(f, name=names.get(str(f.path), f.name)) for f in given.files if f.kind == "data"]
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


def _bare(finding: str) -> str:
    """The checks renumber citations, so those are not compared."""
    return " ".join(_CITATION.sub("", finding).split())


def _confirmed(original: Report, draft: Draft) -> Draft:
    for was, now in zip([*original.findings, ""], [*draft.findings, ""], strict=False):
        if _bare(was) != _bare(now):
            error = (
                f"The same data gave another result, so the code depends on chance or the clock, or the report was"
                f" changed.\nThe report says: {was or '(no more)'}\nThe code gives: {now or '(no more)'}"
            )
            return Draft(status="failed", error=error, steps=draft.steps)
    kept = ("status", "findings", "sources", "caveats", "evidence", "typed_findings")
    return draft.model_copy(update={name: getattr(original, name) for name in kept})


def _recomputed(original: Report, draft: Draft) -> Draft:
    """Words that were typed about the old data may be false of the new."""
    paired = len(draft.findings) == len(original.findings) == len(original.typed_findings)
    findings, evidence = [], []
    for index, finding in enumerate(draft.findings):
        steps = original.evidence[index] if paired and index < len(original.evidence) else []
        steps = steps or [step.number for step in draft.steps]
        typed = index >= len(draft.typed_findings) or draft.typed_findings[index]
        if typed:
            printed = "\n".join(step.output for step in draft.steps if step.number in steps and step.output)
            finding = "Withheld: this finding's words were typed for the earlier data. " + (
                f"Its code now prints:\n{printed[-_OUTPUT_CHARACTERS:]}"
                if printed
                else "Ask the question again."
            )
        else:
            cited = _CITATION.findall(original.findings[index]) if paired else []
            finding = _CITATION.sub("", finding) + "".join(cited)
        findings.append(finding)
        evidence.append(steps)
    note = "The code, chart titles and sources are those of the original run; only what it computes is new."
    return draft.model_copy(
        update={
            "findings": findings,
            "evidence": evidence,
            "sources": original.sources,
            "caveats": [*draft.caveats, note],
        }
    )
