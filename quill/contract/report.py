"""The answer: as the model gives it, as the sandbox hands it out, and as `report.json` stores it."""

from collections.abc import Callable
from typing import ClassVar, Literal

from pydantic import JsonValue

from quill.contract.base import Frozen
from quill.contract.limits import Limits
from quill.contract.read_options import ReadOptions
from quill.contract.tables import TableProfile

Status = Literal["answered", "unanswerable", "failed"]


class Source(Frozen):
    """What `[n]` in a finding cites: the n-th source, counting from 1."""

    title: str
    url: str = ""
    """An http(s) address, or `docs/NAME` for one of the user's documents."""


class Metric(Frozen):
    label: str
    value: str
    note: str = ""


class Section(Frozen):
    heading: str
    findings: list[str] = []
    chart_paths: list[str] = []
    table_paths: list[str] = []


class Layout(Frozen):
    """How an answer is laid out. Its `findings` end with those of the sections, in order."""

    title: str = ""
    headline: list[Metric] = []
    sections: list[Section] = []


class QuillReport(Layout):
    """What the model's code passes to `final_answer`."""

    findings: list[str]
    chart_paths: list[str] = []
    sources: list[Source] = []
    caveats: list[str] = []
    recommendations: list[str] = []
    unanswerable: bool = False
    """The data can't answer the question; the findings say why."""


class Figure(Frozen):
    """A number in the answer, and where it came from. A text's figures are listed in reading order."""

    text: str
    """The number exactly as it stands in the text."""
    kind: Literal["computed", "quoted", "assumed"]
    step: int | None = None
    line: int | None = None
    source: str = ""
    """The expression that computed it, the place that it is quoted from, or the reason for assuming it."""


class Assumption(Frozen):
    """A value that the model supplied itself."""

    value: str
    why: str


class ToolResult(Frozen):
    """One call from the code to a tool or sub-agent, kept so that a replay needs neither."""

    tool: str
    arguments: JsonValue
    result: JsonValue


class Step(Frozen):
    """One thing that an agent did."""

    number: int
    """The manager's steps count up from 1 through a whole conversation; a sub-agent's, through its task."""
    agent: str = "manager"
    code: str = ""
    """Python for the manager; the tool call for a sub-agent."""
    output: str = ""
    error: str | None = None
    seconds: float = 0
    tool_results: list[ToolResult] = []
    ran: bool = True
    """False if the code was not run, or was killed."""


class Draft(Layout):
    """The sandbox's account of a question. Untrusted."""

    status: Status
    error: str | None = None
    findings: list[str] = []
    chart_paths: list[str] = []
    table_paths: list[str] = []
    sources: list[Source] = []
    caveats: list[str] = []
    recommendations: list[str] = []
    assumptions: list[Assumption] = []
    figures: list[list[Figure]] = []
    """For each finding, its numbers."""
    other_figures: dict[str, list[Figure]] = {}
    """The numbers of each other text that has any, such as a caveat, keyed by that text."""
    evidence: list[list[int]] = []
    """For each finding, the numbers of the manager's steps behind it."""
    steps: list[Step] = []
    """Every step of every agent for this question, failed ones too."""
    script: list[Step] = []
    """The manager's steps that the answer rests on, earlier questions' included. What a replay runs."""
    typed_findings: list[bool] = []
    """For each finding, whether it was written from a step's output, and not computed into the text."""
    earlier_findings: list[str] = []
    """In a replay on new data, the findings as they were worded for the original data."""
    read_clock: bool = False
    """The code looked at the date or time, so the answer is not reused."""


class Tokens(Frozen):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Usage(Tokens):
    web_requests: int = 0
    by_agent: dict[str, Tokens] = {}


class InputHash(Frozen):
    name: str
    kind: Literal["data", "docs"]
    path: str
    """Where the file was on the user's machine."""
    bytes: int
    sha256: str


class Clarification(Frozen):
    """A question that the model put to the person."""

    question: str
    options: list[str]
    reply: str


class Report(Draft):
    """A checked draft with what the trusted side knows. Paths are relative to `run_dir`."""

    format: Literal[1] = 1
    run_dir: str = ""
    question: str
    findings_markdown: list[str] = []
    """The findings as the model wrote them, if any has formatting. `findings` is plain text."""
    earlier_questions: list[str] = []
    turn: str = ""
    """Identifies this answer, and starts with its run folder's name."""
    earlier_turns: list[str] = []
    notes: str = ""
    """The person's definitions, as the model was given them."""
    clarifications: list[Clarification] = []
    locations: dict[str, list[str]] = {}
    """The paths that were passed as `data` and `docs`."""
    usage: Usage = Usage.model_construct()
    model: str = ""
    blind: bool = False
    model_saw: str = ""
    """What the model was shown of the data, in a sentence or two."""
    replies: list[str] = []
    """When blind, the model's replies as the gateway got them. A resumed conversation shows it these alone."""
    created: str = ""
    """ISO 8601, in UTC."""
    seconds: float = 0
    sample: bool = False
    """It is about Quill's sample data, not the user's."""
    inputs: list[InputHash] = []
    read_options: ReadOptions = {}
    limits: Limits = Limits.model_construct()
    tables: list[TableProfile] = []
    """How the data was read."""
    reused: bool = False
    """It was stored by an earlier, identical run; `usage` is what that run cost."""
    replay: Literal["confirmed", "recomputed"] | None = None
    """Set by `replay`: the same figures from the same data, or new ones from new data."""

    render_inline: ClassVar[Callable[["Report"], str] | None] = None
    """The launcher's way to write a report as HTML, which this package may not import."""

    def _repr_html_(self) -> str | None:
        """Show the report in a notebook."""
        return Report.render_inline(self) if Report.render_inline else None
