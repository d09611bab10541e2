"""What the trusted side checks of a draft by itself, whatever the sandbox claims."""

from collections.abc import Callable
from typing import Any

from pydantic_core import to_json

from launcher.boundary.inputs import Inputs
from launcher.boundary.text import clean, one_line, shorten
from launcher.errors import QuillError
from quill.contract.report import Draft, Source

_MOST_ITEMS = 500
_MOST_CHARACTERS = 4_000_000


def vetted(draft: Draft, inputs: Inputs, retrieved: Callable[[str], bool]) -> Draft:
    """Return it with its words cleaned, or raise. A failed draft keeps only its reason and steps."""
    if draft.status == "failed":
        reason = shorten(clean(draft.error or "The sandbox gave no answer."), 2000)
        return Draft(status="failed", error=reason, steps=draft.steps[:_MOST_ITEMS])
    words = _cleaned(draft.model_dump(exclude={"steps", "script", "error"}))
    lists = [value for _, value in draft if isinstance(value, list | dict)]
    if max(map(len, [*lists, *draft.evidence])) > _MOST_ITEMS or len(to_json(words)) > _MOST_CHARACTERS:
        raise QuillError("The answer was refused: it is too long. Ask a narrower question.")
    draft = Draft(**words, steps=draft.steps, script=draft.script)
    findings = [finding.strip() for finding in draft.findings]
    if not (findings and all(findings)):
        raise QuillError("The answer was refused: it has no findings. Ask again.")
    if not all(name.endswith(".png") for name in draft.chart_paths) or not all(
        name.endswith((".csv", ".xlsx")) for name in draft.table_paths
    ):
        raise QuillError(
            "The answer was refused: a chart is not a PNG, or a table not a CSV or xlsx. Ask again."
        )
    documents = {f"docs/{file.name}" for file in inputs.of_kind("docs")}
    archives = tuple(f"docs/{file.name}/" for file in inputs.files if file.name.lower().endswith(".zip"))
    for source in draft.sources:
        is_document = {source.url, source.url.partition("#")[0]} & documents or source.url.startswith(
            archives
        )
        if not (is_document or retrieved(source.url)):
            cited = shorten(one_line(source.url or source.title), 200)
            raise QuillError(
                f"The answer was refused: it cites {cited}, which was never retrieved. Ask again."
            )
    return draft.model_copy(
        update={
            "findings": findings,
            "sources": [Source(title=one_line(s.title), url=one_line(s.url)) for s in draft.sources],
            "chart_paths": list(dict.fromkeys(draft.chart_paths)),
            "table_paths": list(dict.fromkeys(draft.table_paths)),
        }
    )


def _cleaned(value: Any) -> Any:
    """Clean every text, however nested, so that a new field needs no line here."""
    if isinstance(value, dict):
        return {clean(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return clean(value) if isinstance(value, str) else value
