"""What `evidence.html` shows: each figure beside the lines that made it, and the steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from launcher.render.outline import Outline
from launcher.render.richtext import Node, Text
from quill.contract.report import Figure, Report, Step

_MOST_LINES = 5
_NAME = re.compile(r"(?<![\w.\"'])[^\W\d]\w*")
_ASSIGNED = re.compile(r"([\w,\s]++)(?:\[.*?\] ?)?[-+*/]?=(?!=)")


@dataclass(frozen=True)
class Line:
    step: int
    number: int
    code: str


@dataclass(frozen=True)
class Claim:
    """A text of the report, each of its figures with the lines behind it, and the steps that it rests on."""

    text: Text
    figures: list[tuple[Figure, list[Line]]]
    steps: list[int]


def steps(report: Report) -> dict[int, Step]:
    """The manager's steps by number: this question's, and the earlier ones that the answer rests on."""
    own = [step for step in report.steps if step.agent == "manager"]
    return {step.number: step for step in sorted([*report.script, *own], key=lambda step: step.number)}


def claims(outline: Outline) -> list[Claim]:
    """Every finding, and each other text that has a figure."""
    report, shown = outline.report, steps(outline.report)
    code = [
        Line(step.number, number, line)
        for step in report.script
        for number, line in enumerate(step.code.split("\n"), 1)
    ]
    assignments = [
        (line, set(_NAME.findall(found[1]))) for line in code if (found := _ASSIGNED.match(line.code))
    ]

    def claim(text: Text, figures: list[Figure], numbers: list[int]) -> Claim:
        traced = [(figure, list(_lines_behind(figure, assignments))[::-1]) for figure in figures]
        return Claim(text, traced, sorted(shown.keys() & set(numbers)))

    def other(text: str) -> Claim:
        labels = {own: f"{m.label}: " for m in report.headline for own in (m.value, m.note)}
        nodes = [Node("text", text=labels.get(text, "")), *outline.label(text)]
        is_prose = text in (*report.recommendations, *report.caveats)
        return claim(outline.text(text) if is_prose else [Node("p", nodes)], report.other_figures[text], [])

    padding: list[list[Figure]] = [[]] * len(outline.findings)
    findings = map(
        claim, outline.findings, [*report.figures, *padding], [*report.evidence, *[[]] * len(padding)]
    )
    top = [
        report.title,
        *(text for metric in report.headline for text in (metric.label, metric.value, metric.note)),
    ]
    first = [text for text in dict.fromkeys(top) if text in report.other_figures]
    last = [
        text
        for text in report.other_figures
        if text not in (*first, *report.findings_markdown, *report.findings)
    ]
    return [*map(other, first), *findings, *map(other, last)]


def _lines_behind(figure: Figure, assignments: list[tuple[Line, set[str]]]) -> Iterator[Line]:
    """Yield the nearest lines that set the names in a figure's expression, and theirs in turn, last first."""
    if figure.kind != "computed" or figure.step is None:
        return
    wanted, found = set(_NAME.findall(figure.source)), 0
    for line, names in reversed(assignments):
        if (
            found < _MOST_LINES
            and (line.step, line.number) <= (figure.step, figure.line or 0)
            and names & wanted
        ):
            yield line
            found += 1
            target, _, value = line.code.partition("=")
            is_replaced = target.strip().replace(",", "").replace(" ", "").isidentifier()
            wanted = (wanted - names if is_replaced else wanted) | set(_NAME.findall(value))
