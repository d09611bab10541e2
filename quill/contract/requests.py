"""What the sandbox may ask of the gateway, and the replies. No field names a credential or a model."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from quill.contract.base import Frozen
from quill.contract.outcomes import LAST_LINE

Role = Literal["analyst", "researcher", "vision"]
Cause = Literal["denied", "budget", "rate_limited", "unavailable", "declined", "stopped"]
DataUrl = Annotated[str, Field(pattern=r"^data:image/(png|jpeg);base64,[A-Za-z0-9+/=]+$")]
"""A provider would fetch any other kind of address, which would be a way out."""


class ChatTurn(Frozen):
    role: Literal["system", "user", "assistant"]
    text: str
    images: list[DataUrl] = []


class Complete(Frozen):
    kind: Literal["complete"] = "complete"
    role: Role = "analyst"
    """The trusted side picks the model for the role."""
    agent: str = Field(default="manager", pattern=r"^\w{1,40}$")
    """Who is charged for it in the report."""
    messages: list[ChatTurn] = Field(min_length=1)
    stop: list[str] = Field(default=[], max_length=4)
    json_schema: dict[str, JsonValue] | None = None
    """Asks for a structured reply."""


class Outcome(Frozen):
    """In blind mode, takes the place of `Complete`: says how the last step went, and asks for the next."""

    kind: Literal["outcome"] = "outcome"
    code: str
    """A key of `OUTCOMES`."""
    line: int = Field(default=0, ge=0, le=LAST_LINE)


class Search(Frozen):
    kind: Literal["search"] = "search"
    query: str


class Fetch(Frozen):
    """A GET."""

    kind: Literal["fetch"] = "fetch"
    url: str
    subresource: bool = False
    """A page asked for it, not an agent: where approval would be needed, it is denied without a prompt."""


class Mcp(Frozen):
    """One JSON-RPC message for a streamable HTTP server that the operator named."""

    kind: Literal["mcp"] = "mcp"
    server: str
    message: dict[str, JsonValue]


class Spans(Frozen):
    """An OTLP `ExportTraceServiceRequest`, as protobuf, for the operator's collector."""

    kind: Literal["spans"] = "spans"
    body: bytes


Request = Complete | Outcome | Search | Fetch | Mcp | Spans


class AskUser(Frozen):
    """For the person, not the gateway."""

    kind: Literal["ask_user"] = "ask_user"
    question: str
    options: list[str] = Field(max_length=10)


class UserReply(Frozen):
    kind: Literal["user_reply"] = "user_reply"
    text: str


class Completion(Frozen):
    kind: Literal["completion"] = "completion"
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    truncated: bool = False
    """The reply ran into the length limit."""


class Hit(Frozen):
    title: str
    url: str
    snippet: str = ""


class Hits(Frozen):
    kind: Literal["hits"] = "hits"
    hits: list[Hit]


class Page(Frozen):
    kind: Literal["page"] = "page"
    url: str
    """After redirects."""
    status: int
    content_type: str
    body: bytes


class McpReply(Frozen):
    kind: Literal["mcp_reply"] = "mcp_reply"
    messages: list[dict[str, JsonValue]]
    """Empty for a notification."""


class Accepted(Frozen):
    kind: Literal["accepted"] = "accepted"


class Refusal(Frozen):
    kind: Literal["refusal"] = "refusal"
    cause: Cause
    message: str
    """What happened and what to do next."""
    fatal: bool = False
    """The question can't go on: the model is unavailable, its budget is spent, or the user stopped it."""


Reply = Completion | Hits | Page | McpReply | Accepted | UserReply | Refusal
