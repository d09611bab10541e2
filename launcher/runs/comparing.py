"""What a replay's draft may say, given the report that it repeats. No I/O."""

import re
from itertools import zip_longest

from launcher.channel.rounding import without_noise
from quill.contract.report import Draft, Report

_CITATION = re.compile(r"\s*\[\d{1,3}(?:\s*,\s*\d{1,3})*\]")
_NUMBER = re.compile(r"(?<!\w)\d+(?:[.,]\d+)*(?!\w)")
_OUTPUT_CHARACTERS = 1500
_ORIGINAL = "The code, chart titles and sources are those of the original run; only what it computes is new."
_EARLIER = "Said of the original data, and not checked again: "


def confirmed(original: Report, draft: Draft) -> Draft:
    """For the same data: the original's words, if the code bears them out."""
    if difference := _difference(original, draft):
        cause = "The same data gave another result: the code depends on chance or the clock, or the report was edited."
        return Draft(status="failed", error=f"{cause}\n{difference}", steps=draft.steps)
    kept = ("status", "findings", "sources", "caveats", "evidence", "typed_findings")
    return draft.model_copy(update={name: getattr(original, name) for name in kept})


def _difference(original: Report, draft: Draft) -> str | None:
    for was, now in zip_longest(original.findings, draft.findings, fillvalue="(nothing)"):
        # The checks renumber citations, so those are not compared.
        if _CITATION.sub("", without_noise(was)).split() != _CITATION.sub("", now).split():
            return f"The report says: {was}\nThe code gives: {now}"
    # A retyped figure comes out the same whatever the data, so the output that it was read from is compared.
    retyped = {
        n
        for typed, steps in zip(original.typed_findings, original.evidence, strict=False)
        if typed
        for n in steps
    }
    for before, after in zip(original.script, draft.script, strict=False):
        lost = set(_NUMBER.findall(before.output)).difference(_NUMBER.findall(after.output))
        if lost and before.number in retyped:
            return f"Step {before.number} no longer prints {min(lost)}."
    return None


def recomputed(original: Report, draft: Draft) -> Draft:
    """For new data, of which words that were typed about the old may be false."""
    paired = len(draft.findings) == len(original.findings) == len(original.evidence)
    findings, evidence = [], []
    for index, finding in enumerate(draft.findings):
        steps = original.evidence[index] if paired else [step.number for step in draft.script]
        flags = draft.typed_findings[index : index + 1] + (
            original.typed_findings[index : index + 1] if paired else []
        )
        if any(flags):
            finding = _withheld(draft, steps)
        elif original.sources:
            cited = _CITATION.findall(original.findings[index]) if paired else []
            finding = _CITATION.sub("", finding) + "".join(cited)
        findings.append(finding)
        evidence.append(steps)
    caveats = [*draft.caveats, _ORIGINAL]
    # They may be about the method, which still holds, or about figures that no longer do.
    earlier = (caveat.removeprefix(_EARLIER) for caveat in original.caveats if caveat not in caveats)
    caveats += [_EARLIER + caveat for caveat in earlier]
    news = {"findings": findings, "evidence": evidence, "caveats": caveats}
    return draft.model_copy(update=news | {"sources": original.sources})


def _withheld(draft: Draft, steps: list[int]) -> str:
    outputs = {step.number: step.output for step in (*draft.script, *draft.steps)}
    printed = "\n".join(output for number, output in outputs.items() if number in steps and output)
    if len(printed) > _OUTPUT_CHARACTERS:
        printed = "…\n" + printed[-_OUTPUT_CHARACTERS:].partition("\n")[2]
    instead = f"Its code now gives:\n{printed}" if printed else "Ask the question again."
    return f"Withheld: this finding's words were typed for the earlier data. {instead}"
