"""Every option, declared once. The flags, the Python keywords and the batch fields are derived from here.

An option is annotated with its help text and, if it takes a value, the name of that value. Leaving it out or
passing None selects the environment's value, or else the default.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Any, Literal, get_args, get_origin

from typing_extensions import TypedDict

from launcher.errors import UsageError
from quill.contract.read_options import ReadOptions

Location = str | PathLike[str]
Locations = Location | Sequence[Location]
Source = Location | Mapping[str, Any]
"""A file, a folder, `-`, a database's URL, or pandas and Polars frames by name."""
Sources = Source | Sequence[Source]
Backend = Literal["docker", "process", "kubernetes", "e2b"]


class DataOptions(ReadOptions, total=False):
    table: Annotated[
        str | Sequence[str] | None, "of a database; a name or pattern; repeats (default: all)", "NAME"
    ]
    max_copy: Annotated[int | None, "from databases, frames and a pipe (default: 2000)", "MB"]
    docs: Annotated[Locations | None, "documents about the data; repeats", "PATH"]


class ResultOptions(TypedDict, total=False):
    out: Annotated[Location | None, "where run folders go (default: ./outputs)", "DIR"]
    fresh: Annotated[bool, "answer again even if the same run is stored"]


class ModelOptions(TypedDict, total=False):
    model: Annotated[str | None, "its id; local:ID runs it on this machine", "ID"]
    base_url: Annotated[str | None, "an OpenAI-compatible server, instead of Hugging Face", "URL"]
    api_key: str | None
    """For `base_url`. It has no flag, since other users of a machine can read a command line."""
    researcher_model: Annotated[str | None, "for web research (default: --model)", "ID"]
    vision_model: Annotated[str | None, "for --review and --browse", "ID"]


class PrivacyOptions(TypedDict, total=False):
    blind: Annotated[bool, "the model sees names and shapes, and never a value or an output"]
    reveal: Annotated[
        str | Sequence[str] | None, "let the model see this column's values, or `all`; repeats", "COLUMN"
    ]


class TeamOptions(TypedDict, total=False):
    instructions: Annotated[str | None, "added to the analyst's prompt", "TEXT"]
    planning_interval: Annotated[
        int | None, "plan first and every N steps; 0 never (default: after 3 steps)", "N"
    ]
    structured: Annotated[bool, "ask the model for JSON replies"]
    review: Annotated[bool, "have a vision model look over the charts"]
    browse: Annotated[bool, "add a researcher with a real browser"]
    mcp: Annotated[Location | None, "MCP servers, as mcpServers JSON", "FILE"]


class WebOptions(TypedDict, total=False):
    web: Annotated[bool | None, "approve searches and listed sites (default: ask at a terminal)"]
    allow: Annotated[str | Sequence[str] | None, "allow a site; repeats", "HOST[:PORT]"]
    allow_results: Annotated[bool, "allow the pages that a search returns"]
    searxng: Annotated[str | None, "search with this SearXNG instead of DuckDuckGo", "URL"]
    policy: Annotated[Location | None, "use this allow-list instead of Quill's", "FILE"]


class LimitOptions(TypedDict, total=False):
    memory: Annotated[str | int | None, "for the sandbox (default: 2g, or what fits)", "SIZE"]
    cpus: Annotated[float | None, "for the sandbox (default: 2, or what fits)", "N"]
    timeout: Annotated[float | None, "for a question (default: 600)", "S"]
    step_timeout: Annotated[float | None, "for a step's code (default: 120)", "S"]


class BudgetOptions(TypedDict, total=False):
    max_steps: Annotated[int | None, "for a question (default: 8)", "N"]
    max_tokens: Annotated[int | None, "for a question (default: 200000)", "N"]
    max_calls: Annotated[int | None, "to the model, for a question (default: 40)", "N"]
    max_requests: Annotated[int | None, "to the web, for a question (default: 30)", "N"]


class SandboxOptions(TypedDict, total=False):
    backend: Annotated[Backend | None, "where it runs (default: docker)"]
    runtime: Annotated[str | None, "a container runtime, such as runsc", "NAME"]
    image: Annotated[str | None, "use this image instead of building Quill's", "NAME"]


class Keywords(
    DataOptions,
    ResultOptions,
    ModelOptions,
    PrivacyOptions,
    TeamOptions,
    WebOptions,
    LimitOptions,
    BudgetOptions,
    SandboxOptions,
):
    """The keyword arguments of the Python interface, whose functions take `data` by position."""


class Options(Keywords, total=False):
    data: Annotated[
        Locations | None, "a file, a folder, - for a pipe, postgresql://… or mysql://…; repeats", "PATH"
    ]


GROUPS: dict[str, list[str]] = {
    "data": ["data", *DataOptions.__annotations__],
    "results": [*ResultOptions.__annotations__],
    "model": [*ModelOptions.__annotations__],
    "privacy": [*PrivacyOptions.__annotations__],
    "team": [*TeamOptions.__annotations__],
    "web": [*WebOptions.__annotations__],
    "limits": [*LimitOptions.__annotations__],
    "budgets": [*BudgetOptions.__annotations__],
    "sandbox": [*SandboxOptions.__annotations__],
}
"""The names of the options under each heading of `--help`."""

_MAY_BE_EMPTY = ("instructions", "api_key")


@dataclass(frozen=True)
class Option:
    """One option's declaration, taken apart."""

    name: str
    types: tuple[Any, ...]
    help: str | None = None
    """None for a keyword that has no flag."""
    value_name: str | None = None

    @classmethod
    def declared(cls, name: str, annotation: Any) -> "Option":
        hint, *texts = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
        return cls(name, get_args(hint) or (hint,), *texts)

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def choices(self) -> tuple[str, ...] | None:
        return next((get_args(hint) for hint in self.types if get_origin(hint) is Literal), None)

    @property
    def repeats(self) -> bool:
        return any(get_origin(hint) is Sequence for hint in self.types)


OPTIONS = {name: Option.declared(name, annotation) for name, annotation in Options.__annotations__.items()}


def check(options: Mapping[str, Any]) -> None:
    """Raise for an unknown option, or for a value that its declaration rules out."""
    for name, value in options.items():
        if not (option := OPTIONS.get(name)):
            raise TypeError(f"Quill has no option {name!r}. It has: {', '.join(OPTIONS)}.")
        if value is None:
            continue
        # An unset shell variable must not send the data to the default provider, or under the default rules.
        values = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
        if any(isinstance(one, str) and not one for one in values) and name not in _MAY_BE_EMPTY:
            raise UsageError(
                f"{option.flag} is empty. If it comes from a shell variable, check that it is set."
            )
        if option.choices and value not in option.choices:
            raise UsageError(f"{option.flag} takes {' or '.join(option.choices)}, not {value!r}.")
        if (
            name in (*GROUPS["limits"], *GROUPS["budgets"], "max_copy")
            and str not in option.types
            and not 0 < value < math.inf
        ):
            raise UsageError(f"{option.flag} must be more than 0, not {value}.")
