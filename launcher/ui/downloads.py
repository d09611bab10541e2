"""The files of an answer that the page offers. No other file can be fetched."""

from pathlib import Path

from launcher.render import files
from quill.contract.report import Report

PAGES = ("report.html", "evidence.html")
_WORD = "report.docx"
_LABELS = {
    "report.html": "Report",
    _WORD: "Word",
    "evidence.html": "Evidence",
    "analysis.ipynb": "Notebook",
    "audit.jsonl": "Audit log",
}


def labels(report: Report) -> dict[str, str]:
    """Return what each file's link says, by the file's name."""
    first = ["report.html", *([] if report.status == "failed" else [_WORD])]
    names = [*first, *files.downloads(report), "audit.jsonl"]
    names = [name for name in names if name == _WORD or _is_file(report, name)]
    workbooks = [name for name in names if name.endswith(".xlsx")]
    known = _LABELS | ({workbooks[0]: "Workbook"} if len(workbooks) == 1 else {})
    return {name: known.get(name, name) for name in names}


def path_of(report: Report, name: str) -> Path | None:
    if name not in labels(report):
        return None
    if name == _WORD:
        from launcher.render import word  # Its library is slow to import.

        return word.write(report)
    return Path(report.run_dir, name)


def _is_file(report: Report, name: str) -> bool:
    """Say whether a name is a plain file in the run folder.

    A run folder may come from anyone, so neither a name nor a link may lead out of it.
    """
    path = Path(report.run_dir, name)
    return path.is_file() and path.resolve().parent == Path(report.run_dir).resolve()
