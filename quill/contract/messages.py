"""The conversation on the channel.

The launcher sends `Start` and gets `Ready`. It then sends one `Task` at a time, and gets
`Progress`, requests (each answered before the next) and `FileChunk`s until `Done`. Closing stdin ends it.
"""

from typing import Literal

from quill.contract.base import Frozen
from quill.contract.limits import Limits
from quill.contract.read_options import ReadOptions
from quill.contract.report import Draft
from quill.contract.requests import AskUser, Reply, Request
from quill.contract.tables import DataProfile, InputFile, ReadError


class McpServer(Frozen):
    name: str
    command: list[str] = []
    """Run inside the sandbox, on stdio. Empty for a server that is reached through the gateway."""
    env: dict[str, str] = {}


class Privacy(Frozen):
    """What the model may be told of the data."""

    blind: bool = False
    reveal: list[str] = []
    """Columns whose values it may see, as `COLUMN` or `TABLE.COLUMN`; or `all`."""

    def reveals(self, table: str = "", column: str = "all") -> bool:
        """Say whether the model may see a column's values, or with no arguments every column's."""
        names = ("all", column.casefold(), f"{table}.{column}".casefold())
        return any(name.casefold() in names for name in self.reveal)


class Team(Frozen):
    """Who takes part, and how."""

    web: bool = False
    browse: bool = False
    review: bool = False
    mcp: list[McpServer] = []
    planning_interval: int | None = None
    structured: bool = False
    instructions: str | None = None
    telemetry: Literal["off", "spans", "content"] = "off"
    """`content` keeps prompt and data text in the spans."""
    privacy: Privacy = Privacy.model_construct()


class Start(Frozen):
    kind: Literal["start"] = "start"
    data: list[InputFile]
    docs: list[InputFile] = []
    skipped: list[ReadError] = []
    """What the launcher left out, for the profile; `private` likewise."""
    private: int = 0
    outputs: str
    scratch: str
    scratch_bytes: int
    limits: Limits
    read_options: ReadOptions
    head: int = 3
    """Rows of each table in `Ready`."""
    team: Team | None = None
    """None when no question will be asked, so that no agent is loaded."""


class Ask(Frozen):
    kind: Literal["ask"] = "ask"
    question: str
    notes: str = ""
    can_ask_back: bool = False
    preview: bool = False
    """The launcher wants only the first request to the model, which it will refuse."""


class Resume(Frozen):
    """Take an earlier turn into the conversation, and run its steps again with no model."""

    kind: Literal["resume"] = "resume"
    question: str
    draft: Draft
    data_changed: bool


class Describe(Frozen):
    """Give the tables' description, as a model may see it, as the one finding."""

    kind: Literal["describe"] = "describe"


class Replay(Frozen):
    """Run an answer's script again. Its last step gives the answer."""

    kind: Literal["replay"] = "replay"
    original: Draft
    question: str
    notes: str = ""
    same_data: bool
    rewrite: bool = False
    """On new data, have the model word the new figures."""


class Reset(Frozen):
    """Keep the loaded tables, and nothing else. A failed draft says that a new sandbox is needed."""

    kind: Literal["reset"] = "reset"


class Stop(Frozen):
    """End the current question, and keep the conversation. May arrive at any time."""

    kind: Literal["stop"] = "stop"


class Ready(Frozen):
    kind: Literal["ready"] = "ready"
    profile: DataProfile


class Progress(Frozen):
    kind: Literal["progress"] = "progress"
    event: Literal["status", "plan", "code", "output", "error"]
    agent: str = "manager"
    step: int = 0
    text: str = ""


class FileChunk(Frozen):
    """The next bytes of an output file."""

    kind: Literal["file"] = "file"
    name: str
    data: bytes


class Done(Frozen):
    kind: Literal["done"] = "done"
    draft: Draft


Task = Ask | Describe | Replay | Reset | Resume
ToSandbox = Start | Task | Stop | Reply
FromSandbox = Ready | Progress | FileChunk | Done | AskUser | Request
