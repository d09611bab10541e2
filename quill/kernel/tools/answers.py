"""From whatever the code passes to `final_answer` to a `QuillReport`."""

from collections.abc import Mapping, Sequence
from typing import Any

from quill.contract.report import QuillReport, Source
from quill.kernel.feedback.output import sendable

_MOST_FINDINGS = 40
_MOST_CHARACTERS = 20_000


def from_call(given: Sequence[object], fields: Mapping[str, Any]) -> QuillReport:
    if len(given) > 1:
        return report(" ".join(map(_text, given)), **fields)
    fields = dict(fields)
    first = given[0] if given else fields.pop("answer" if "answer" in fields else "findings", ())
    if isinstance(first, QuillReport):
        return report(**{**dict(first), **fields})
    if isinstance(first, Mapping) and "findings" in first:
        return report(**{**first, **fields})
    return report(first, **fields)


def report(
    findings: object = (),
    chart_paths: object = (),
    sources: object = (),
    caveats: object = (),
    unanswerable: bool = False,
    recommendations: object = (),
    **layout: Any,
) -> QuillReport:
    """What the code knows as `QuillReport`. It also takes a single item, or a value, where a list belongs."""
    answer = QuillReport(
        findings=[_text(finding) for finding in _items(findings)],
        chart_paths=[_text(path) for path in _items(chart_paths)],
        sources=[_source(source) for source in _items(sources)],
        caveats=[_text(caveat) for caveat in _items(caveats)],
        unanswerable=bool(unanswerable),
        recommendations=[_text(advice) for advice in _items(recommendations)],
        **layout,
    )
    if len(answer.findings) > _MOST_FINDINGS or len(answer.model_dump_json()) > _MOST_CHARACTERS:
        raise ValueError("The answer is too long. State the main findings, and put the rest in save_table().")
    return answer


def plain(value: Any) -> object:
    """The Python value behind a numpy or pandas one, and otherwise its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _items(value: object) -> list[object]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _source(value: object) -> Source:
    if isinstance(value, str):
        return Source(title=value, url=value if value.startswith(("http://", "https://", "docs/")) else "")
    return Source.model_validate(value)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return sendable(value)
    if hasattr(value, "columns"):
        labelled = value.index.names != [None]
        rows = (value.reset_index() if labelled else value).head(_MOST_CHARACTERS).to_dict("records")
        return "\n".join(map(_text, rows))
    if hasattr(value, "items"):
        return ", ".join(f"{_text(key)}: {_text(item)}" for key, item in value.items())
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return sendable(f"{value:.15g}" if isinstance(value, float) else str(value))
