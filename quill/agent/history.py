"""The conversation as the model sees it: this question in full, earlier ones cut down to their results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from smolagents import ActionStep, ChatMessage, MessageRole, PlanningStep

from quill.contract.report import Draft

_WITH_CODE = 3
_REMEMBERED = 12
_CODE_CHARACTERS = 1500
_ANSWER_CHARACTERS = 600


@dataclass(frozen=True)
class Turn:
    question: str
    draft: Draft


def said(role: MessageRole, text: str) -> ChatMessage:
    return ChatMessage(role=role, content=text)


def fenced(code: str) -> str:
    return f"```python\n{code}\n```"


def earlier(turns: Sequence[Turn]) -> Iterator[ChatMessage]:
    """The latest keep their code, which names the variables that a follow-up can use."""
    for turn in turns[-_REMEMBERED:-_WITH_CODE]:
        yield said(
            MessageRole.USER, f"Earlier question: {turn.question[:_ANSWER_CHARACTERS]}\n{_outcome(turn)}"
        )
    for turn in turns[-_WITH_CODE:]:
        own = {step.number for step in turn.draft.steps if step.agent == "manager"}
        code = "\n".join(step.code for step in turn.draft.script if step.number in own and not step.error)
        yield said(MessageRole.USER, f"Question: {turn.question[:_ANSWER_CHARACTERS]}")
        if code:
            lines = (
                code
                if len(code) <= _CODE_CHARACTERS
                else code[:_CODE_CHARACTERS].rpartition("\n")[0] + "\n..."
            )
            yield said(MessageRole.ASSISTANT, fenced(lines))
        yield said(MessageRole.USER, _outcome(turn))


def current(steps: Sequence[object]) -> Iterator[ChatMessage]:
    for step in steps:
        if isinstance(step, PlanningStep) and step.plan:
            yield said(MessageRole.ASSISTANT, step.plan)
            yield said(MessageRole.USER, "Go on.")
        elif isinstance(step, ActionStep):
            yield said(MessageRole.ASSISTANT, step.model_output or "…")
            told = [f"Output:\n{step.observations}" if step.observations else "", str(step.error or "")]
            nothing = "It ran and printed nothing. If you have the answer, call final_answer()."
            yield said(MessageRole.USER, "\n".join(filter(None, told)) or nothing)


def _outcome(turn: Turn) -> str:
    if turn.draft.status == "failed":
        return "It was not answered, and variables may have been lost."
    return f"Answered: {' '.join(turn.draft.findings)[:_ANSWER_CHARACTERS]}"
