"""Examines one finding or caveat: each thing in it that the model typed must have something behind it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from quill.checks.figures import Figure, find_figures, in_english
from quill.checks.judge.backing import Backing, is_quoted
from quill.checks.judge.citations import Finding, repeated_page, unknown_address
from quill.checks.judge.knowledge import Knowledge
from quill.checks.judge.names import Names
from quill.checks.judge.record import Entry
from quill.checks.judge.roles import Roles
from quill.checks.judge.slips import slips
from quill.checks.trace import COMPUTED


@dataclass
class Verdict:
    refusals: list[str] = field(default_factory=list)
    shown_by: list[Entry] = field(default_factory=list)
    """The steps whose output the model retyped."""
    could_go_stale: bool = False
    """Its typed words hold a figure, a label or a direction, which other data could make false."""


class Examiner:
    def __init__(self, known: Knowledge, findings: list[Finding]) -> None:
        self._known = known
        self._roles = Roles(known)
        self._backing = Backing(known)
        self._names = Names(known, [text for finding in findings for text in finding.sources])

    def examine(self, finding: Finding) -> Verdict:
        text, mask = finding.text, finding.mask
        verdict = Verdict(list(slips(text, mask)), could_go_stale=self._names.could_go_stale(mask))
        if verdict.refusals:
            return verdict
        if unbacked := self._unbacked(finding, verdict, beside_result=COMPUTED in mask):
            verdict.refusals.append(self._explain(unbacked, text))
        verdict.refusals += [*self._wrong_names(finding), *self._wrong_references(finding)]
        verdict.shown_by += self._names.steps_showing(mask)
        if self._known.earlier and not (verdict.shown_by or finding.marks or COMPUTED in mask):
            # A conclusion in words alone rests on whatever the model last looked at.
            verdict.shown_by, verdict.could_go_stale = self._known.earlier[-1:], True
        return verdict

    def examine_caveat(self, text: str) -> list[str]:
        """It may draw on any source. Its small bare numbers describe the work: "only 2 years of data"."""
        sources = [item.text for item in self._known.retrieved]
        caveat = Finding(text, self._known.last.trace.mask(text), [], sources)
        has_result = any(COMPUTED in mask for mask in self._known.last.trace.masks.values())
        unbacked = self._unbacked(caveat, Verdict(), beside_result=has_result)
        amounts = [
            figure for figure in unbacked if figure.currency or figure.percent or abs(figure.value) > 100
        ]
        return [self._explain(amounts, text)] if amounts else list(self._wrong_address(caveat))

    def _unbacked(self, finding: Finding, verdict: Verdict, beside_result: bool) -> list[Figure]:
        """The typed figures that nothing backs, whichever way their commas and points are read."""

        def is_backed(figure: Figure, text: str) -> bool:
            if self._roles.is_method(figure, text, beside_result):
                return True
            verdict.could_go_stale = True
            quoted = is_quoted(figure, text, finding.sources)
            if self._roles.is_name(figure, text) or (quoted and finding.marks):
                return True
            if entry := self._backing.step_showing(figure, text):
                verdict.shown_by.append(entry)
            return bool(entry) or quoted or self._backing.is_given(figure)

        english = in_english(finding.text)
        rereadings = [one for one in find_figures(english) if one.text != finding.text[one.start : one.end]]
        return [
            figure
            for figure in find_figures(finding.text)
            if figure.is_typed(finding.mask)
            and not any(mark.start() < figure.start < mark.end() for mark in finding.marks)
            and not any(one.start <= figure.start < one.end and is_backed(one, english) for one in rereadings)
            and not is_backed(figure, finding.text)
        ]

    def _explain(self, figures: list[Figure], text: str) -> str:
        for number, item in enumerate(self._known.retrieved, 1):
            if is_quoted(figures[0], text, [item.text]):
                return f"has {figures[0].text}, which is from a source that it does not cite. Add [{number}] to it."
        listed = ", ".join(dict.fromkeys(figure.text for figure in figures[:5]))
        return (
            f"has {listed}, which you typed but no code computed from the data. "
            'Compute the value from the table and put the variable in an f-string: f"... {value:,.2f}".'
        )

    def _wrong_names(self, finding: Finding) -> Iterator[str]:
        if label := self._names.guessed(finding.text, finding.mask):
            yield (
                f"names {label!r} before any output showed it. "
                "Take the label from the result (idxmax(), .index[0]) and put it in with an f-string."
            )
        elif name := self._names.made_up(finding.text, finding.mask):
            yield f"names {name!r}, which is not in the data. Name only what the data holds, even if that is fewer."

    def _wrong_references(self, finding: Finding) -> Iterator[str]:
        yield from self._wrong_address(finding)
        if finding.marks or finding.sources:
            return
        if name := self._names.unknown_authority(finding.mask):
            yield f"credits {name!r} without a source. Cite a page that a tool returned as [n], or remove the claim."
        elif number := repeated_page(finding.mask, self._known.retrieved):
            yield f"repeats a web page without citing it. Add [{number}] to it."

    def _wrong_address(self, finding: Finding) -> Iterator[str]:
        known = self._known
        pages = [text for item in known.retrieved for text in (item.source.url, item.text)]
        if address := unknown_address(finding.mask, [*known.questions, *known.output, *pages]):
            yield f"gives the address {address}, which was never opened. Remove it."
