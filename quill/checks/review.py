"""Accepts an answer, or says what the model must change."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from quill.checks.charts import Chart, choose_charts
from quill.checks.citations import MARK, Retrieved, cite
from quill.checks.findings import Examiner, Verdict
from quill.checks.record import Record
from quill.checks.shortfall import shortfall
from quill.checks.trace import COMPUTED
from quill.checks.wording import has_direction, says_unanswerable
from quill.contract.report import QuillReport, Source, Status, Step
from quill.contract.tables import DataProfile

__all__ = ["Chart", "Retrieved", "Review", "for_the_reader", "review"]

_REFUSALS = 4
"""More at once would swamp a small model."""
_LENGTH = 20_000
_UNREAD = (
    "The answer does not rest on the data. Compute it from load_dataset() "
    "or sql(); never type a table yourself. "
    "If the data can't answer, say so and why."
)


@dataclass(frozen=True)
class Review:
    """With no refusals, the rest is the accepted answer, as `Draft` describes it."""

    refusals: list[str]
    status: Status = "failed"
    findings: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    chart_paths: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    evidence: list[list[int]] = field(default_factory=list)
    script: list[Step] = field(default_factory=list)
    typed_findings: list[bool] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    read_clock: bool = False


def review(
    answer: QuillReport,
    record: Record,
    *,
    profile: DataProfile,
    charts: Mapping[str, Chart],
    retrieved: Sequence[Retrieved],
) -> Review:
    """Judge the answer that the record's last step gave."""
    if not any(finding.strip() for finding in answer.findings):
        return Review(['The answer is empty. Give the result in a sentence: final_answer(f"... {value}").'])
    if sum(map(len, answer.findings)) > _LENGTH:
        return Review(
            ["The answer is too long. Give a few sentences, and save a long table with save_table()."]
        )
    answer = answer.model_copy(update={"findings": [text for text in answer.findings if text.strip()]})
    last = record.entries[-1]
    typed = [last.trace.typed.get(finding, finding) for finding in answer.findings]
    sources = max(len(retrieved), len(answer.sources))
    marks = [_marks(finding, own, sources) for finding, own in zip(answer.findings, typed, strict=True)]
    citations = cite(answer, marks, retrieved)
    unanswerable = answer.unanswerable or says_unanswerable(answer.findings, typed)
    chart_paths, chart_refusals = choose_charts(answer, record, charts, unanswerable)

    examiner = Examiner(record, profile, retrieved, [text for texts in citations.texts for text in texts])
    verdicts = list(map(examiner.examine, answer.findings, typed, marks, citations.texts))
    refusals = [
        f"Finding {n} {reason}" for n, verdict in enumerate(verdicts, 1) for reason in verdict.refusals
    ]
    refusals += [
        f"A caveat {reason}"
        for caveat in answer.caveats
        for reason in examiner.examine_caveat(caveat, last.trace.typed.get(caveat, caveat))
    ]
    shown = {entry.step.number: entry for verdict in verdicts for entry in verdict.shown_by}
    refusals += examiner.assumptions([last, *shown.values()], "\n".join(answer.findings + answer.caveats))
    if not unanswerable and not citations.sources and not citations.refusals:
        if not any(entry.trace.read_data for entry in record.entries):
            refusals = [
                _UNREAD + (" If it comes from a passage or page, cite that as [n]." if retrieved else "")
            ]
        elif not refusals and not chart_paths and _is_guess(record, typed):
            refusals = [
                "You typed this before seeing any result. Print the result first, or put it in an f-string."
            ]
    if refusals := citations.refusals + refusals + chart_refusals:
        return Review(refusals[:_REFUSALS])

    drawn = {charts[name].step for name in chart_paths}
    saved = {entry.step.number for entry in record.current if entry.trace.saved_table}
    script = record.needed_by({last.step.number, *shown, *drawn, *saved})
    relied_on = [entry for entry in script if entry.step.number in {*shown, *drawn}]
    mistakes = last.trace.answer_caveats + [text for entry in relied_on for text in entry.trace.shown_caveats]
    caveats = [*shortfall(record.questions[-1], answer.findings, profile), *answer.caveats]
    return Review(
        refusals=[],
        status="unanswerable" if unanswerable else "answered",
        findings=citations.findings,
        sources=citations.sources,
        chart_paths=chart_paths,
        caveats=list(dict.fromkeys(caveats + [for_the_reader(text) for text in mistakes])),
        evidence=[_evidence(record, verdict, own) for verdict, own in zip(verdicts, typed, strict=True)],
        script=[entry.step for entry in script],
        typed_findings=[verdict.fixed for verdict in verdicts],
        tables=sorted({table for entry in script for table in entry.trace.tables}),
        read_clock=any(entry.trace.read_clock for entry in script),
    )


def _marks(finding: str, typed: str, sources: int) -> list[re.Match[str]]:
    """The citation marks. A computed list is none, nor an interval such as [10, 20], nor @name[3]."""
    marks = [
        mark for mark in MARK.finditer(finding) if COMPUTED not in typed[mark.start() + 1 : mark.end() - 1]
    ]
    marks = [mark for mark in marks if not re.search(r"@\w+$", finding[: mark.start()])]
    return [
        m for m in marks if m[1].isdigit() or all(0 < int(n) <= sources for n in re.findall(r"\d+", m[1]))
    ]


def _is_guess(record: Record, typed: list[str]) -> bool:
    seen = any(entry.trace.shown.strip() for entry in record.entries[:-1])
    return not seen and not any(COMPUTED in text for text in typed) and any(map(has_direction, typed))


def _evidence(record: Record, verdict: Verdict, typed: str) -> list[int]:
    last = record.entries[-1]
    steps = {entry.step.number for entry in verdict.shown_by}
    if COMPUTED in typed or not steps:
        steps.add(last.step.number)
    return [entry.step.number for entry in record.needed_by(steps)]


def for_the_reader(warning: str) -> str:
    """A guard's warning, without the advice that was meant for the model."""
    return warning.rpartition(". ")[0] + "."
