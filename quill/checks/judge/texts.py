"""What can be wrong with one of an answer's texts, apart from its numbers."""

import re
from collections.abc import Iterator, Sequence

from quill.checks.judge.citations import CitedText, Retrieved, repeated_page, unknown_address
from quill.checks.judge.record import Record
from quill.checks.judge.refusal import Refusal
from quill.contract.tables import DataProfile

_UNFILLED = re.compile(r"\{[A-Za-z_][^{}\n]*\}|\{(?::[^{}]*)?\}|%[,.]\d*[df]\b")
_CHART = re.compile(r"\b(?:Axes|Figure|Text)\(\d|\bLine2D\(|<(?:Axes|Figure|BarContainer)\b")
_OBJECT = re.compile(
    r"<(?:bound method|function|built-in|class|generator|module)\b|<[\w.]+ object\b|\bdtype[:=]"
    r"|\bnp\.\w+\(|\b(?:Timestamp|Period|Index|array|dict_\w+)\(|Empty DataFrame|Series\(\[\]"
)
_NAMES = re.compile(r"(?:[A-Z]\w+, ){2,}[A-Z]\w+")


def text_refusals(
    cited: CitedText, record: Record, profile: DataProfile, retrieved: Sequence[Retrieved]
) -> Iterator[Refusal]:
    parts = record.entries[-1].trace.parts(cited.text)
    results = " ".join(part.text for part in parts if part.origin.code)
    if _CHART.search(results):
        why = 'is a chart, not words. The chart is saved. Now state the result: final_answer(f"... {value}").'
        yield Refusal("python_object", why)
    elif match := _OBJECT.search(results):
        why = f"shows a Python object ({match[0]!r}). Take the plain value, with .iloc[0], .item() or a call."
        yield Refusal("python_object", why)
    if match := _UNFILLED.search(cited.typed):
        why = f"holds the unfilled {match[0]!r}. Put an f before the string, so that the value is filled in."
        yield Refusal("unfilled_text", why)
    known = [*record.questions, *(text for text, _ in record.quotable)]
    known += [part.text for entry in record.entries for part in entry.trace.output if part.is_computed]
    known += [text for item in retrieved for text in (item.source.url, item.text)]
    if address := unknown_address(cited.typed, known):
        yield Refusal("unknown_source", f"gives the address {address}, which was never opened. Remove it.")
    if not cited.sources and (number := repeated_page(cited.typed, retrieved)):
        yield Refusal("missing_citation", f"repeats a web page without citing it. Add [{number}] to it.")
    if cited.typed == cited.text and (name := _added_label(cited.text, profile, known)):
        why = (
            f"names {name!r}, which is not in the data. Name only what the data holds, even if that is fewer."
        )
        yield Refusal("unknown_name", why)


def _added_label(text: str, profile: DataProfile, known: list[str]) -> str | None:
    """Return an item of a typed list of the data's labels that the model was never shown."""
    for names in (run.split(", ") for run in _NAMES.findall(text)):
        labels = {
            str(value) for table in profile.tables for column in table.columns for value in column.values
        }
        if labels.intersection(names):
            seen = "\n".join([profile.model_dump_json(), *known]).casefold()
            # The first may only open the sentence.
            return next((n for n in names if n.casefold() not in seen and not text.startswith(n)), None)
    return None
