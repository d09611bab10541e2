"""The options, the environment and the defaults, checked and put together once."""

import codecs
import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from launcher import assets
from launcher.config import environment
from launcher.config.collector import collector
from launcher.config.options import BACKENDS, Location, Options
from launcher.errors import UnavailableError, UsageError, require_utf8
from policy.options import DEFAULT_MODEL, LOCAL_PREFIX, Budgets, Endpoint, GatewayOptions
from quill.contract.limits import MB, Limits
from quill.contract.messages import McpServer, Team
from quill.contract.read_options import ReadOptions

DEFAULT_VISION_MODEL = "zai-org/GLM-4.5V"
BROWSER_LIMITS: dict[str, Any] = {"memory": 1536 * MB, "cpus": 1.0, "processes": 400}
BROWSER_BUDGETS = {"web_requests": 300}
"""A page's scripts, styles and pictures are requests too."""
_LEAST_MEMORY = 256 * MB
_NO_MODEL = """No model is set up. Choose one of three ways:
  Hugging Face:     export HF_TOKEN=hf_...   (or `hf auth login`; with docker run, add -e HF_TOKEN)
  Your own server:  --base-url http://localhost:11434/v1 --model NAME   (Ollama, llama.cpp, vLLM, OpenAI)
  No account:       ./quill-sandbox --model local:HuggingFaceTB/SmolLM2-1.7B-Instruct   (small; for a first try)"""


@dataclass(frozen=True)
class Settings:
    data: tuple[Path, ...]
    docs: tuple[Path, ...]
    out: Path
    fresh: bool
    read_options: ReadOptions
    limits: Limits
    team: Team
    gateway: GatewayOptions
    backend: str
    runtime: str | None
    image: str | None
    secret_files: tuple[str, ...]
    variables: Mapping[str, str] = field(repr=False)

    @property
    def target(self) -> str:
        """Which of the Dockerfile's images the team needs."""
        return "browser" if self.team.browse else "sandbox"

    def check_model(self) -> None:
        gateway = self.gateway
        if gateway.local and assets.IN_IMAGE:
            raise UsageError(
                "The image can't run a local: model. Serve one on the host (Ollama, llama.cpp), and pass"
                " --base-url http://host.docker.internal:11434/v1 --model NAME."
            )
        if gateway.hosted and not (gateway.base_url or gateway.hf_token):
            raise UnavailableError(_NO_MODEL)


def resolve(options: Options, can_ask: bool = False) -> Settings:
    """`can_ask` says that someone is there to approve web requests."""
    _refuse_empty(options)
    variables = environment.variables(has_base_url=bool(options.base_url))
    usual = "process" if assets.IN_IMAGE else "docker"
    backend = options.backend or variables.get("QUILL_SANDBOX_BACKEND", usual)
    if backend not in BACKENDS:
        raise UsageError(f"There is no backend {backend!r}. Use one of: {', '.join(BACKENDS)}.")
    if backend == "process" and (options.runtime or options.image):
        raise UsageError("The process backend starts no container, so --runtime and --image can't apply.")
    servers, endpoints = _mcp(options, variables)
    gateway = _gateway(options, variables, can_ask, endpoints)
    secrets = (environment.DOTENV, *environment.token_files(variables), *_paths(options.mcp or ()))
    out = _paths(options.out or ("/outputs" if assets.IN_IMAGE else "outputs"))[0].absolute()
    require_utf8(str(out), "The path of --out")
    require_utf8(options.instructions or "", "--instructions")
    for model in gateway.models.values():
        require_utf8(model, "The model's id")
    return Settings(
        data=_paths(options.data),
        docs=_paths(options.docs),
        out=out,
        fresh=options.fresh,
        read_options=_read_options(options),
        limits=_limits(options),
        team=_team(options, variables, gateway, servers),
        gateway=gateway,
        backend=backend,
        runtime=options.runtime,
        image=options.image,
        secret_files=tuple(str(path.absolute()) for path in secrets),
        variables=variables,
    )


def _refuse_empty(options: Options) -> None:
    """An unset shell variable must not send the data to the default provider, or under the default rules."""
    for name, value in vars(options).items():
        values = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
        if "" in values and name not in ("instructions", "api_key"):
            raise UsageError(
                f"--{name.replace('_', '-')} is empty. If it comes from a shell variable, check that it is set."
            )


