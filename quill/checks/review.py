"""Accepts an answer, or says what the model must change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from quill.checks.charts import Chart, choose_charts
from quill.checks.citations import MARK, Retrieved, cite
from quill.checks.record import Record
from quill.contract.report import QuillReport, Source, Status, Step
from quill.contract.tables import DataProfile

__all__ = ["Chart", "Retrieved", "Review", "review"]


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
    citations = cite(answer, [list(MARK.finditer(finding)) for finding in answer.findings], retrieved)
    chart_paths, refusals = choose_charts(answer, record, charts)
    if refusals := refusals + citations.refusals:
        return Review(refusals)
    script = record.entries
    return Review(
        refusals=[],
        status="unanswerable" if answer.unanswerable else "answered",
        findings=citations.findings,
        sources=citations.sources,
        chart_paths=chart_paths,
        caveats=answer.caveats,
        evidence=[[script[-1].step.number] for _ in answer.findings],
        script=[entry.step for entry in script],
        typed_findings=[True for _ in answer.findings],
        tables=sorted({table for entry in script for table in entry.trace.tables}),
    )
