"""What the trusted side checks of a draft by itself, whatever the sandbox claims."""

from collections.abc import Callable, Sized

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
    lists: tuple[Sized, ...] = (
        draft.findings,
        draft.caveats,
        draft.sources,
        draft.steps,
        draft.script,
        draft.evidence,
        *draft.evidence,
    )
    if (
        max(map(len, lists)) > _MOST_ITEMS
        or sum(map(len, (*draft.findings, *draft.caveats))) > _MOST_CHARACTERS
    ):
        raise QuillError("The answer was refused: it is too long. Ask a narrower question.")
    findings = [clean(finding).strip() for finding in draft.findings]
    if not (findings and all(findings)):
        raise QuillError("The answer was refused: it has no findings. Ask again.")
    if not all(name.endswith(".png") for name in draft.chart_paths) or not all(
        name.endswith(".csv") for name in draft.table_paths
    ):
        raise QuillError("The answer was refused: a chart is not a PNG, or a table not a CSV. Ask again.")
    documents = {f"docs/{file.name}" for file in inputs.of_kind("docs")}
    for source in draft.sources:
        if not (
            source.url.partition("#")[0] in documents or source.url in documents or retrieved(source.url)
        ):
            cited = shorten(one_line(source.url or source.title), 200)
            raise QuillError(
                f"The answer was refused: it cites {cited}, which was never retrieved. Ask again."
            )
    return draft.model_copy(
        update={
            "error": None,
            "findings": findings,
            "caveats": [clean(caveat) for caveat in draft.caveats],
            "sources": [Source(title=one_line(s.title), url=one_line(s.url)) for s in draft.sources],
            "chart_paths": list(dict.fromkeys(draft.chart_paths)),
            "table_paths": list(dict.fromkeys(draft.table_paths)),
        }
    )