def _paths(given: Location | Sequence[Location]) -> tuple[Path, ...]:
    paths = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(Path(os.path.expanduser(path)) for path in paths)  # noqa: PTH111


def _mcp(options: Options, variables: Mapping[str, str]) -> tuple[list[McpServer], dict[str, Endpoint]]:
    if not options.mcp:
        return [], {}
    from launcher.config import mcp_file

    return mcp_file.read(Path(options.mcp), variables)


def _gateway(
    options: Options, variables: dict[str, str], can_ask: bool, mcp: dict[str, Endpoint]
) -> GatewayOptions:
    base_url = options.base_url or variables.get("QUILL_BASE_URL")
    model = options.model or variables.get("QUILL_MODEL_ID", DEFAULT_MODEL)
    # No role may fall back to a provider that the user did not choose.
    seeing = model if base_url or model.startswith(LOCAL_PREFIX) else DEFAULT_VISION_MODEL
    allow = (options.allow,) if isinstance(options.allow, str) else tuple(options.allow)
    web: Literal["off", "ask", "approved"] = "ask" if can_ask or allow else "off"
    if options.web is not None:
        web = "approved" if options.web else "off"
    if options.browse and web == "off":
        raise UsageError("--browse needs the web. Add --web, or --allow HOST.")
    budgets = _positive(options, model_calls="max_calls", tokens="max_tokens", web_requests="max_requests")
    return GatewayOptions(
        policy_file=Path(options.policy or assets.ALLOWLIST),
        models={
            "analyst": model,
            "researcher": options.researcher_model or variables.get("QUILL_RESEARCHER_MODEL_ID", model),
            "vision": options.vision_model or variables.get("QUILL_VISION_MODEL_ID", seeing),
        },
        base_url=base_url,
        api_key=options.api_key or variables.get("QUILL_API_KEY"),
        hf_token=environment.hf_token(variables),
        web=web,
        allow_hosts=allow,
        allow_results=options.allow_results,
        searxng_url=options.searxng or variables.get("QUILL_SEARXNG_URL"),
        mcp=mcp,
        collector=collector(variables),
        budgets=Budgets(**(BROWSER_BUDGETS if options.browse else {}) | budgets),
    )


def _team(
    options: Options, variables: Mapping[str, str], gateway: GatewayOptions, mcp: list[McpServer]
) -> Team:
    if (options.planning_interval or 0) < 0:
        raise UsageError("--planning-interval must be 0 or more.")
    with_text = variables.get("QUILL_TELEMETRY_CONTENT", "").lower() in ("1", "true", "yes")
    return Team(
        web=gateway.web != "off",
        browse=options.browse,
        review=options.review,
        mcp=mcp,
        planning_interval=options.planning_interval,
        structured=options.structured,
        instructions=options.instructions,
        telemetry="off" if not gateway.collector else "content" if with_text else "spans",
    )


def _limits(options: Options) -> Limits:
    given = _positive(
        options, cpus="cpus", timeout="timeout", step_timeout="step_timeout", max_steps="max_steps"
    )
    if options.memory is not None:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?", str(options.memory).lower())
        given["memory"] = int(float(size[1]) * 1024 ** " kmg".index(size[2] or " ")) if size else 0
        if given["memory"] < _LEAST_MEMORY:
            raise UsageError(f"--memory takes a size of at least 256m, such as 2g, not {options.memory!r}.")
    return Limits(**(BROWSER_LIMITS if options.browse else {}) | given)


def _positive(options: Options, **names: str) -> dict[str, Any]:
    """The options that were given, each under its keyword."""
    given = {key: value for key, name in names.items() if (value := getattr(options, name)) is not None}
    for key, value in given.items():
        if not 0 < value < math.inf:
            raise UsageError(f"--{names[key].replace('_', '-')} must be more than 0, not {value}.")
    return given


def _read_options(options: Options) -> ReadOptions:
    try:
        if options.encoding:
            codecs.lookup(options.encoding)
        return TypeAdapter(ReadOptions).validate_python(
            {n: getattr(options, n) for n in ReadOptions.__annotations__}
        )
    except LookupError as error:
        raise UsageError(
            f"There is no encoding {options.encoding!r}. Try utf-8, cp1252 or utf-16."
        ) from error
    except ValueError as error:
        raise UsageError(
            "--dates takes dmy or mdy, --decimal point or comma, and --header yes or no."
        ) from error
