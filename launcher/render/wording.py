"""What every form of the report says in the same words."""

from contextlib import suppress
from datetime import datetime

from launcher.boundary.text import clean, one_line
from launcher.render.richtext import Node, Text
from quill.contract.report import Figure, Report, Tokens
from quill.contract.tables import Cell, ColumnProfile, TableProfile

SAMPLE = "This is about Quill's sample data, not yours. To use your own files, pass --data or upload them."
ASSUMED = "†"
ASSUMED_KEY = f"{ASSUMED} marks a figure that is assumed, not measured from the data."
AUTHORSHIP = (
    "Written by a language model. Quill checked where each figure came from, not that the method was right."
)
_FILES_NAMED = 4
_REPLAYS = {
    "confirmed": "The same code gave the same figures from the same data, with no model.",
    "recomputed": "The stored code was run on new data, with no model.",
    "reworded": "The stored code was run on new data, and a model worded the new figures.",
    "compared": "The stored code was run on new data.",
}


def notices(report: Report) -> list[tuple[str, str]]:
    """What a reader must know before the findings, each as a label and a sentence."""
    found = []
    if report.status == "failed":
        found.append(("Failed", one_line(report.error or "There is no checked answer.")))
    if report.status == "unanswerable":
        found.append(("Unanswerable", "The data can't answer this question."))
    if report.sample:
        found.append(("Sample data", SAMPLE))
    if report.replay:
        reworded = report.replay == "recomputed" and report.usage.model_calls
        outcome = ("compared" if report.earlier_findings else "reworded") if reworded else report.replay
        found.append((f"Replay {report.replay}", _REPLAYS[outcome]))
    if report.reused:
        found.append(("Reused", "Stored by an earlier, identical run. Pass --fresh to redo it."))
    return found


def reader_notices(report: Report) -> list[tuple[str, str]]:
    """The same for a form that is forwarded. After its first line, an error may quote code or rows."""
    error = report.error and report.error.strip().partition("\n")[0]
    return notices(report.model_copy(update={"error": error, "reused": False}))


def _data_names(report: Report) -> list[str]:
    """The copy of a frame or of a database's table is known to the reader by the table's name."""
    return [one_line(file.name).removesuffix(".table") for file in report.inputs if file.kind == "data"]


def byline(report: Report) -> str:
    """The date, and the files that the report is about."""
    parts = []
    with suppress(ValueError):
        day = datetime.fromisoformat(report.created)
        parts.append(f"{day.day} {day:%B %Y}")
    if names := _data_names(report):
        others = f" and {counted(len(rest), 'other file')}" if (rest := names[_FILES_NAMED:]) else ""
        parts.append(f"Data: {', '.join(names[:_FILES_NAMED])}{others}")
    return " · ".join(parts)


def origin(figure: Figure, report: Report) -> str:
    """Where a figure came from, in words for a reader. The expression that computed it is left out."""
    if figure.kind == "computed":
        line = f", line {figure.line}" if figure.line else ""
        files = _data_names(report)
        data = (
            files[0]
            if len(files) == 1 and not any(step.tool_results for step in report.script)
            else "the data"
        )
        return f"Computed from {data}" + (f" (step {figure.step}{line})" if figure.step else "")
    start = "Quoted from" if figure.kind == "quoted" else "Assumed:"
    return f"{start} {one_line(figure.source)}" if figure.source.strip() else figure.kind.capitalize()


def marked(node: Node) -> str:
    """A node's own text, with the mark if it is an assumed figure."""
    return node.text + ASSUMED * (node.figure is not None and node.figure.kind == "assumed")


def marked_words(nodes: Text) -> str:
    return "".join(marked(node) + marked_words(node.children) for node in nodes)


def definitions(report: Report, *, in_full: bool = False) -> list[str]:
    """What the person told the model: their standing notes, and their replies to its questions.

    The notes serve every question of a project, so a report that is forwarded only says that they were used.
    """
    notes = [one_line(line).removeprefix("- ") for line in clean(report.notes).split("\n")]
    if any(notes) and not in_full:
        notes = ["The author's standing definitions were used. They are listed in evidence.html."]
    replies = [one_line(f"{asked.question} Reply: {asked.reply}") for asked in report.clarifications]
    return [*filter(None, notes), *replies]


def extent(cut: str, file: str) -> str:
    return f"{cut}; see {file}."


def run_facts(report: Report) -> list[tuple[str, str]]:
    """What `evidence.html` and the terminal say of the run itself, each as a label and a sentence."""
    seen = [("The model saw", one_line(report.model_saw))] if report.model_saw else []
    return [*seen, ("Cost", cost(report))]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spent(tokens: Tokens) -> str:
    if not tokens.model_calls:
        return "no model call"
    calls = counted(tokens.model_calls, "model call")
    return f"{calls}, {tokens.input_tokens:,} tokens in, {tokens.output_tokens:,} out"


def cost(report: Report) -> str:
    web = f", {counted(report.usage.web_requests, 'web request')}" if report.usage.web_requests else ""
    total = f"{spent(report.usage)}{web}, {report.seconds:.1f} s"
    return f"nothing now; the stored run took {total}" if report.reused else total


def size(table: TableProfile) -> str:
    return f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"


def contents(column: ColumnProfile) -> str:
    """A column's range, or the values that the profile lists."""
    if column.low is not None and column.high is not None:
        return f"{_value(column.low)} to {_value(column.high)}"
    more = ", …" if column.values and (column.distinct or 0) > len(column.values) else ""
    return ", ".join(map(_value, column.values)) + more


def column_type(column: ColumnProfile) -> str:
    return f"{column.type} ({one_line(column.unit)})" if column.unit else column.type


def _value(cell: Cell) -> str:
    return f"{cell:.12g}" if isinstance(cell, float) else one_line(str(cell))
