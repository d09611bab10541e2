"""What the agent and the kernel say to each other. JSON, never pickle: the kernel runs hostile code."""

from typing import Literal

from pydantic import JsonValue

from quill.checks.trace import Trace
from quill.contract.base import Frozen
from quill.contract.messages import Progress, Ready, Start
from quill.contract.report import QuillReport


class Open(Frozen):
    kind: Literal["open"] = "open"
    start: Start
    memory: int
    loaded: bool
    """An earlier kernel has read the files."""


class Warm(Frozen):
    """The agent is about to wait for the model. Any sooner, and imports would take the CPU from the prompt."""

    kind: Literal["warm"] = "warm"


class Run(Frozen):
    kind: Literal["run"] = "run"
    code: str
    step: int
    new_question: bool
    tools: list[str]
    variables: dict[str, JsonValue]


class Lookup(Frozen):
    """Look for these texts in these columns, which are listed by table."""

    kind: Literal["lookup"] = "lookup"
    texts: list[str]
    columns: dict[str, list[str]]


class LookedUp(Frozen):
    kind: Literal["looked_up"] = "looked_up"
    values: dict[str, dict[str, list[str]]]


class Rank(Frozen):
    """Score the tables by how well they match a question."""

    kind: Literal["rank"] = "rank"
    question: str


class Ranked(Frozen):
    kind: Literal["ranked"] = "ranked"
    scores: dict[str, float]


class ToolReply(Frozen):
    kind: Literal["tool_reply"] = "tool_reply"
    result: JsonValue = None
    error: str | None = None


class Running(Frozen):
    """The kernel's own imports are done, so the step's clock starts."""

    kind: Literal["running"] = "running"


class ToolCall(Frozen):
    kind: Literal["tool_call"] = "tool_call"
    tool: str
    args: list[JsonValue]
    kwargs: dict[str, JsonValue]


class Ran(Frozen):
    kind: Literal["ran"] = "ran"
    output: str = ""
    error: str | None = None
    answer: QuillReport | None = None
    trace: Trace | None = None
    """None when the kernel was killed, and its variables with it."""
    charts: dict[str, bool] = {}
    """Those saved in this step, and whether each is blank."""
    tables: list[str] = []
    """Those saved for this question."""


ToKernel = Open | Warm | Run | Lookup | Rank | ToolReply
FromKernel = Progress | Ready | Running | ToolCall | Ran | LookedUp | Ranked
