"""Write a report's files into its run folder."""

from pathlib import Path

from launcher import atomic
from launcher.boundary.text import escape_hidden
from launcher.render import analysis, markdown, page
from quill.contract.report import Report


def write_report(report: Report, folder: Path) -> None:
    """Write every form beside the charts and tables. `report.json` is last: it marks the folder as whole."""
    forms = {"report.md": markdown.document(report), "report.html": page.html(report, folder)}
    if analysis.exists(report):
        forms |= {"analysis.py": analysis.script(report), "analysis.ipynb": analysis.notebook(report)}
    forms["report.json"] = escape_hidden(report.model_dump_json(indent=2)) + "\n"
    for name, text in forms.items():
        atomic.write(folder / name, text.encode())


def compile_templates() -> None:
    page.template()
