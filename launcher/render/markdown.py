"""`report.md`. Its only images are the run's own charts, and its only links the sources and saved tables."""

from urllib.parse import quote

from launcher.boundary.markup import escape_markdown, safe_link
from launcher.render import wording
from quill.contract.names import is_safe
from quill.contract.report import Report, Source
from quill.contract.tables import TableProfile


def document(report: Report) -> str:
    blocks = [f"# {escape_markdown(report.question)}"]
    blocks += [f"> **{label}:** {escape_markdown(text)}" for label, text in wording.notices(report)]
    sections = {
        "Findings": [f"- {escape_markdown(finding)}" for finding in report.findings],
        "Charts": [
            f"![{escape_markdown(name)}]({quote(name)})\n" for name in report.chart_paths if is_safe(name)
        ],
        "Tables": [
            f"- [{escape_markdown(name)}]({quote(name)})" for name in report.table_paths if is_safe(name)
        ],
        "Sources": [f"{number}. {_source(source)}" for number, source in enumerate(report.sources, 1)],
        "Caveats": [f"- {escape_markdown(caveat)}" for caveat in report.caveats],
        "Earlier questions": [f"- {escape_markdown(question)}" for question in report.earlier_questions],
        "How the data was read": [line for table in report.tables for line in _reading(table)],
    }
    blocks += [f"## {title}\n\n" + "\n".join(lines).rstrip() for title, lines in sections.items() if lines]
    model = f" Model: {escape_markdown(report.model)}." if report.model else ""
    return "\n\n".join([*blocks, "---", f"Cost: {wording.cost(report)}.{model}"]) + "\n"


def _source(source: Source) -> str:
    if address := safe_link(source.url):
        target = quote(address, safe="/:?#&=%+,;@~")
        return f"{escape_markdown(source.title)}: <{target}>" if source.title.strip() else f"<{target}>"
    return escape_markdown(f"{source.title} ({source.url})" if source.url else source.title)


def _reading(table: TableProfile) -> list[str]:
    summary = escape_markdown(f"{table.name}, from {table.file}: {wording.size(table)}")
    return [f"- {summary}", *(f"  - {escape_markdown(note)}" for note in table.notes)]
