"""What a reader is shown, and in what order. Every form of the report is written from this outline.

It holds only what the answer chose to show: no code, printed output, example value or local path.
"""

import json
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from launcher.boundary.text import one_line
from launcher.presentation.column_formats import Hints
from launcher.render import richtext, wording
from launcher.render.preview import Preview, previews
from launcher.render.richtext import Text
from quill.contract.names import is_safe
from quill.contract.report import Assumption, Figure, Report, Section

_TITLE_CHARACTERS = 120
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')


@dataclass(frozen=True)
class Headline:
    label: Text
    value: Text
    note: Text


@dataclass(frozen=True)
class Part:
    """A section, or with no heading what stands before the sections."""

    heading: Text
    findings: list[Text]
    charts: list[str]
    tables: list[str]


class Outline:
    def __init__(self, report: Report, folder: Path | None = None) -> None:
        self.report, self._folder = report, folder or Path(report.run_dir)
        self._literal = _names_with_markup(report)
        self.title = (
            self.label(report.title) if report.title.strip() else richtext.unformatted(_asked(report))
        )
        self.headline = [Headline(*map(self.label, (m.label, m.value, m.note))) for m in report.headline]
        written = report.findings_markdown or report.findings
        figures = [*report.figures, *[[]] * len(written)]
        self.findings = [self.text(text, found) for text, found in zip(written, figures, strict=False)]
        self.parts = self._parts()
        self.recommendations = list(map(self.text, report.recommendations))
        self.assumptions = _assumptions(report)
        self.caveats = [
            self.text(_without_examples(caveat, report), report.other_figures.get(caveat))
            for caveat in report.caveats
        ]
        self.definitions = wording.definitions(report)
        self.definitions_in_full = wording.definitions(report, in_full=True)
        self.attachments = [name for name in report.table_paths if is_safe(name)]

    @property
    def is_brief(self) -> bool:
        """Whether it is one finding, which needs no heading or bullet."""
        return len(self.findings) == 1 and not self.report.sections

    def text(self, text: str, figures: list[Figure] | None = None) -> Text:
        found = self.report.other_figures.get(text, []) if figures is None else figures
        return richtext.parse(text, found, self._literal, len(self.report.sources))

    def label(self, text: str) -> Text:
        return richtext.unformatted(text, self.report.other_figures.get(text, [])) if text.strip() else []

    def files(self, names: Iterable[str]) -> list[Path]:
        """A run folder may come from someone else, so a link in it must not pull in another file."""
        paths = [self._folder / name for name in names if is_safe(name)]
        return [path for path in paths if path.is_file() and not path.is_symlink()]

    def previews(self, part: Part) -> list[Preview]:
        """A table whose title would only repeat its section's heading has none."""
        hints, heading = Hints.of(self.report, self.report.tables), richtext.words(part.heading).casefold()
        found = [preview for path in self.files(part.tables) for preview in previews(path, hints)]
        return [replace(table, title="") if table.title.casefold() == heading else table for table in found]

    def _parts(self) -> list[Part]:
        """Show each file once. Beside sections, a table that none of them places is only attached."""
        sections, findings = self.report.sections, self.findings
        charts = dict.fromkeys(n for n in self.report.chart_paths if is_safe(n) and n.endswith(".png"))
        tables = dict.fromkeys(n for n in self.report.table_paths if is_safe(n) and not n.endswith(".png"))
        parts = []
        start = opening = max(len(findings) - sum(len(section.findings) for section in sections), 0)
        for section in sections:
            end = start + len(section.findings)
            own = _take(section.chart_paths, charts), _take(section.table_paths, tables)
            parts.append(Part(self.label(section.heading), findings[start:end], *own))
            start = end
        if self.report.findings == [f"{metric.label}: {metric.value}" for metric in self.report.headline]:
            opening = 0  # An answer that is a headline alone has it as its findings too.
        first = Part([], findings[:opening], list(charts), [] if sections else list(tables))
        return [first, *parts] if first.findings or first.charts or first.tables else parts


def plain_findings(report: Report) -> Report:
    """Return the report with `findings` as plain text, and their formatting kept beside them."""
    texts = Outline(report).findings
    plain = [richtext.flatten(text, richtext.words) for text in texts]
    written = report.findings_markdown or report.findings
    # Only a finding that has formatting changes: any other keeps its spacing and citations as written.
    plain = [new if _has_style(text) else old for new, old, text in zip(plain, written, texts, strict=True)]
    if plain == written:
        return report
    sections: list[Section] = []
    end = len(plain)
    for section in reversed(report.sections):
        start = max(end - len(section.findings), 0)
        sections.insert(0, section.model_copy(update={"findings": plain[start:end]}))
        end = start
    return report.model_copy(update={"findings": plain, "findings_markdown": written, "sections": sections})


def _has_style(text: Text) -> bool:
    return any(node.tag in ("strong", "em", "code") or _has_style(node.children) for node in text)


def _take(wanted: list[str], left: dict[str, None]) -> list[str]:
    taken = [name for name in dict.fromkeys(wanted) if name in left]
    for name in taken:
        del left[name]
    return taken


def _asked(report: Report) -> str:
    """The question as a title: whole if it is short, and otherwise its first sentence."""
    question = one_line(report.question)
    if len(question) <= _TITLE_CHARACTERS:
        return question
    sentence = (
        re.split(r"(?<=\w{3}[.?!:])\s|(?<=[。？！])", question, maxsplit=1)[0].rstrip(".: ") or question
    )
    return textwrap.wrap(sentence, _TITLE_CHARACTERS)[0] + "…" * (len(sentence) > _TITLE_CHARACTERS)


def _names_with_markup(report: Report) -> list[str]:
    columns = [column for table in report.tables for column in table.columns]
    names = {text for column in columns for text in (column.name, *map(str, column.values))}
    marked = (name for name in names if re.search("[*`]", name) and name.strip("*` "))
    return sorted(marked, key=lambda name: (-len(name), name))


def _assumptions(report: Report) -> list[Assumption]:
    """Those that the answer lists, with each value written as its text has it, and any other assumed figure."""
    figures = [figure for found in (*report.figures, *report.other_figures.values()) for figure in found]
    marked = [
        Assumption(value=figure.text, why=figure.source) for figure in figures if figure.kind == "assumed"
    ]
    spelt = {(one.value.replace(",", ""), one.why): one for one in marked}
    listed = [spelt.get((one.value, one.why), one) for one in report.assumptions]
    reasons = {one.why for one in listed}
    return list(dict.fromkeys([*listed, *(one for one in marked if one.why not in reasons)]))


def _without_examples(caveat: str, report: Report) -> str:
    """A note on how a table was read quotes cells, which the answer did not choose to show."""
    notes = (note.text for table in report.tables for note in table.caveats)
    if not (caveat.startswith("Can't read ") or any(note in caveat for note in notes)):
        return caveat
    names = {json.dumps(c.name, ensure_ascii=False) for table in report.tables for c in table.columns}
    caveat = _QUOTED.sub(lambda quoted: quoted[0] if quoted[0] in names else '"…"', caveat)
    return re.sub(r'"…"(?:, "…")+', '"…"', caveat)
