"""The operator's settings for the gateway. The launcher builds them once; the sandbox can't change them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

DEFAULT_MODEL = "Qwen/Qwen2.5-Coder-32B-Instruct"
LOCAL_PREFIX = "local:"


@dataclass(frozen=True)
class Budgets:
    """The most that the whole team may spend on one question."""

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
    """It is sent only to `base_url`."""
    hf_token: str | None = field(default=None, repr=False)
    """It is sent only to the host that the allow-list binds it to."""
    web: Literal["off", "ask", "approved"] = "off"
    """`off` denies every search and page. `approved` is `--web`: it says yes to every `ask` rule."""
    allow_hosts: tuple[str, ...] = ()
    allow_results: bool = False
    searxng_url: str | None = None
    contact: str = ""
    """The operator's email or web address, which sites see in the user agent of a page request."""
    mcp: dict[str, Endpoint] = field(default_factory=dict)
    collector: Endpoint | None = None
    """Where traces go, as OTLP over HTTP."""
    budgets: Budgets = Budgets()
    blind: bool = False
    """Nothing leaves but the prompts that blind.py writes."""

    @property
    def hosted(self) -> bool:
        """Whether any role's model runs on a server."""
        return any(not model.startswith(LOCAL_PREFIX) for model in self.models.values())

    @property
    def local(self) -> bool:
        """Whether any role's model runs on this machine."""
        return any(model.startswith(LOCAL_PREFIX) for model in self.models.values())
