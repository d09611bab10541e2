"""Examines one finding: each figure and label that the model typed must have something behind it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from quill.checks.citations import Retrieved, unknown_addresses
from quill.checks.figures import Figure, find_figures, in_english
from quill.checks.origin import is_typed
from quill.checks.record import Entry, Record
from quill.checks.support import Support, is_quoted
from quill.checks.trace import COMPUTED
from quill.checks.wording import Vocabulary, slips
from quill.contract.tables import DataProfile

_BORROWED = 6
"""This many words in a row, shared with a web page, make a finding a claim from the web."""


@dataclass
class Verdict:
    refusals: list[str] = field(default_factory=list)
    shown_by: list[Entry] = field(default_factory=list)
    """The steps whose output the model retyped."""
    fixed: bool = False
    """Its typed words hold a figure, a label or a direction, which other data could make false."""


class Examiner:
    def __init__(
        self, record: Record, profile: DataProfile, retrieved: Sequence[Retrieved], cited: list[str]
    ) -> None:
        self._record = record
        self._retrieved = retrieved
        self._support = Support(record, profile)
        self._vocabulary = Vocabulary(record, profile, cited)

    def examine(self, finding: str, typed: str, marks: list[re.Match[str]], sources: list[str]) -> Verdict:
        """`typed` is the finding as `Trace.typed` has it, and `sources` are the texts that it may draw on."""
        verdict = Verdict(list(slips(finding, typed)), fixed=self._vocabulary.is_fixed(typed))
        if verdict.refusals:
            return verdict
        if unfounded := self._unfounded(finding, typed, marks, sources, verdict):
            verdict.refusals.append(self._explain(unfounded, finding))
        verdict.refusals += self._vocabulary.guesses(finding, typed)
        verdict.refusals += self._uncited(typed, cited=bool(marks or sources))
        verdict.shown_by += filter(
            None, map(self._vocabulary.step_showing, self._vocabulary.labels_in(typed))
        )
        if not verdict.shown_by and not marks and COMPUTED not in typed:
            # A conclusion in words alone rests on whatever the model last looked at.
            verdict.shown_by += [entry for entry in self._record.entries[:-1] if entry.trace.shown.strip()][
                -1:
            ]
            verdict.fixed |= bool(verdict.shown_by)
        return verdict

    def examine_caveat(self, caveat: str, typed: str) -> list[str]:
        """A caveat is forwarded too. Its small counts describe the work, as in "only 2 years of data"."""
        unfounded = self._unfounded(caveat, typed, [], [item.text for item in self._retrieved], Verdict())
        amounts = [figure for figure in unfounded if figure.currency or figure.percent or figure.value > 100]
        return [self._explain(amounts, caveat)] if amounts else self._uncited(typed, cited=True)

    def assumptions(self, entries: Iterable[Entry], answer: str) -> Iterator[str]:
        """Amounts that these steps calculated with, which nothing backs and the answer does not own up to."""
        stated = [answer, *(item.text for item in self._retrieved)]
        for amount in sorted({amount for entry in entries for amount in entry.trace.assumed}):
            figures = find_figures(amount)
            if not any(
                self._support.step_showing(figure, amount)
                or self._support.is_given(figure)
                or is_quoted(figure, amount, stated)
                for figure in figures
            ):
                yield (
                    f"Your code calculates with {figures[0].text}, which you typed. Compute it from the table, "
                    "or say in the answer that you assumed it."
                )

    def _unfounded(
        self, text: str, typed: str, marks: list[re.Match[str]], sources: list[str], verdict: Verdict
    ) -> list[Figure]:
        """The typed figures that nothing backs, whichever way their commas and points are read."""

        def backed(figure: Figure, text: str) -> bool:
            if self._support.is_method(figure, text, beside_result=COMPUTED in typed):
                return True
            verdict.fixed = True
            if self._support.is_name(figure, text) or (marks and is_quoted(figure, text, sources)):
                return True
            if entry := self._support.step_showing(figure, text):
                verdict.shown_by.append(entry)
            return bool(entry) or self._support.is_given(figure) or is_quoted(figure, text, sources)

        english = in_english(text)
        others = [other for other in find_figures(english) if other.text != text[other.start : other.end]]
        return [
            figure
            for figure in find_figures(text)
            if is_typed(figure, typed)
            and not any(mark.start() < figure.start < mark.end() for mark in marks)
            and not any(
                other.start <= figure.start < other.end and backed(other, english) for other in others
            )
            and not backed(figure, text)
        ]

    def _explain(self, figures: list[Figure], finding: str) -> str:
        for number, item in enumerate(self._retrieved, 1):
            if is_quoted(figures[0], finding, [item.text]):
                return (
                    f"has {figures[0].text}, which is from a source that it "
                    f"does not cite. Add [{number}] to it."
                )
        listed = ", ".join(dict.fromkeys(figure.text for figure in figures[:5]))
        return (
            f"has {listed}, which you typed but no code computed from the data. "
            'Compute the value from the table and put the variable in an f-string: f"... {value:,.2f}".'
        )

    def _uncited(self, typed: str, cited: bool) -> list[str]:
        known = [*self._record.questions, *(entry.trace.shown for entry in self._record.entries)]
        known += [text for item in self._retrieved for text in (item.source.url, item.text)]
        if addresses := unknown_addresses(typed, "\n".join(known)):
            return [f"gives the address {addresses[0]}, which was never opened. Remove it."]
        if cited:
            return []
        if name := self._vocabulary.uncited_authority(typed):
            return [
                f"credits {name!r} without a source. Cite a page that a tool "
                f"returned as [n], or remove the claim."
            ]
        words = re.findall(r"\w+", typed.lower())
        runs = {" ".join(words[start : start + _BORROWED]) for start in range(len(words) - _BORROWED + 1)}
        for number, item in enumerate(self._retrieved, 1):
            if item.source.url.startswith("http"):
                page = " ".join(re.findall(r"\w+", item.text.lower()))
                if any(run in page for run in runs):
                    return [f"repeats a web page without citing it. Add [{number}] to it."]
        return []
