"""Gives each number in an answer's texts its origin, or says why it has none. No word around a number is read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from quill.checks.answer_texts import texts_of
from quill.checks.judge.citations import CitedText, Retrieved
from quill.checks.judge.origins import UNDECLARED, Basis, Origins, assumed, last_output
from quill.checks.judge.quotes import Place, Quotes, is_coded_in, stands_in
from quill.checks.judge.record import Record
from quill.checks.judge.refusal import Refusal
from quill.checks.numbers import Number, find_numbers, numbers_in
from quill.checks.trace import Origin, has_data, of_kind
from quill.contract.report import Assumption, Figure, QuillReport, Source
from quill.contract.tables import DataProfile

_MAY_ASSUME = {
    "caveats": "The model's own number, in a caveat.",
    "recommendations": "The model's own number, in a recommendation.",
}


class JudgedText(NamedTuple):
    figures: list[Figure]
    bases: list[Basis]
    """What its figures, names and words rest on."""
    refusals: list[Refusal]

    @property
    def shown_by(self) -> set[int]:
        return {step for basis in self.bases for step in basis.shown_by}


class Figures:
    """The numbers of the answer that the record's last step gave."""

    def __init__(
        self,
        answer: QuillReport,
        record: Record,
        profile: DataProfile,
        retrieved: Sequence[Retrieved],
        cited: Sequence[Source],
    ) -> None:
        self._trace, self._retrieved = record.entries[-1].trace, retrieved
        self._caveats = answer.caveats
        self._quotes = Quotes(record, profile, [item for item in retrieved if item.source in cited])
        self.origins = Origins(self._quotes, record.entries[:-1], answer.caveats)
        # An answer in words may follow from an earlier question's output, unless this one began new work.
        self._looked_at = (
            record.current if any(entry.trace.changes for entry in record.current) else record.entries
        )
        self._declared = [fact for entry in record.entries for fact in of_kind(entry.trace.events, "assumed")]
        self._numbering = set(self._list_numbers(dict.fromkeys(text for _, text in texts_of(answer))))

    def judge(self, field: str, cited: CitedText) -> JudgedText:
        found, unbacked = [], []
        for number, origin in self._numbers(cited.text):
            if any(mark.start() < number.start < mark.end() for mark in cited.marks):
                continue
            basis = self.origins.of_expression(number, origin)
            if not basis and (cited.text, number.start) in self._numbering:
                continue
            if basis := basis or self._typed(number, origin, field, cited):
                found.append((number, origin, basis))
            else:
                unbacked.append(number)
        marked = [n for n, origin, basis in found if basis.kind == "assumed" and not has_data(origin.facts)]
        bases = [_beside(marked, *one) for one in found]
        figures = [
            Figure(text=number.text, kind=basis.kind, **basis.place._asdict())
            for (number, _, _), basis in zip(found, bases, strict=True)
        ]
        # A name can rest on random or assumed numbers, as a figure can.
        origins = (part.origin for part in self._trace.parts(cited.text))
        bases += filter(
            None, (self.origins.of_facts(one) for one in origins if of_kind(one.facts, "random", "assumed"))
        )
        if field == "findings" and cited.typed == cited.text and not cited.marks:
            bases += [] if any(basis.shown_by for basis in bases) else last_output(self._looked_at[:-1])
        return JudgedText(figures, bases, [self._refusal(unbacked)] if unbacked else [])

    def _refusal(self, unbacked: list[Number]) -> Refusal:
        for index, item in enumerate(self._retrieved, 1):
            if unbacked[0].digits > 1 and stands_in(unbacked[0], item.text):
                why = f"has {unbacked[0].text}, which is in a source that it does not cite. Add [{index}] to it,"
                return Refusal("missing_citation", f"{why} if that is where it is from, or else compute it.")
        listed = ", ".join(dict.fromkeys(number.text for number in unbacked[:5]))
        return Refusal(
            "typed_figure",
            f"has {listed}, which you typed but no code computed from the data. Compute the value from the table and"
            ' put the variable in an f-string: f"... {value:,.2f}". If it is your own, use assumed(value, "why"),'
            " or move advice to QuillReport(recommendations=[...]).",
        )

    def _numbers(self, text: str) -> Iterator[tuple[Number, Origin]]:
        start = 0
        for part in self._trace.parts(text):
            yield from ((number, part.origin) for number in find_numbers(text, start, start + len(part.text)))
            start += len(part.text)

    def _typed(self, number: Number, origin: Origin, field: str, cited: CitedText) -> Basis | None:
        """Look for a typed number in each place that it may be from, the surest first."""
        quotes, text = self._quotes, cited.text
        if place := quotes.written(number) or quotes.passage(number, cited.sources if cited.marks else ()):
            return Basis("quoted", place)
        for fact in self._declared:
            values = (one.value for one in numbers_in(fact.value) if one.value >= 1 or not number.is_plain)
            if any(map(number.is_coded_as, values)):
                return assumed([Assumption(value=fact.value, why=fact.detail)], fact.step, fact.line)
        if place := quotes.threshold(number, text, origin):
            return Basis("quoted", place)
        if basis := self.origins.in_output(number):
            return basis
        if place := quotes.passage(number, cited.sources):
            return Basis("quoted", place)
        for fact in of_kind(quotes.code_facts, "operand"):
            if number.is_coded_as(value := float(fact.value)) and value not in (0, 1):
                reason = next((one for one in self._caveats if is_coded_in(value, one)), UNDECLARED)
                if value < 10_000 or reason != UNDECLARED:
                    return assumed([Assumption(value=f"{value:.15g}", why=reason)], fact.step, fact.line)
        if place := quotes.setting(number, text) or quotes.profiled(number):
            return Basis("quoted", place)
        if field in _MAY_ASSUME:
            return assumed([Assumption(value=number.text, why=_MAY_ASSUME[field])])
        if any(number.sizes & one.sizes for caveat in self._caveats for one in numbers_in(caveat)):
            return assumed([Assumption(value=number.text, why=_MAY_ASSUME["caveats"])])
        return None

    def _list_numbers(self, texts: dict[str, None]) -> Iterator[tuple[str, int]]:
        """Yield the places of numbers that only count off items: 1, 2, 3 from one expression, or with one mark."""
        runs: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for text in texts:
            for number, origin in self._numbers(text):
                after = text[number.end :].lstrip(" ")[:1]
                mark = "#" if text[: number.start].endswith("#") else after if after in set(".):|º°") else ""
                key = origin.code or mark or ("suffix" if text[number.end : number.end + 1].isalpha() else "")
                if number.text == "1" and not key:  # As in "1 July" and "1 in 6".
                    yield text, number.start
                elif key and number.text in ("1", str(len(runs[key]) + 1)):
                    runs[key].append((text, number.start))
        yield from (place for run in runs.values() for place in run)


def _beside(marked: list[Number], number: Number, origin: Origin, basis: Basis) -> Basis:
    """Call a result of data and declared values computed if its text shows each of them, marked, beside it."""
    if (
        basis.kind != "assumed"
        or not has_data(origin.facts)
        or basis.shown_by
        or of_kind(origin.facts, "value", "operand")
    ):
        return basis
    values = [numbers_in(one.value) for one in basis.assumptions]
    if all(
        len(one) == 1
        and not number.is_rounded(one[0].value)
        and any(n.is_coded_as(one[0].value) for n in marked)
        for one in values
    ):
        return basis._replace(kind="computed", place=Place(origin.code, origin.step, origin.line))
    return basis
