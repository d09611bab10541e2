"""The report in each of its forms. They load on use, so that `launcher.render.text` is cheap to import."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from quill.contract.report import Report


def write_report(report: Report, folder: Path) -> None:
    """Write every form beside the charts and tables. `report.json` is last: it marks the folder as whole."""
    from launcher import atomic
    from launcher.render import analysis, markdown, page
    from launcher.render.text import spell_out

    forms = {"report.md": markdown.document(report), "report.html": page.html(report, folder)}
    if analysis.exists(report):
        forms |= {"analysis.py": analysis.script(report), "analysis.ipynb": analysis.notebook(report)}
    forms["report.json"] = spell_out(report.model_dump_json(indent=2)) + "\n"
    for name, text in forms.items():
        atomic.write(folder / name, text.encode())


def warm() -> None:
    """Load what `write_report` needs. Safe to call from a thread while the model is thinking."""
    from launcher.render import analysis, markdown, page  # noqa: F401

    page.template()
