"""Sets what an answer said of old data beside the values that its code computes from new data."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from quill.checks.judge.citations import MARK
from quill.checks.judge.origins import shown_numbers
from quill.checks.judge.quotes import states
from quill.checks.judge.record import Record
from quill.checks.numbers import Number, numbers_in
from quill.checks.trace import Part
from quill.contract.report import Draft, Figure, Metric, QuillReport, Step

_UNIT = re.compile(r"(?<=\d)(?:[ \u00a0\u202f]?%|[kKMB]\b)")
_TOKEN = re.compile(rf"{MARK.pattern}|[-−]?\d+(?:[.,]\d+)*(?:{_UNIT.pattern})?|[^\W\d]+|\S")
_VALUE = re.compile(r"[^\s.,;:](?:.*[^\s.,;:])?", re.DOTALL)
_LONGEST_LINE = 100
_LONGEST_VALUE = 6
"""In words."""
_THEN = "the report on the earlier data"

Span = tuple[int, int, str]
"""A token's start and end, and the key by which it is matched."""
Piece = tuple[str, bool]
"""A piece of the comparison, and whether it is about the new data."""


def metric_texts(metric: Metric) -> list[str]:
    """Return the pieces of a metric, written as one line."""
    return [metric.label, ": ", metric.value, *([" (", metric.note, ")"] if metric.note else [])]


def own_findings(answer: QuillReport | Draft) -> list[str]:
    """Return the findings, unless the answer was a headline alone, which they only repeat."""
    findings = [text for text in answer.findings if text.strip()]
    return [] if findings == [f"{m.label}: {m.value}" for m in answer.headline] else findings


def old_beside_new(
    said: Sequence[str], answer: QuillReport, fresh: Draft, record: Record, old_script: Sequence[Step]
) -> list[tuple[str, list[Figure]]]:
    """Return a text and its figures for each headline metric and finding. `fresh` is the new answer's review."""
    trace = record.entries[-1].trace
    metrics, findings = list(map(metric_texts, answer.headline)), own_findings(answer)
    new = [[part for text in texts for part in trace.parts(text)] for texts in metrics]
    new += map(trace.parts, findings)
    known = [[figure for text in texts for figure in fresh.other_figures.get(text, [])] for texts in metrics]
    known += fresh.figures if findings else []
    outputs = [(old.output, now.output) for old, now in zip(old_script, fresh.script, strict=True)]
    compared = []
    for old, parts, figures in zip_longest(said, new, known):
        by_text = {figure.text: figure for figure in figures or ()}
        pieces = list(_comparison(old, parts, by_text, outputs))
        found = [_figure(number, is_new, by_text) for text, is_new in pieces for number in _figures_in(text)]
        compared.append(("".join(text for text, _ in pieces), found))
    return compared


def _comparison(
    old: str | None, parts: list[Part] | None, backed: dict[str, Figure], outputs: list[tuple[str, str]]
) -> Iterator[Piece]:
    yield "A further finding on the new data." if old is None else f"Said of the earlier data: “{old}”", False
    if parts is None:
        yield " The code gives no such finding now.", False
        return
    changes: list[list[Piece]] = []
    for was, now in _values(old, parts):
        if was == now:
            changes.append([(now, True), (" (unchanged)", False)])
        else:
            changes.append([(f"{was or '(none)'} → " if old else "", False), (now or "(none)", True)])
    for number in (n for part in parts if old and not part.is_computed for n in _figures_in(part.text)):
        if not any(text.startswith(number.text) for text in backed) and len(number.text) > 1:
            lines = _printed_lines(number, outputs)
            where = (
                f"was copied from the output “{lines[0]}”, which is now “" if lines else "is not recomputed"
            )
            changes.append([(f"{number.text} {where}", False), *([(f"{lines[1]}”", True)] if lines else [])])
    for index, change in enumerate(changes):
        yield "; " if index else " Now: ", False
        yield from change
    yield "." if changes else " It has no computed figure, and was not checked again.", False


def _values(old: str | None, parts: list[Part]) -> Iterator[tuple[str, str]]:
    """Yield each value that the code puts in the text, then and now. The words that it types line the two up."""
    text, now, start = "".join(part.text for part in parts), list[Span](), 0
    for part in parts:
        end = start + len(part.text)
        if (
            part.is_computed and len(part.text.split()) > _LONGEST_VALUE
        ):  # A table or a list, with many values.
            now += [(a, b, "" if re.search(r"\d", key) else key) for a, b, key in _tokens(text, start, end)]
        elif value := part.is_computed and _VALUE.search(text, start, end):
            unit = _UNIT.match(text, value.end())
            now += [*_tokens(text, start, value.start()), (value.start(), (unit or value).end(), "")]
            now += _tokens(text, now[-1][1], end)
        else:
            now += _tokens(text, max(start, now[-1][1] if now else 0), end)
        start = end
    if old is None:
        yield from (("", text[start:end]) for start, end, key in now if not key)
        return
    then = _tokens(old, 0, len(old))
    matcher = SequenceMatcher(None, [key for *_, key in then], [key for *_, key in now], autojunk=False)
    for change, a, b, c, d in matcher.get_opcodes():
        if change != "equal" and any(pair := (_stretch(old, then[a:b]), _stretch(text, now[c:d]))):
            yield pair


def _tokens(text: str, start: int, end: int) -> list[Span]:
    """Citations are left out, since the report renumbered them."""
    return [(*token.span(), token[0]) for token in _TOKEN.finditer(text, start, end) if not token[1]]


def _stretch(text: str, tokens: list[Span]) -> str:
    return text[tokens[0][0] : tokens[-1][1]].strip(" \n,;") if tokens else ""


def _printed_lines(number: Number, outputs: list[tuple[str, str]]) -> tuple[str, str] | None:
    """Return the line of old output that showed the number, and the one line that is printed in its place."""

    def words(line: str) -> list[str]:
        return re.findall(r"[^\W\d]+", line)

    for old, new in reversed(outputs):
        before, after = ([" ".join(line.split()) for line in text.splitlines()] for text in (old, new))
        for index, line in enumerate(old.splitlines()):
            if len(before[index]) <= _LONGEST_LINE and any(
                states(number, seen) for seen in shown_numbers(line)
            ):
                alike = [one for one in after if words(one) == words(line)]
                if list(map(words, before)) == list(map(words, after)):
                    return before[index], after[index]
                if len(alike) == 1:
                    return before[index], alike[0]
    return None


def _figures_in(text: str) -> list[Number]:
    return numbers_in(MARK.sub(" ", text))


def _figure(number: Number, is_new: bool, backed: dict[str, Figure]) -> Figure:
    source = "the output on the new data" if is_new else _THEN
    return (is_new and backed.get(number.text)) or Figure(text=number.text, kind="quoted", source=source)
