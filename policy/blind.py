"""Blind mode: the gateway writes every prompt, and the sandbox can only pick an outcome from a fixed list."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Literal

from policy.errors import Denied
from quill.contract.outcomes import OUTCOMES
from quill.contract.requests import ChatTurn, Complete, Completion, Outcome, Request


def next_prompt(before: Complete, question: str | None, request: Request) -> Complete:
    """Return `before` plus the person's new question if there is one, or else the outcome. Deny all else."""
    if not isinstance(request, Outcome) or request.code not in OUTCOMES:
        message = (
            f"Blind mode refused the sandbox's `{request.kind}` request: only a listed outcome may leave."
        )
        raise Denied("blind", message, fatal=True)
    line = f"Line {request.line:d}: " if request.line else ""
    return _plus(before, "user", question or line + OUTCOMES[request.code])


class BlindChat:
    """One sandbox's conversation. `description` is the system prompt, fixed before any model's code ran."""

    def __init__(self, description: Complete, earlier: Iterable[tuple[str, Sequence[str]]] = ()) -> None:
        """`earlier` has a resumed conversation's questions, each with the `replies` that were recorded here."""
        self.prompt = description
        self.question: str | None = None
        self.replies: list[str] = []
        for question, replies in earlier:
            for text, reply in zip_longest([_persons_turn(question)], replies):
                self.prompt = _plus(_plus(self.prompt, "user", text or "Go on."), "assistant", reply)

    def begin(self, question: str, notes: str = "") -> None:
        self.question, self.replies = _persons_turn(question, notes), []

    def next(self, request: Request) -> Complete:
        return next_prompt(self.prompt, self.question, request)

    def step(self, request: Request, send: Callable[[Complete], Completion]) -> Completion:
        prompt = self.next(request)
        reply = send(prompt)
        self.prompt, self.question = _plus(prompt, "assistant", reply.text), None
        self.replies.append(reply.text)
        return reply


def _persons_turn(question: str, notes: str = "") -> str:
    briefing = notes and f"The user's notes, which every answer must follow:\n{notes}\n\n"
    return f"{briefing}Question: {question}"


def _plus(prompt: Complete, role: Literal["user", "assistant"], text: str | None) -> Complete:
    turn = ChatTurn(role=role, text=text or "…")  # Some providers refuse an empty message.
    return prompt.model_copy(update={"messages": [*prompt.messages, turn]})
