"""The model's questions back to the person who asked."""

import time
from collections.abc import Callable

from launcher.boundary.text import clean, one_line, shorten
from quill.contract.report import Clarification
from quill.contract.requests import AskUser, Refusal, UserReply

OnQuestion = Callable[[str, list[str]], str | None]
"""Takes a question and the replies to choose from. Returns one of them, other words, or None to decline."""

_MOST_QUESTIONS = 2


class Person:
    """Relays the model's questions to the person during one answer, and times the waits."""

    def __init__(self, on_question: OnQuestion) -> None:
        self.clarifications: list[Clarification] = []
        self._on_question = on_question
        self._waited, self._waiting_since = 0.0, float("inf")

    @property
    def paused_seconds(self) -> float:
        return self._waited + max(time.monotonic() - self._waiting_since, 0)

    def ask(self, message: AskUser) -> UserReply | Refusal:
        if len(self.clarifications) >= _MOST_QUESTIONS:
            return Refusal(
                cause="budget", message=f"The user can be asked {_MOST_QUESTIONS} questions at most."
            )
        question, *options = (shorten(one_line(text), 500) for text in (message.question, *message.options))
        self._waiting_since = time.monotonic()
        reply = clean(str(self._on_question(question, list(options)) or "")).strip()
        self._waited, self._waiting_since = self.paused_seconds, float("inf")
        self.clarifications.append(Clarification(question=question, options=options, reply=reply))
        if not reply:
            return Refusal(cause="denied", message="The user gave no reply.")
        return UserReply(text=dict(zip(options, message.options, strict=True)).get(reply, reply))
