"""`report.md`. Its only images are the run's own charts, and its only links the sources and saved tables."""

import re
from urllib.parse import quote

from launcher.render import wording
from launcher.render.text import one_line
from quill.contract.names import is_safe
from quill.contract.report import Report, Source
from quill.contract.tables import TableProfile

_MARKUP = re.compile(
    r"(?P<citation>\[\d{1,3}\](?![(:]))"
    r"|[\\`*\[\]|~{}#]|(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word is never emphasis.
    r"|:(?=//)|(?<=www)\.|@"  # What would make a bare address a link.
    r"|\A[-+>]",
    re.IGNORECASE,
)


def escape(text: str) -> str:
    """One line that renders as exactly this text."""
    text = re.sub(r"&(?=#?\w+;)", "&amp;", one_line(text)).replace("<", "&lt;")
    text = _MARKUP.sub(lambda match: match["citation"] or "\\" + match[0], text)
    text = re.sub(r"\A(\d+)([.)])(?= |\Z)", r"\1\\\2", text)
    return text.replace("$", r"\$") if text.count("$") > 1 else text  # A pair would be typeset as maths.


def document(report: Report) -> str:
    blocks = [f"# {escape(report.question)}"]
    blocks += [f"> **{label}:** {escape(text)}" for label, text in wording.notices(report)]
    sections = {
        "Findings": [f"- {escape(finding)}" for finding in report.findings],
        "Charts": [f"![{escape(name)}]({quote(name)})\n" for name in report.chart_paths if is_safe(name)],
        "Tables": [f"- [{escape(name)}]({quote(name)})" for name in report.table_paths if is_safe(name)],
        "Sources": [f"{number}. {_source(source)}" for number, source in enumerate(report.sources, 1)],
        "Caveats": [f"- {escape(caveat)}" for caveat in report.caveats],
        "Earlier questions": [f"- {escape(question)}" for question in report.earlier_questions],
        "How the data was read": [line for table in report.tables for line in _reading(table)],
    }
    blocks += [f"## {title}\n\n" + "\n".join(lines).rstrip() for title, lines in sections.items() if lines]
    model = f" Model: {escape(report.model)}." if report.model else ""
    return "\n\n".join([*blocks, "---", f"Cost: {wording.cost(report)}.{model}"]) + "\n"


def _source(source: Source) -> str:
    if address := wording.link(source):
        target = quote(address, safe="/:?#&=%+,;@~")
        return f"{escape(source.title)}: <{target}>" if source.title.strip() else f"<{target}>"
    return escape(f"{source.title} ({source.url})" if source.url else source.title)


def _reading(table: TableProfile) -> list[str]:
    summary = escape(f"{table.name}, from {table.file}: {wording.size(table)}")
    return [f"- {summary}", *(f"  - {escape(note)}" for note in table.notes)]
