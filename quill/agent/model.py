"""Calls to a language model. They go over the channel, and the gateway picks the real model for the role."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Protocol

from pydantic import JsonValue

from quill.channel import Channel, QuestionOver
from quill.contract.requests import ChatTurn, Complete, Completion, Outcome, Refusal, Role

if TYPE_CHECKING:
    from PIL.Image import Image

Schema = dict[str, JsonValue]


class ModelUnavailableError(QuestionOver):
    """One role's model can't be used. The question ends, unless the team can do without that role."""


class ChatModel(Protocol):
    def complete(
        self, messages: Sequence[ChatTurn], stop: Sequence[str] = (), schema: Schema | None = None
    ) -> Completion:
        """Return the model's next message. With a `schema`, ask for JSON that follows it."""


@dataclass(frozen=True)
class GatewayModel:
    """The model that the launcher has chosen for a role."""

    channel: Channel
    role: Role
    agent: str
    """Who the report charges for the tokens."""

    def complete(
        self, messages: Sequence[ChatTurn], stop: Sequence[str] = (), schema: Schema | None = None
    ) -> Completion:
        return completion(
            self.channel,
            Complete(
                role=self.role,
                agent=self.agent,
                messages=alternating(messages),
                stop=list(stop),
                json_schema=schema,
            ),
        )


def completion(channel: Channel, request: Complete | Outcome) -> Completion:
    reply = channel.request(request)
    if isinstance(reply, Refusal):
        raise ModelUnavailableError(reply.message)
    assert isinstance(reply, Completion)
    return reply


def alternating(messages: Sequence[ChatTurn]) -> list[ChatTurn]:
    """Join neighbouring messages that have the same role, as many chat templates require."""
    runs = (list(run) for _, run in groupby(messages, lambda message: message.role))
    return [
        ChatTurn(
            role=run[0].role,
            text="\n\n".join(message.text for message in run if message.text),
            images=[image for message in run for image in message.images],
        )
        for run in runs
    ]


def system(text: str) -> ChatTurn:
    return ChatTurn(role="system", text=text)


def assistant(text: str) -> ChatTurn:
    return ChatTurn(role="assistant", text=text or "…")  # Some providers refuse an empty message.


def user(text: str, images: Sequence["Image"] = ()) -> ChatTurn:
    return ChatTurn(role="user", text=text, images=list(map(data_url, images)))


def data_url(image: "Image") -> str:
    png = io.BytesIO()
    image.save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
