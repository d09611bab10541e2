"""Bring an earlier turn back into the conversation, and its variables by running its code again."""

from quill.agent.analyst import Analyst
from quill.agent.conversation import Exchange
from quill.channel import QuestionOver
from quill.checks.answer_texts import texts_of
from quill.checks.numbers import without_noise
from quill.contract.messages import Resume
from quill.contract.report import Draft, QuillReport
from quill.workspace import Workspace

_DATA_CHANGED = (
    "The data has changed since that answer. Its code was run again, so its figures may be out of date."
)


def resume(workspace: Workspace, analyst: Analyst, turn: Resume) -> Draft:
    """Return a failed draft that names the first step which now fails, if one does."""
    executor, faults, answer = analyst.executor, [], None
    # The script adds what the answer took from earlier turns that are no longer stored.
    steps = {step.number: step for step in (*turn.draft.script, *turn.draft.steps) if step.agent == "manager"}
    try:
        with workspace.question():
            executor.begin(turn.question)
            for number, recorded in sorted(steps.items()):
                if number > executor.last_number and recorded.ran:
                    step, answer = executor.rerun(recorded)
                    if step.error and not recorded.error:
                        faults.append(f"Step {number} now fails, so its variables may be missing.")
    except QuestionOver as reason:
        faults.append(f"{reason} Its variables are lost.")
    if answer and not turn.data_changed and not _gives_the_figures(answer, turn.draft):
        faults.append("Its code now gives other figures, as it does if it draws at random or reads the date.")
    executor.last_number = max([executor.last_number, *steps])
    remarks = [_DATA_CHANGED] * turn.data_changed + faults
    analyst.history.append(Exchange(turn.question, turn.draft, " ".join(remarks)))
    return (
        Draft(status="failed", error=faults[0])
        if faults
        else Draft(status="answered", findings=["Restored."])
    )


def _gives_the_figures(answer: QuillReport, draft: Draft) -> bool:
    said = without_noise(" ".join(text for _, text in texts_of(answer)))
    return all(f.text in said for figures in draft.figures for f in figures if f.kind == "computed")
