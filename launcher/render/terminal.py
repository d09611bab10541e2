"""The report, a profile and a stored run, as text for a terminal."""

import textwrap
import unicodedata
from collections import defaultdict
from pathlib import Path

from launcher.boundary.text import clean, one_line
from launcher.presentation.file_messages import not_read
from launcher.render import richtext, wording
from launcher.render.outline import Outline, Part
from launcher.render.preview import Preview
from launcher.render.richtext import Text
from quill.contract.report import Report, Step
from quill.contract.tables import DataProfile, TableProfile

_BOLD, _DIM, _RED, _YELLOW = 1, 2, 31, 33
_INLINE = {"strong": (1, 22), "em": (3, 23), "code": (36, 39)}
"""The codes that turn each style on and off."""
_TABLE_WIDTH = 110
_GAP = "  "


def report_text(report: Report, colour: bool, show_files: bool = True) -> str:
    def styled(style: int, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    def section(title: str, lines: list[str]) -> list[str]:
        return [styled(_BOLD, title), *lines] if lines else []

    def inline(nodes: Text) -> str:
        written = ""
        for node in nodes:
            text = wording.marked(node) + inline(node.children)
            on, off = _INLINE.get(node.tag, (0, 0))
            written += f"\x1b[{on}m{text}\x1b[{off}m" if on and colour else text
        return written

    def bullets(texts: list[Text]) -> list[str]:
        return [_bullet(richtext.flatten(text, inline)) for text in texts]

    def body(part: Part) -> list[str]:
        lines = bullets(part.findings)
        if not part.heading:
            return section("Findings", lines)
        lines += [f"{_GAP}Chart: {name}" for name in part.charts]
        lines += [line for table in outline.previews(part) for line in _preview(table)]
        return [styled(_BOLD, inline(part.heading)), *lines]

    outline = Outline(report)
    notices = [
        styled(_RED if label == "Failed" else _YELLOW, f"{label}: ") + text
        for label, text in wording.notices(report)
    ]
    headline = [
        f"{_GAP}{inline(m.label)}: {styled(_BOLD, inline(m.value))}"
        + (f" ({inline(m.note)})" if m.note else "")
        for m in outline.headline
    ]
    assumed = [_bullet(one_line(f"{a.value}{wording.ASSUMED}: {a.why}")) for a in outline.assumptions]
    sources = [
        one_line(f"[{number}] {source.title} {source.url}") for number, source in enumerate(report.sources, 1)
    ]
    pages = ["report.html", *(path.name for path in Path(one_line(report.run_dir)).glob("evidence.html"))]
    files = [*pages, *report.chart_paths, *report.table_paths] if show_files and report.run_dir else []
    return _paragraphs(
        notices,
        [styled(_BOLD, inline(outline.title))] if report.title else [],
        headline,
        *map(body, outline.parts),
        section("Recommendations", bullets(outline.recommendations)),
        section("Assumptions", assumed),
        section("Definitions", list(map(_bullet, outline.definitions))),
        section("Caveats", bullets(list(map(outline.text, report.caveats)))),
        section("Sources", [_GAP + source for source in sources]),
        section("Files", [_GAP + clean(str(Path(report.run_dir, one_line(name)))) for name in files]),
        [styled(_DIM, f"{label}: {text}") for label, text in wording.run_facts(report)],
    )


def profile_text(profile: DataProfile, width: int) -> str:
    return _paragraphs(
        *(_table(table, width) for table in profile.listed),
        _members(profile),
        [f"Likely join: {one_line(join)}" for join in profile.joins],
        [one_line(f"Document: {name}") for name in profile.documents],
        [one_line(f"Text, which the model can read: {name}") for name in profile.texts],
        [one_line(f"Skipped {skipped.file}: {skipped.message}") for skipped in profile.skipped],
        not_read([], profile.private),
        [one_line(error.message) for error in profile.errors],
    )


def _members(profile: DataProfile) -> list[str]:
    """Name each family's members, which are tables too."""
    members = defaultdict(list)
    for table in profile.tables:
        members[table.family].append(table.name)
    members.pop("", None)
    return [
        one_line(
            f"{family} has the rows of: {', '.join(own if len(own) <= 12 else [*own[:3], '…', own[-1]])}"
        )
        + f" ({wording.counted(len(own), 'table')})"
        for family, own in members.items()
    ]


def steps_text(report: Report) -> str:
    return _paragraphs(
        [f"Question: {one_line(report.question)}"],
        *map(_step, report.steps),
        [f"{one_line(agent)}: {wording.spent(used)}" for agent, used in report.usage.by_agent.items()],
    )


def _paragraphs(*blocks: list[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _bullet(text: str) -> str:
    # Later lines are indented, so that a finding can't pass for one of the report's own headings.
    return f"{_GAP}- " + text.replace("\n", f"\n{_GAP}  ")


def _preview(table: Preview) -> list[str]:
    grid = _grid([table.header, *map(list, table.rows)], _TABLE_WIDTH, table.numeric) if table.header else []
    extent = [_GAP + wording.extent(table.extent, table.file)] if table.extent else []
    return ["", *[_GAP + table.title] * bool(table.title), *grid, *extent]


def _step(step: Step) -> list[str]:
    lines = [f"Step {step.number} ({one_line(step.agent)}, {step.seconds:.1f} s)"]
    for title, text in (("Code", step.code), ("Output", step.output), ("Error", step.error)):
        if text:
            lines += [f"{_GAP}{title}:", textwrap.indent(clean(text).rstrip(), _GAP * 2)]
    return lines


def _table(table: TableProfile, width: int) -> list[str]:
    columns = [
        [
            one_line(column.name),
            wording.column_type(column),
            f"{column.missing:,}",
            "" if column.distinct is None else f"{column.distinct:,}",
            wording.contents(column),
        ]
        for column in table.columns
    ]
    lines = [one_line(f"{table.name} ({table.file}): {wording.size(table)}")]
    lines += _grid([["column", "type", "missing", "distinct", "values"], *columns], width, right={2, 3})
    if table.head and table.columns:
        most = width // 3 + 1  # No more can show, since a column takes a cell and a gap at the least.
        head = [["" if cell is None else one_line(str(cell)) for cell in row[:most]] for row in table.head]
        numeric = {i for i, column in enumerate(table.columns) if column.type in ("integer", "number")}
        lines += ["", *_grid([[row[0] for row in columns], *head], width, right=numeric)]
    for note in table.notes:
        lines += textwrap.wrap(
            one_line(note), max(width, 20), initial_indent=f"{_GAP}Note: ", subsequent_indent=_GAP * 4
        )
    return lines


def _grid(rows: list[list[str]], width: int, right: set[int]) -> list[str]:
    """Align rows under the first one. Only the last column may take more than a third of the width."""
    columns = list(zip(*rows, strict=False))
    sizes = [min(max(map(_width, column)), width // 3) for column in columns[:-1]]
    sizes += [max(map(_width, column)) for column in columns[-1:]]
    lines = []
    for row in [rows[0], ["-" * size for size in sizes], *rows[1:]]:
        cells = []
        for index, (cell, size) in enumerate(zip(row, sizes, strict=False)):
            shown = _fit(cell, size)
            padding = " " * (size - _width(shown))
            cells.append(padding + shown if index in right else shown + padding)
        lines.append(_fit((_GAP + _GAP.join(cells)).rstrip(), width))
    return lines


def _fit(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    text = text[:width]
    while text and _width(text) >= width:
        text = text[:-1]
    return text + "…"


def _width(text: str) -> int:
    """Terminal cells: two for a CJK character and none for an accent."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)
