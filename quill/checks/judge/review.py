"""Accepts an answer, or says what the model must change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from quill.checks.judge.assumptions import assumptions
from quill.checks.judge.charts import choose_charts
from quill.checks.judge.citations import MARK, Finding, Retrieved, cite
from quill.checks.judge.english import DIRECTION
from quill.checks.judge.findings import Examiner, Verdict
from quill.checks.judge.knowledge import Knowledge
from quill.checks.judge.record import Chart, Entry, Record
from quill.checks.judge.shortfall import shortfall
from quill.checks.judge.unanswerable import says_unanswerable
from quill.checks.trace import COMPUTED
from quill.contract.report import QuillReport, Source, Status, Step
from quill.contract.tables import DataProfile

_REFUSALS = 4
"""More at once would swamp a small model."""
_EMPTY = 'The answer is empty. Give the result in a sentence: final_answer(f"... {value}").'
_UNREAD = (
    "The answer does not rest on the data. Compute it from load_dataset() or sql(); "
    "never type a table yourself. If the data can't answer, say so and why."
)
_OR_CITE = " If it comes from a passage or page, cite that as [n]."
_UNSEEN = "You typed this before seeing any result. Print the result first, or put it in an f-string."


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
    texts = [text for text in answer.findings if text.strip()]
    if not texts:
        return Review([_EMPTY])
    known = Knowledge(record, profile, retrieved)
    masks = list(map(known.last.trace.mask, texts))
    unanswerable = answer.unanswerable or says_unanswerable(texts[0], masks)
    citations = cite(texts, masks, answer.sources, retrieved)
    chart_paths, chart_refusals = choose_charts(answer, record, charts, unanswerable)

    examiner = Examiner(known, citations.findings)
    verdicts = list(map(examiner.examine, citations.findings))
    numbers = {entry.step.number for verdict in verdicts for entry in verdict.shown_by}
    numbers |= {charts[name].step for name in chart_paths if name in charts}
    relied_on = [entry for entry in record.entries if entry.step.number in numbers]
    refusals = [f"Finding {n} {why}" for n, verdict in enumerate(verdicts, 1) for why in verdict.refusals]
    refusals += [f"A caveat {why}" for caveat in answer.caveats for why in examiner.examine_caveat(caveat)]
    assumed = assumptions([known.last, *relied_on], known)
    refusals += assumed.refusals
    if not (unanswerable or citations.sources or citations.refusals):  # So it must rest on the data.
        if not any(entry.trace.read_data for entry in record.entries):
            refusals = [_UNREAD + _OR_CITE if retrieved else _UNREAD]
        elif not (refusals or chart_paths or known.earlier) and _concludes_in_words(" ".join(masks)):
            refusals = [_UNSEEN]
    if refusals := citations.refusals + refusals + chart_refusals:
        return Review(refusals[:_REFUSALS])

    saved = {entry.step.number for entry in record.current if entry.trace.saved_table}
    script = record.needed_by({known.last.step.number, *numbers, *saved})
    caveats = [
        *shortfall(record.questions[-1], texts, profile),
        *answer.caveats,
        *assumed.caveats,
        *mistakes(known.last, relied_on),
    ]
    return Review(
        refusals=[],
        status="unanswerable" if unanswerable else "answered",
        findings=citations.renumbered,
        sources=citations.sources,
        chart_paths=chart_paths,
        caveats=list(dict.fromkeys(caveats)),
        evidence=[_evidence(record, verdict, mask) for verdict, mask in zip(verdicts, masks, strict=True)],
        script=[entry.step for entry in script],
        typed_findings=[verdict.could_go_stale for verdict in verdicts],
        tables=sorted({table for entry in script for table in entry.trace.tables}),
        read_clock=any(entry.trace.read_clock for entry in script),
    )


def typed_findings(texts: list[str], record: Record, profile: DataProfile) -> list[bool]:
    """`Review.typed_findings` for a replay, whose answer is not judged again."""
    known = Knowledge(record, profile, [])
    examiner = Examiner(known, [])
    masks = map(known.last.trace.mask, texts)
    return [
        examiner.examine(Finding(text, mask, list(MARK.finditer(mask)), [])).could_go_stale
        for text, mask in zip(texts, masks, strict=True)
    ]


def mistakes(answering: Entry, relied_on: Iterable[Entry]) -> list[str]:
    """The guards' warnings that an answer rests on, without the advice that was meant for the model."""
    shown = [warning for entry in relied_on for warning in entry.trace.shown_mistakes]
    return [warning.rpartition(". ")[0] + "." for warning in answering.trace.answer_mistakes + shown]


def _concludes_in_words(mask: str) -> bool:
    return COMPUTED not in mask and bool(DIRECTION.search(mask))


def _evidence(record: Record, verdict: Verdict, mask: str) -> list[int]:
    steps = {entry.step.number for entry in verdict.shown_by}
    if COMPUTED in mask or not steps:
        steps.add(record.entries[-1].step.number)
    return [entry.step.number for entry in record.needed_by(steps)]
