"""Every option, once: the command line's flags and the keyword arguments of the Python interface."""
# ruff: noqa: RUF009

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

Location = str | PathLike[str]

BACKENDS = ("docker", "process", "kubernetes", "e2b")


def _flag(group: str, help: str, default: object = None, **argparse: object) -> Any:
    return field(default=default, metadata={"group": group, "help": help, **argparse})


def _switch(group: str, help: str) -> Any:
    return _flag(group, help, False, action="store_true")


def _repeated(group: str, help: str, metavar: str) -> Any:
    return _flag(group, help, (), action="append", metavar=metavar)


@dataclass(frozen=True, kw_only=True)
class Options:
    """None means the environment's value, or else the default."""

    data: Location | Sequence[Location] = _repeated("data", "a table, or a folder of them; repeats", "PATH")
    docs: Location | Sequence[Location] = _repeated("data", "documents about the data; repeats", "PATH")
    dates: str | None = _flag("data", "whether 01/02/2024 is day or month first", choices=("dmy", "mdy"))
    decimal: str | None = _flag(
        "data", "the decimal mark, where 1.234 is unclear", choices=("point", "comma")
    )
    header: str | None = _flag("data", "whether an unclear first row is names", choices=("yes", "no"))
    encoding: str | None = _flag("data", "of text files (default: detected)", metavar="NAME")

    out: Location | None = _flag("results", "where run folders go (default: ./outputs)", metavar="DIR")
    fresh: bool = _switch("results", "answer again even if the same run is stored")

    model: str | None = _flag("model", "its id; local:ID runs it on this machine", metavar="ID")
    base_url: str | None = _flag(
        "model", "an OpenAI-compatible server, instead of Hugging Face", metavar="URL"
    )
    api_key: str | None = field(default=None, repr=False)
    """For `base_url`. It has no flag, since other users can read a command line."""
    researcher_model: str | None = _flag("model", "for web research (default: --model)", metavar="ID")
    vision_model: str | None = _flag("model", "for --review and --browse", metavar="ID")

    instructions: str | None = _flag("team", "added to the analyst's prompt", metavar="TEXT")
    planning_interval: int | None = _flag(
        "team", "plan first and every N steps; 0 never (default: after 3 steps)", type=int, metavar="N"
    )
    structured: bool = _switch("team", "ask the model for JSON replies")
    review: bool = _switch("team", "have a vision model look over the charts")
    browse: bool = _switch("team", "add a researcher with a real browser")
    mcp: Location | None = _flag("team", "MCP servers, as mcpServers JSON", metavar="FILE")

    web: bool | None = _flag("web", "approve searches and listed sites (default: ask at a terminal)")
    allow: str | Sequence[str] = _repeated("web", "allow a site; repeats", "HOST[:PORT]")
    allow_results: bool = _switch("web", "allow the pages that a search returns")
    searxng: str | None = _flag("web", "search with this SearXNG instead of DuckDuckGo", metavar="URL")
    policy: Location | None = _flag("web", "use this allow-list instead of Quill's", metavar="FILE")

    memory: str | int | None = _flag("limits", "for the sandbox (default: 512m)", metavar="SIZE")
    cpus: float | None = _flag("limits", "for the sandbox (default: 0.5)", type=float, metavar="N")
    timeout: float | None = _flag("limits", "for a question (default: 600)", type=float, metavar="S")
    step_timeout: float | None = _flag("limits", "for a step's code (default: 30)", type=float, metavar="S")
    max_steps: int | None = _flag("limits", "for a question (default: 8)", type=int, metavar="N")
    max_tokens: int | None = _flag("limits", "for a question (default: 200000)", type=int, metavar="N")
    max_calls: int | None = _flag(
        "limits", "to the model, for a question (default: 40)", type=int, metavar="N"
    )
    max_requests: int | None = _flag(
        "limits", "to the web, for a question (default: 30)", type=int, metavar="N"
    )

    backend: str | None = _flag("sandbox", "where it runs (default: docker)", choices=BACKENDS)
    runtime: str | None = _flag("sandbox", "a container runtime, such as runsc", metavar="NAME")
    image: str | None = _flag("sandbox", "use this image instead of building Quill's", metavar="NAME")
