"""From whatever the code passes to `final_answer` to a `QuillReport`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, TypeVar

from quill.contract.report import Metric, QuillReport, Section, Source
from quill.kernel.feedback.output import sendable

Part = TypeVar("Part", Metric, Section)

_MOST_METRICS = 8
_MOST_FINDINGS = 40
_MOST_CHARACTERS = 20_000


def from_call(given: Sequence[object], fields: Mapping[str, Any]) -> QuillReport:
    """Return the answer, with its sections' findings and charts in its own lists too."""
    answer = _given(given, fields)
    findings = [finding for part in answer.sections for finding in part.findings]
    charts = [path for part in answer.sections for path in part.chart_paths]
    findings = [finding for finding in answer.findings if finding not in findings] + findings
    findings = findings or [f"{metric.label}: {metric.value}" for metric in answer.headline]
    if len(findings) > _MOST_FINDINGS or len(answer.model_dump_json()) > _MOST_CHARACTERS:
        raise ValueError("The answer is too long. State the main findings, and put the rest in save_table().")
    return answer.model_copy(update={"findings": findings, "chart_paths": answer.chart_paths + charts})


def with_saved_names(
    answer: QuillReport, chart: Callable[[str], str], table: Callable[[str], str]
) -> QuillReport:
    """Return the answer with each file under the name that it was saved as."""
    sections = [
        part.model_copy(
            update={
                "chart_paths": [*map(chart, part.chart_paths)],
                "table_paths": [*map(table, part.table_paths)],
            }
        )
        for part in answer.sections
    ]
    return answer.model_copy(update={"chart_paths": [*map(chart, answer.chart_paths)], "sections": sections})


def _given(given: Sequence[object], fields: Mapping[str, Any]) -> QuillReport:
    if len(given) > 1:
        return report(" ".join(map(_text, given)), **fields)
    fields = dict(fields)
    first = given[0] if given else fields.pop("answer" if "answer" in fields else "findings", ())
    if isinstance(first, QuillReport):
        return report(**{**dict(first), **fields})
    if isinstance(first, Mapping) and ("findings" in first or "sections" in first):
        return report(**{**first, **fields})
    return report(first, **fields)


def report(
    findings: object = (),
    chart_paths: object = (),
    sources: object = (),
    caveats: object = (),
    unanswerable: bool = False,
    recommendations: object = (),
    title: object = "",
    headline: object = (),
    sections: object = (),
    table_paths: object = (),
) -> QuillReport:
    """An answer for final_answer(). Findings, caveats and recommendations may use **bold**, `code` and lists.

    For a longer report, add a title, a headline of a few Metric() and sections of Section(). `findings` is then
    the summary, and may be left out. Every saved table goes with the answer, whether or not `table_paths` has it.
    """
    if isinstance(headline, Mapping) and "value" not in headline:
        headline = list(headline.items())
    if len(_items(headline)) > _MOST_METRICS:
        raise ValueError(f"A headline has at most {_MOST_METRICS} metrics. Put the rest in save_table().")
    return QuillReport(
        findings=[_text(finding) for finding in _items(findings)],
        chart_paths=[_text(path) for path in _items(chart_paths)],
        sources=[_source(source) for source in _items(sources)],
        caveats=[_text(caveat) for caveat in _items(caveats)],
        unanswerable=bool(unanswerable),
        recommendations=[_text(advice) for advice in _items(recommendations)],
        title=_text(title or ""),
        headline=[_part(item, Metric, metric) for item in _items(headline)],
        sections=[_part(item, Section, section) for item in _items(sections)],
    )


def metric(label: object, value: object, note: object = "") -> Metric:
    """A headline number. Write the value as the reader should see it, such as f"{share:.1%}"."""
    value = value.item() if getattr(value, "ndim", None) == 0 and hasattr(value, "item") else value
    if isinstance(value, float) and not value.is_integer():
        value = f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
    elif isinstance(value, int | float) and not isinstance(value, bool):
        value = f"{value:.0f}" if 1900 <= value <= 2100 else f"{value:,.0f}"
    return Metric(label=_text(label), value=_text(value), note=_text(note or ""))


def section(
    heading: object, findings: object = (), chart_paths: object = (), table_paths: object = ()
) -> Section:
    """A part of a report. The paths are what save_chart() and save_table() returned."""
    if not all(isinstance(path, str | PurePath) for path in (*_items(chart_paths), *_items(table_paths))):
        raise TypeError("A Section takes the names that save_chart() and save_table() return.")
    return Section(
        heading=_text(heading),
        findings=[text for text in map(_text, _items(findings)) if text.strip()],
        chart_paths=list(map(_text, _items(chart_paths))),
        table_paths=list(map(_text, _items(table_paths))),
    )


NAMES = {"QuillReport": report, "Metric": metric, "Section": section, "Source": Source}
"""What the model's code builds an answer from."""


def _part(value: object, kind: type[Part], build: Callable[..., Part]) -> Part:
    if isinstance(value, Mapping):
        return build(**value)
    if isinstance(value, list | tuple):
        return build(*value)
    if not isinstance(value, kind):
        raise TypeError(f"Expected a {kind.__name__}(...), not {type(value).__name__}.")
    return value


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
