"""A smolagents model whose calls go over the channel. The trusted side picks the real one."""

import base64
import io
from itertools import groupby
from typing import Any, Literal

from smolagents import ChatMessage, MessageRole, Model, TokenUsage

from quill.channel import Channel, QuestionOver
from quill.contract.requests import ChatTurn, Complete, Completion, Refusal, Role
from quill.workspace import current

OUTSIDE = (
    "This is not a Quill sandbox, so there is no model to call. From your own machine use"
    " launcher.ask(question, data=[...]), which starts one."
)
_SPEAKERS: dict[str, Literal["system", "assistant"]] = {
    "system": "system",
    "assistant": "assistant",
    "tool-call": "assistant",
}


class ModelUnavailableError(QuestionOver):
    """One role's model can't be used. The question ends, unless the team can do without that role."""


def make_model(role: Role = "analyst", agent: str = "manager") -> "ChannelModel":
    """`agent` is who the report charges for the tokens."""
    workspace = current.get()
    if not (workspace and workspace.channel):
        raise RuntimeError(OUTSIDE)
    return ChannelModel(workspace.channel, role, agent)


class ChannelModel(Model):
    def __init__(self, channel: Channel, role: Role, agent: str) -> None:
        super().__init__(model_id=role)
        self._channel, self._role, self._agent = channel, role, agent

    def generate(
        self,
        messages: list[ChatMessage],
        stop_sequences: list[str] | None = None,
        response_format: dict[str, Any] | None = None,
        **_: object,
    ) -> ChatMessage:
        request = Complete(
            role=self._role,
            agent=self._agent,
            messages=_turns(messages),
            stop=stop_sequences or [],
            json_schema=response_format["json_schema"]["schema"] if response_format else None,
        )
        reply = self._channel.request(request)
        if isinstance(reply, Refusal):
            raise ModelUnavailableError(reply.message)
        assert isinstance(reply, Completion)
        usage = TokenUsage(reply.input_tokens, reply.output_tokens)
        return ChatMessage(role=MessageRole.ASSISTANT, content=reply.text, token_usage=usage, raw=reply)


def _turns(messages: list[ChatMessage]) -> list[ChatTurn]:
    """Many chat templates insist that speakers alternate, so neighbours with one speaker are joined."""
    turns = []
    for speaker, run in groupby(messages, lambda message: _SPEAKERS.get(MessageRole(message.role).value)):
        parts = [part for message in run for part in _parts(message)]
        text = "\n\n".join(part["text"] for part in parts if part["type"] == "text")
        images = [_data_url(part["image"]) for part in parts if part["type"] == "image"]
        turns.append(ChatTurn(role=speaker or "user", text=text, images=images))
    return turns


def _parts(message: ChatMessage) -> list[dict[str, Any]]:
    content = message.content or ""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _data_url(image: Any) -> str:
    png = io.BytesIO()
    image.save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
