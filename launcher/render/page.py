"""`report.html`: one page that holds everything it shows, runs nothing and requests nothing."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Template

from launcher.boundary.markup import html_templates
from launcher.boundary.text import clean, escape_hidden, shorten
from launcher.render import analysis, wording
from launcher.render.preview import preview
from quill.contract.names import is_safe
from quill.contract.report import Report, Step

_TOKEN = re.compile(
    r"""(?P<comment>#.*)|(?P<string>"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?)"""
    r"|(?P<keyword>\b(?:and|as|def|elif|else|except|for|from|if|import|in|is|lambda|not|or|return|try|while|with)\b)"
    r"|\w+|[^\w#'\"]+"
)


def html(report: Report, folder: Path) -> str:
    steps = _shown_steps(report)
    return template().render(
        report=report,
        charts=[(path.name, path.read_bytes()) for path in _files(folder, report.chart_paths, ".png")],
        previews=[preview(path) for path in _files(folder, report.table_paths, ".csv")],
        steps=steps,
        evidence=[sorted(set(numbers) & steps.keys()) for numbers in report.evidence],
        has_analysis=analysis.exists(report),
    )


@cache
def template() -> Template:
    environment = html_templates(Path(__file__).parent, "report.css")
    environment.filters |= {"shorten": shorten, "tokens": _tokens, "citations": _citations}
    return environment.get_template("report.html.j2", globals={"wording": wording})


def _files(folder: Path, names: list[str], suffix: str) -> list[Path]:
    """A run folder may come from someone else, so a link in it must not pull another file into the page."""
    paths = [folder / name for name in dict.fromkeys(names) if is_safe(name) and name.endswith(suffix)]
    return [path for path in paths if path.is_file() and not path.is_symlink()]


def _shown_steps(report: Report) -> dict[int, Step]:
    """The steps behind the answer, by number; for a failed run, all that were tried."""
    cited = {number for numbers in report.evidence for number in numbers}
    own = [step for step in report.steps if step.agent == "manager"]
    steps = [*report.script, *(step for step in own if step.number in cited or report.status == "failed")]
    return {step.number: step for step in sorted(steps, key=lambda step: step.number)}


def _citations(finding: str, sources: int) -> list[str | int]:
    """Split a finding into its words and the numbers of the sources that it cites."""
    parts: list[str | int] = []
    for index, part in enumerate(wording.CITATION.split(clean(finding).strip())):
        if index % 2 == 0:
            parts.append(part)
            continue
        numbers = [int(number) for number in part.split(",")]
        parts += numbers if all(1 <= number <= sources for number in numbers) else [f"[{part}]"]
    return parts


def _tokens(code: str) -> list[tuple[str | None, str]]:
    """Split code for colouring. What is hidden in it is shown, since a reader is checking it."""
    return [(match.lastgroup, match[0]) for match in _TOKEN.finditer(escape_hidden(code).strip("\n"))]
