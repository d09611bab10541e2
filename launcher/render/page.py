"""`report.html` for the reader, and `evidence.html` for the checker. Neither runs or requests anything."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, Template
from markupsafe import escape

from launcher.boundary.markup import html_templates
from launcher.boundary.text import escape_hidden, shorten
from launcher.render import evidence, richtext, wording
from launcher.render.outline import Outline
from launcher.render.preview import label
from quill.contract.report import Report

_TOKEN = re.compile(
    r"""(?P<comment>#.*)|(?P<string>"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?)"""
    r"|(?P<keyword>\b(?:and|as|def|elif|else|except|for|from|if|import|in|is|lambda|not|or|return|try|while|with)\b)"
    r"|\w+|[^\w#'\"]+"
)


def html(report: Report, folder: Path) -> str:
    return template().render(report=report, outline=Outline(report, folder))


def evidence_html(report: Report) -> str:
    outline = Outline(report)
    return template("evidence.html.j2").render(
        report=report, outline=outline, claims=evidence.claims(outline), steps=evidence.steps(report)
    )


def inline(report: Report) -> str:
    """Return the report in a frame, for a notebook's cell. The frame keeps each page's styles from the other."""
    charts = len(report.chart_paths) + len(report.table_paths)
    height = min(300 + 70 * (len(report.findings) + len(report.caveats)) + 450 * charts, 900)
    return (
        f'<iframe title="Report" sandbox="allow-popups" style="width: 100%; height: {height}px; border: 0" '
        f'srcdoc="{escape(html(report, Path(report.run_dir)))}"></iframe>'
    )


@cache
def template(name: str = "report.html.j2") -> Template:
    return _environment().get_template(name)


@cache
def _environment() -> Environment:
    environment = html_templates(Path(__file__).parent, "report.css")
    environment.filters |= {"shorten": shorten, "tokens": _tokens, "words": richtext.words, "label": label}
    environment.globals["wording"] = wording
    return environment


def _tokens(code: str) -> list[tuple[str | None, str]]:
    """Split code for colouring. What is hidden in it is shown, since a reader is checking it."""
    return [(match.lastgroup, match[0]) for match in _TOKEN.finditer(escape_hidden(code).strip("\n"))]
