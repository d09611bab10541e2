"""The person's part in a question: their notes, and their replies when the model asks back."""

from collections.abc import Callable, Collection, Sequence

from quill.agent.member import Function, Member
from quill.channel import Channel
from quill.contract.messages import Ask
from quill.contract.report import Draft
from quill.contract.requests import AskUser, UserReply

_DESCRIPTION = "returns the user's choice, or their own words. Use it if two readings give different answers"
_CHOOSE = "Choose a reading, and declare it with assumed(reading, why)."
_MOST_OPTIONS = 10


class Person(Member):
    def __init__(self, asked: Callable[[], Ask], channel: Channel | None) -> None:
        self._asked, self._channel = asked, channel
        self._unseen: list[tuple[str, Sequence[str]]] = []
        """The replies that the model has not been shown yet, each with the options that were offered."""

    def functions(self, taken: Collection[str]) -> Sequence[Function]:
        self._unseen = []
        ask_user = Function("ask_user", ["question", "options"], _DESCRIPTION, self._ask_user)
        return [ask_user] if self._asked().can_ask_back else []

    def briefing(self, question: str) -> str:
        notes = self._asked().notes
        return notes and f"The user's notes, which every answer must follow:\n{notes}"

    def remark(self) -> str:
        replies, self._unseen = self._unseen, []
        return "\n".join(f"The user replied: {reply}" for reply, _ in replies)

    def objection(self, question: str, draft: Draft, steps_left: int) -> str | None:
        """Code that was written for the options would take other words for one of them."""
        said = " ".join([*draft.findings, *draft.caveats])
        if any(reply not in options and reply not in said for reply, options in self._unseen):
            return "The user replied in their own words, after this code was written. Answer as they say."
        return None

    def _ask_user(self, question: object, options: Sequence[object] | str | None = None) -> str:
        assert self._channel
        choices = [options] if isinstance(options, str) else [str(option) for option in options or ()]
        if len(choices) > _MOST_OPTIONS:
            raise ValueError(f"Offer at most {_MOST_OPTIONS} options.")
        reply = self._channel.request(AskUser(question=str(question), options=choices))
        if not isinstance(reply, UserReply):
            raise RuntimeError(f"{getattr(reply, 'message', '')} {_CHOOSE}")
        self._unseen.append((reply.text, choices))
        return reply.text
