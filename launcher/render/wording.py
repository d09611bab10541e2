"""What every form of the report says in the same words."""

import re

from launcher.boundary.text import one_line
from quill.contract.report import Report, Tokens
from quill.contract.tables import Cell, ColumnProfile, TableProfile

SAMPLE = "This is about Quill's sample data, not yours. To use your own files, pass --data or upload them."
CITATION = re.compile(r"\[(\d{1,3}(?:, ?\d{1,3})*)\]")
_REPLAYS = {
    "confirmed": "The same code gave the same figures from the same data, with no model.",
    "recomputed": "The stored code was run on new data, with no model.",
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
        found.append((f"Replay {report.replay}", _REPLAYS[report.replay]))
    if report.reused:
        found.append(("Reused", "Stored by an earlier, identical run. Pass --fresh to redo it."))
    return found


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
