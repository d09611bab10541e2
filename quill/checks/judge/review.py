"""Accepts an answer, or says what the model must change."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from quill.checks.answer_texts import map_texts, shared_fields, texts_of
from quill.checks.judge.charts import choose_charts
from quill.checks.judge.citations import Retrieved, cite
from quill.checks.judge.figures import Figures, as_figure
from quill.checks.judge.origins import SIMULATED, Basis
from quill.checks.judge.record import Chart, Record
from quill.checks.judge.refusal import Refusal
from quill.checks.judge.texts import text_refusals
from quill.checks.numbers import numbers_in
from quill.checks.trace import Fact, has_data, of_kind
from quill.contract.report import Assumption, Draft, Figure, QuillReport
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
    tracer = Figures(answer, record, profile, retrieved)
    typed_text = "\n".join(cited.typed for cited in citations.texts.values())
    drawn = choose_charts(answer, typed_text, record, charts, tracer.origins)

    refusals = list(citations.refusals)
    figures: dict[str, list[Figure]] = {}
    bases: dict[str, list[Basis]] = {}
    for text, field in fields.items():
        traced = tracer.trace(field, citations.texts[text])
        figures[text] = [as_figure(number, basis) for number, basis in traced if basis]
        bases[text] = [basis for _, basis in traced if basis]
        faults = list(text_refusals(citations.texts[text], record, profile, retrieved))
        if not faults and (unbacked := [number for number, basis in traced if not basis]):
            faults.append(tracer.refusal(unbacked))
        subject = f"Finding {answer.findings.index(text) + 1}" if field == "findings" else repr(text[:60])
        refusals += [Refusal(code, f"{subject} {why}") for code, why in faults]
        # A name or a choice of words can rest on random or typed numbers, as a figure can.
        for part in last.trace.parts(text):
            if of_kind(part.origin.facts, "random", "assumed") and (
                basis := tracer.origins.of_facts(part.origin)
            ):
                bases[text].append(basis)

    seen = [entry for entry in record.entries[:-1] if any(part.is_computed for part in entry.trace.output)]
    shown_by = {text: {step for basis in own for step in basis.shown_by} for text, own in bases.items()}
    rested_on = [*last.trace.answer]
    for text in answer.findings:
        if seen and not (bases[text] or citations.texts[text].marks or citations.texts[text].typed != text):
            shown_by[text] = {seen[-1].step.number}  # Words alone rest on what the model last looked at.
            rested_on += seen[-1].trace.printed
    every = [*(basis for own in bases.values() for basis in own), *drawn.bases]
    refusals += [*(basis.refusal for basis in every if basis.refusal), *drawn.refusals]
    is_quoting = any(one.kind == "quoted" or one.shown_by for text in answer.findings for one in bases[text])
    has_read = any(has_data(entry.trace.events) for entry in record.entries)
    is_grounded = has_data(rested_on) or drawn.bases or drawn.names or (is_quoting and (seen or has_read))
    if not (refusals or is_grounded or answer.unanswerable or citations.sources):
        refusals.append(Refusal("no_data", _NO_DATA + _OR_CITE * bool(retrieved)))
    warnings = [*of_kind(rested_on, "warning", "unmatched"), *(w for basis in every for w in basis.warnings)]
    if not answer.unanswerable:
        refusals += _unheard(warnings, record)

    roots = {last.step.number, *(charts[name].step for name in drawn.names)}
    roots |= {entry.step.number for entry in record.current if entry.trace.saved_table}
    script = record.needed_by(roots.union(*shown_by.values(), *(basis.shown_by for basis in drawn.bases)))
    assumptions = list(
        dict.fromkeys([*(one for basis in every for one in basis.assumptions), *_declared(record)])
    )
    final = map_texts(answer, lambda _, text: citations.renumbered.get(text, text))
    caveats = [*final.caveats, *(fact.value for fact in warnings)]
    caveats += [_SIMULATED] * any(one.why == SIMULATED for one in assumptions)
    caveats += [_UNDEFINED] * any(
        part.is_computed and part.text.strip(" +-%") in _NO_VALUE
        for text in fields
        for part in last.trace.parts(text)
    )
    own = {"sources": citations.sources, "chart_paths": drawn.names, "caveats": list(dict.fromkeys(caveats))}
    draft = Draft(
        **shared_fields(final) | own,
        status="unanswerable" if answer.unanswerable else "answered",
        assumptions=assumptions,
        figures=[figures[text] for text in answer.findings],
        other_figures={
            citations.renumbered.get(text, text): found
            for text, found in figures.items()
            if found and text not in answer.findings
        },
        evidence=[_evidence(record, text, shown_by[text]) for text in answer.findings],
        script=[entry.step for entry in script],
        typed_findings=[bool(shown_by[text]) for text in answer.findings],
        read_clock=any(entry.trace.read_clock for entry in script),
    )
    return Review(list(dict.fromkeys(refusals))[:_MOST_REFUSALS], draft)


def _declared(record: Record) -> Iterator[Assumption]:
    """Yield what the answering step declared, and the readings of the question that earlier steps did."""
    for entry in record.current:
        for fact in of_kind(entry.trace.events, "assumed"):
            if entry is record.entries[-1] or not (entry.trace.texts or numbers_in(fact.value)):
                yield Assumption(value=fact.value, why=fact.detail)


def _unheard(warnings: Iterable[Fact], record: Record) -> list[Refusal]:
    """Send an answer back once if it rests on a filter that matched nothing, and the model has not been told."""
    heard = {fact.value for entry in record.entries[:-1] for fact in entry.trace.unmatched}
    return [
        Refusal(
            "unmatched_filter",
            f"{fact.value} {fact.detail} Fix the filter, or answer again if none is right.",
        )
        for fact in of_kind(warnings, "unmatched")
        if fact.value not in heard and fact.value in {one.value for one in record.entries[-1].trace.unmatched}
    ]


def _evidence(record: Record, text: str, shown_by: set[int]) -> list[int]:
    last = record.entries[-1]
    if not shown_by or any(part.is_computed for part in last.trace.parts(text)):
        shown_by = shown_by | {last.step.number}
    return [entry.step.number for entry in record.needed_by(shown_by)]
