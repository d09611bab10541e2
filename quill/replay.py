"""Run an answer's steps again. On the same data that confirms it; on new data it gives the new figures."""

import re
from itertools import zip_longest

from quill.agent.conversation import END_OF_CODE, split_reply
from quill.agent.executor import AnswerRefusedError, KernelExecutor
from quill.agent.model import GatewayModel, user
from quill.agent.templates import prompt
from quill.checks.answer_texts import texts_of
from quill.checks.judge.changes import metric_texts, old_beside_new, own_findings
from quill.checks.judge.citations import MARK
from quill.checks.numbers import numbers_in, without_noise
from quill.contract.messages import Replay
from quill.contract.report import Draft, QuillReport
from quill.workspace import Workspace

_ORIGINAL = "The code, chart titles and sources are those of the original run; only what it computes is new."
_EARLIER = "Said of the original data, and not checked again: "
_NOT_REWORDED = (
    "The model's new wording did not pass the checks, so the old and new figures are given instead."
)
_NOT_CONFIRMED = (
    "The same data gave another result: the code depends on chance or the clock, or the report was edited."
)
_CONTENT = re.compile(r"[^\W_]+|[-−](?=\d)|(?<=\d)[.,](?=\d)")
"""What two wordings must share, whatever their formatting."""


def replay(workspace: Workspace, order: Replay) -> Draft:
    """Return the new draft. It has no sources, since only the launcher can vouch for the original's."""
    original, log = order.original, workspace.log
    executor = KernelExecutor(workspace.kernel, log, workspace.sources)
    first_own = min((step.number for step in original.steps if step.agent == "manager"), default=0)
    figures = [figure for own in (*original.figures, *original.other_figures.values()) for figure in own]
    for source in original.sources:  # The passages are not stored, but the numbers quoted from them are.
        workspace.sources.add(source, "; ".join(one.text for one in figures if one.source == source.title))
    answer = None
    with workspace.question():
        executor.begin(order.question, order.notes)
        for recorded in original.script:
            step, answer = executor.rerun(recorded)
            log.add_step(step)
            if step.error and not recorded.error:
                return log.failure(f"Step {step.number} fails on this data:\n{step.error}")
            if recorded.number < first_own:  # An earlier question's charts and tables are not this answer's.
                workspace.kernel.begin()
                executor.begin(order.question, order.notes)
        if not answer:
            return log.failure("The script gave no answer on this data.")
        fresh = executor.judge(answer).draft.model_copy(update={"script": list(log.steps)})
        if not order.same_data:
            draft = _recomputed(original, answer, fresh, executor)
            draft = _reworded(workspace, executor, order, draft) if order.rewrite else draft
        elif difference := _difference(original, fresh):
            return log.failure(f"{_NOT_CONFIRMED}\n{difference}")
        else:
            files = {"chart_paths": fresh.chart_paths, "table_paths": fresh.table_paths}
            draft = original.model_copy(update=files | {"script": fresh.script})
    own = [step for step in log.steps if step.number >= first_own]
    return draft.model_copy(update={"steps": own, "sources": []})


def _difference(original: Draft, fresh: Draft) -> str | None:
    def content(text: str) -> list[str]:
        return _CONTENT.findall(MARK.sub("", without_noise(text)))

    def texts(draft: Draft) -> list[str]:
        """Quill adds caveats of its own, which another release may word differently."""
        return [text for field, text in texts_of(draft) if field != "caveats"]

    for was, now in zip_longest(texts(original), texts(fresh), fillvalue="(nothing)"):
        if content(was) != content(now):
            return f"The report says: {was}\nThe code gives: {now}"
    # A retyped figure comes out the same whatever the data, so the output that it was read from is compared.
    pairs = zip(original.typed_findings, original.evidence, strict=False)
    retyped = {number for typed, steps in pairs if typed for number in steps}
    for before, after in zip(original.script, fresh.script, strict=True):
        printed = {number.text for number in numbers_in(after.output)}
        lost = [number.text for number in numbers_in(before.output) if number.text not in printed]
        if lost and before.number in retyped:
            return f"Step {before.number} no longer prints {lost[0]}."
    return None


def _recomputed(original: Draft, answer: QuillReport, fresh: Draft, executor: KernelExecutor) -> Draft:
    """Words about the old data may be false of the new, so each is given only as what was said then."""
    said = original.earlier_findings or [
        *("".join(metric_texts(metric)) for metric in original.headline),
        *own_findings(original),
    ]
    compared = old_beside_new(said, answer, fresh, executor.record, original.script)
    own = [
        *(caveat for caveat in fresh.caveats if not any(_same(caveat, one) for one in answer.caveats)),
        _ORIGINAL,
    ]
    earlier = [_EARLIER + text.removeprefix(_EARLIER) for text in original.caveats if text not in own]
    return Draft(
        status=fresh.status,
        findings=[text for text, _ in compared],
        figures=[figures for _, figures in compared],
        earlier_findings=said,
        chart_paths=fresh.chart_paths,
        table_paths=fresh.table_paths,
        caveats=own + earlier,
        recommendations=[_EARLIER + text.removeprefix(_EARLIER) for text in original.recommendations],
        assumptions=fresh.assumptions,
        evidence=[[step.number for step in fresh.script] for _ in compared],
        script=fresh.script,
    )


def _same(renumbered: str, text: str) -> bool:
    return MARK.sub("", renumbered) == MARK.sub("", text)


def _reworded(workspace: Workspace, executor: KernelExecutor, order: Replay, compared: Draft) -> Draft:
    """Spend one model call on new words for the new figures. They pass the checks of any answer, or are dropped."""
    assert workspace.channel
    sources = order.original.sources
    request = prompt("rewrite", question=order.question, notes=order.notes, draft=compared, sources=sources)
    model = GatewayModel(workspace.channel, "analyst", "manager")
    reply = model.complete([user(request)], stop=[END_OF_CODE])
    executor.record.show_answer()
    code = split_reply(reply.text, structured=False)[1] or f"final_answer({reply.text.strip()!r})"
    step, answer = executor.run("" if reply.truncated else code, {})
    try:
        if answer:
            files = {"sources": sources, "chart_paths": answer.chart_paths or compared.chart_paths}
            draft = executor.review(answer.model_copy(update=files))
            return draft.model_copy(update={"caveats": [*draft.caveats, _ORIGINAL]})
    except AnswerRefusedError as refusal:
        step = step.model_copy(update={"error": f"Your answer was refused: {refusal}"})
    finally:
        workspace.log.add_step(step)
    return compared.model_copy(update={"caveats": [_NOT_REWORDED, *compared.caveats]})
