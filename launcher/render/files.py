"""Write a report's files into its run folder, and say which of them are for readers."""

from pathlib import Path
from typing import Any

from launcher import atomic
from launcher.boundary.text import escape_hidden
from launcher.render import analysis, markdown, page, richtext, wording
from launcher.render.outline import Outline
from quill.contract.report import Report


def write_report(report: Report, folder: Path) -> None:
    """Write every form beside the charts and tables. `report.json` is last: it marks the folder as whole."""
    forms = {
        "report.md": markdown.document(report, folder),
        "report.html": page.html(report, folder),
        "evidence.html": page.evidence_html(report),
    }
    if analysis.exists(report):
        forms |= {"analysis.py": analysis.script(report), "analysis.ipynb": analysis.notebook(report)}
    forms["report.json"] = escape_hidden(report.model_dump_json(indent=2)) + "\n"
    for name, text in forms.items():
        atomic.write(folder / name, text.encode())


def compile_templates() -> None:
    for name in ("report.html.j2", "evidence.html.j2", "base.html.j2", "text.html.j2"):
        page.template(name)


def downloads(report: Report) -> list[str]:
    """Return the names of the run's files that a person would want, those for readers first."""
    names = ["report.html", *report.table_paths, *report.chart_paths, "evidence.html", "analysis.ipynb"]
    return [name for name in names if Path(report.run_dir, name).is_file()]


def charts(report: Report) -> list[Path]:
    """Return the charts in the order in which the report shows them."""
    outline = Outline(report)
    return outline.files(name for part in outline.parts for name in part.charts)


def forwardable(report: Report) -> dict[str, Any]:
    """Return what `report.html` says as JSON values, with assumed figures marked in the text."""
    outline = Outline(report)

    def plain(texts: list[richtext.Text]) -> list[str]:
        return [richtext.flatten(text, wording.marked_words) for text in texts]

    said = wording.marked_words
    return {
        "status": report.status,
        "notices": [f"{label}: {text}" for label, text in wording.reader_notices(report)],
        "title": said(outline.title),
        "headline": [
            {"label": said(m.label), "value": said(m.value), "note": said(m.note)} for m in outline.headline
        ],
        "findings": plain(outline.findings),
        "sections": [
            {
                "heading": said(p.heading),
                "findings": plain(p.findings),
                "chart_paths": p.charts,
                "table_paths": p.tables,
            }
            for p in outline.parts
            if p.heading
        ],
        "recommendations": plain(outline.recommendations),
        "assumptions": [assumption.model_dump() for assumption in outline.assumptions],
        "definitions": outline.definitions,
        "caveats": plain(outline.caveats),
        "sources": [source.model_dump() for source in report.sources],
        "chart_paths": report.chart_paths,
        "table_paths": report.table_paths,
    }
