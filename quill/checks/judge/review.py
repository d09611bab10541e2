"""Accepts an answer, or says what the model must change."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from quill.checks.answer_texts import map_texts, shared_fields, texts_of
from quill.checks.judge.charts import choose_charts
from quill.checks.judge.citations import Retrieved, cite
from quill.checks.judge.figures import Figures, JudgedText
from quill.checks.judge.origins import SIMULATED
from quill.checks.judge.quotes import PROFILE, YEAR
from quill.checks.judge.record import Chart, Record
from quill.checks.judge.refusal import Refusal
from quill.checks.judge.tables import judge_tables
from quill.checks.judge.texts import text_refusals
from quill.checks.numbers import numbers_in
from quill.checks.trace import Fact, Trace, has_data, of_kind
from quill.contract.report import Assumption, Draft, QuillReport
from quill.contract.tables import DataProfile

_MOST_REFUSALS = 4
"""More at once would swamp a small model."""
_EMPTY = Refusal(
    "empty_answer", 'The answer is empty. Give the result in a sentence: final_answer(f"... {value}").'
)
_NO_DATA = (
    "The answer does not rest on the data. Compute it from load_dataset() or sql(), and put the result in an f-string;"
    " never type a table yourself. If the data can't answer, say why: final_answer(QuillReport(findings=[why],"
    " unanswerable=True))"
)
_OR_CITE = " If it comes from a passage or page, cite that as [n]."
_SIMULATED = "Some of these results are simulated: they rest on random numbers, and not on the data alone."
_NO_VALUE = ("nan", "NaN", "NaT", "<NA>", "inf")
_UNDEFINED = "A value shown as nan, NaT, <NA> or inf is undefined for this data, as the mean of no rows is."


class Review(NamedTuple):
    refusals: list[Refusal]
    draft: Draft
    """The answer as the report will give it. It stands only if there are no refusals."""


def review(
    answer: QuillReport,
    record: Record,
    *,
    profile: DataProfile,
    charts: Mapping[str, Chart],
    retrieved: Sequence[Retrieved],
) -> Review:
    """Judge the answer that the record's last step gave."""
    answer = answer.model_copy(update={"findings": [text for text in answer.findings if text.strip()]})
    if not answer.findings:
        return Review([_EMPTY], Draft(status="failed"))
    last = record.entries[-1]
    fields = {text: field for field, text in texts_of(answer)} | dict.fromkeys(answer.findings, "findings")
    citations = cite({text: last.trace.parts(text) for text in fields}, answer.sources, retrieved)
    figures = Figures(answer, record, profile, retrieved, citations.sources)
    texts = {text: figures.judge(field, citations.texts[text]) for text, field in fields.items()}
    typed = "\n".join(cited.typed for cited in citations.texts.values())
    drawn = choose_charts(answer, typed, record, charts, figures.origins)
    of_tables, typed_tables = judge_tables(record, figures.origins)
    bases = [*(basis for judged in texts.values() for basis in judged.bases), *drawn.bases, *of_tables]
    warnings = [
        *of_kind(last.trace.answer, "warning", "unmatched"),
        *(w for one in bases for w in one.warnings),
    ]

    refusals = list(citations.refusals)
    for text, judged in texts.items():
        faults = list(text_refusals(citations.texts[text], record, profile, retrieved)) or judged.refusals
        subject = f"Finding {answer.findings.index(text) + 1}" if text in answer.findings else repr(text[:60])
        refusals += [Refusal(code, f"{subject} {why}") for code, why in faults]
    refusals += [*(basis.refusal for basis in bases if basis.refusal), *drawn.refusals, *typed_tables]
    if not answer.unanswerable:
        findings = [texts[text] for text in answer.findings]
        if not (refusals or drawn.names or citations.sources or _rests_on_data(findings, last.trace)):
            refusals.append(Refusal("no_data", _NO_DATA + _OR_CITE * bool(retrieved)))
        refusals += _unheard(warnings, record)

    roots = {last.step.number, *(charts[name].step for name in drawn.names)}
    roots |= {entry.step.number for entry in record.current if entry.trace.saved}
    script = record.needed_by(roots.union(*(basis.shown_by for basis in bases)))
    assumptions = [*(one for basis in bases for one in basis.assumptions), *_declared(record)]
    final = map_texts(answer, lambda _, text: citations.renumbered.get(text, text))
    caveats = [*final.caveats, *(fact.value for fact in warnings), *_notices(assumptions, last.trace)]
    own = {"sources": citations.sources, "chart_paths": drawn.names, "caveats": list(dict.fromkeys(caveats))}
    draft = Draft(
        **shared_fields(final) | own,
        status="unanswerable" if answer.unanswerable else "answered",
        assumptions=list(dict.fromkeys(assumptions)),
        figures=[texts[text].figures for text in answer.findings],
        other_figures={
            citations.renumbered.get(text, text): judged.figures
            for text, judged in texts.items()
            if judged.figures and text not in answer.findings
        },
        evidence=[_evidence(record, text, texts[text].shown_by) for text in answer.findings],
        script=[entry.step for entry in script],
        typed_findings=[bool(texts[text].shown_by) for text in answer.findings],
        read_clock=any(entry.trace.read_clock for entry in script),
    )
    return Review(list(dict.fromkeys(refusals))[:_MOST_REFUSALS], draft)


def _rests_on_data(findings: list[JudgedText], trace: Trace) -> bool:
    """Whether the answer is computed, or written from output, or gives a figure of the profile that is no year."""
    figures = (figure for judged in findings for figure in judged.figures)
    return (
        has_data(trace.answer)
        or any(judged.shown_by for judged in findings)
        or any(one.source.startswith(PROFILE) and not YEAR.match(one.text) for one in figures)
    )


def _notices(assumptions: list[Assumption], trace: Trace) -> Iterator[str]:
    if any(one.why == SIMULATED for one in assumptions):
        yield _SIMULATED
    results = (part.text for parts in trace.texts.values() for part in parts if part.is_computed)
    if any(text.strip(" +-%") in _NO_VALUE for text in results):
        yield _UNDEFINED


def _declared(record: Record) -> Iterator[Assumption]:
    """Yield what the answering step declared, and the readings of the question that earlier steps did."""
    for entry in record.current:
        for fact in of_kind(entry.trace.events, "assumed"):
            if entry is record.entries[-1] or not (entry.trace.texts or numbers_in(fact.value)):
                yield Assumption(value=fact.value, why=fact.detail)


def _unheard(warnings: Iterable[Fact], record: Record) -> list[Refusal]:
    """Send an answer back once if it rests on a filter that matched nothing, and the model has not been told."""
    new = {fact.value for fact in record.entries[-1].trace.unmatched}
    new -= {fact.value for entry in record.entries[:-1] for fact in entry.trace.unmatched}
    advice = "Fix the filter, or answer again if none is right."
    return [
        Refusal("unmatched_filter", f"{one.value} {one.detail} {advice}")
        for one in warnings
        if one.value in new
    ]


def _evidence(record: Record, text: str, shown_by: set[int]) -> list[int]:
    last = record.entries[-1]
    if not shown_by or any(part.is_computed for part in last.trace.parts(text)):
        shown_by = shown_by | {last.step.number}
    return [entry.step.number for entry in record.needed_by(shown_by)]
