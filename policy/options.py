"""What the operator chose. The launcher builds this once; the sandbox has no say in it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

DEFAULT_MODEL = "Qwen/Qwen2.5-Coder-32B-Instruct"
LOCAL_PREFIX = "local:"


@dataclass(frozen=True)
class Budgets:
    """For the whole team, for one question."""

    model_calls: int = 40
    tokens: int = 200_000
    web_requests: int = 30
    query_characters: int = 300
    page_bytes: int = 5 * 1024 * 1024


@dataclass(frozen=True)
class Endpoint:
    """An address that the operator fixed, with the credentials that go to it alone."""

    url: str
    headers: dict[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class GatewayOptions:
    policy_file: Path
    models: dict[str, str]
    """A model id for each role. One that starts with `local:` runs on this machine."""
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    """For `base_url` alone."""
    hf_token: str | None = field(default=None, repr=False)
    """For the host that the allow-list binds it to alone."""
    web: Literal["off", "ask", "approved"] = "off"
    """`off` denies every search and page. `approved` is `--web`: it says yes to every `ask` rule."""
    allow_hosts: tuple[str, ...] = ()
    """`--allow HOST[:PORT]`."""
    allow_results: bool = False
    searxng_url: str | None = None
    """Search here instead of DuckDuckGo."""
    mcp: dict[str, Endpoint] = field(default_factory=dict)
    collector: Endpoint | None = None
    """Where traces go, as OTLP over HTTP."""
    budgets: Budgets = Budgets()

    @property
    def hosted(self) -> bool:
        """Whether any role's model runs on a server."""
        return any(not model.startswith(LOCAL_PREFIX) for model in self.models.values())

    @property
    def local(self) -> bool:
        """Whether any role's model runs on this machine."""
        return any(model.startswith(LOCAL_PREFIX) for model in self.models.values())
