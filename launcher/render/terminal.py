"""The report, a profile and a stored run, as text for a terminal."""

import textwrap
import unicodedata
from pathlib import Path

from launcher.boundary.text import clean, one_line
from launcher.render import wording
from quill.contract.report import Report, Step
from quill.contract.tables import DataProfile, TableProfile

_BOLD, _DIM, _RED, _YELLOW = 1, 2, 31, 33
_GAP = "  "


def report_text(report: Report, colour: bool, show_files: bool = True) -> str:
    def styled(style: int, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    def section(title: str, lines: list[str]) -> list[str]:
        return [styled(_BOLD, title), *lines] if lines else []

    notices = [
        styled(_RED if label == "Failed" else _YELLOW, f"{label}: ") + text
        for label, text in wording.notices(report)
    ]
    sources = [
        one_line(f"[{number}] {source.title} {source.url}") for number, source in enumerate(report.sources, 1)
    ]
    files = ["report.html", *report.chart_paths, *report.table_paths] if show_files and report.run_dir else []
    return _paragraphs(
        notices,
        section("Findings", [_bullet(finding) for finding in report.findings]),
        section("Sources", [_GAP + source for source in sources]),
        section("Caveats", [_bullet(caveat) for caveat in report.caveats]),
        section("Files", [_GAP + clean(str(Path(report.run_dir, one_line(name)))) for name in files]),
        [styled(_DIM, f"Cost: {wording.cost(report)}")],
    )


def profile_text(profile: DataProfile, width: int) -> str:
    return _paragraphs(
        *(_table(table, width) for table in profile.tables),
        [f"Likely join: {one_line(join)}" for join in profile.joins],
        [one_line(f"Skipped {skipped.file}: {skipped.message}") for skipped in profile.skipped],
        [one_line(error.message) for error in profile.errors],
    )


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
    return f"{_GAP}- " + clean(text).strip().replace("\n", f"\n{_GAP}  ")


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
