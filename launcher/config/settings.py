"""The options, the environment and the defaults, checked and put together once."""

import codecs
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast, get_args

from launcher import assets
from launcher.boundary import environment, mcp_file
from launcher.boundary.container import SandboxSettings
from launcher.config import no_model
from launcher.config.blind import with_blind_applied
from launcher.config.collector import collector, sends_content
from launcher.config.options import Backend, Locations, Options, check
from launcher.errors import UnavailableError, UsageError, require_utf8
from policy.options import DEFAULT_MODEL, LOCAL_PREFIX, Budgets, Endpoint, GatewayOptions
from quill.contract.limits import MB, Limits
from quill.contract.messages import McpServer, Privacy, Team
from quill.contract.read_options import ReadOptions

DEFAULT_VISION_MODEL = "zai-org/GLM-4.5V"
BROWSER_LIMITS: dict[str, Any] = {"processes": 400}
BROWSER_BUDGETS = {"web_requests": 300}
"""A page's scripts, styles and pictures are requests too."""
_LEAST_MEMORY = 256 * MB


@dataclass(frozen=True)
class Settings(SandboxSettings):
    """All that a run is told, from its options and the environment."""

    data: tuple[Path, ...]
    docs: tuple[Path, ...]
    fresh: bool
    gateway: GatewayOptions

    def check_model(self) -> None:
        gateway = self.gateway
        if gateway.local and assets.IN_IMAGE:
            raise UsageError(
                "The image can't run a local: model. Serve one on the host (Ollama, llama.cpp), and pass"
                " --base-url http://host.docker.internal:11434/v1 --model NAME."
            )
        if gateway.hosted and not (gateway.base_url or gateway.hf_token):
            raise UnavailableError(no_model.advice(self.variables))


def resolve(options: Options, can_ask: bool = False) -> Settings:
    """Check the options and fill in the rest. `can_ask` says that someone can approve web requests."""
    check(options)
    variables = environment.variables(has_base_url=bool(options.get("base_url")))
    options = with_blind_applied(options, variables)
    usual = "process" if assets.IN_IMAGE else "docker"
    backend = options.get("backend") or variables.get("QUILL_SANDBOX_BACKEND", usual)
    if backend not in (known := get_args(Backend)):
        raise UsageError(f"There is no backend {backend!r}. Use one of: {', '.join(known)}.")
    if backend == "process" and (options.get("runtime") or options.get("image")):
        raise UsageError("The process backend starts no container, so --runtime and --image can't apply.")
    servers, endpoints = mcp_file.read(Path(mcp), variables) if (mcp := options.get("mcp")) else ([], {})
    gateway = _gateway(options, variables, can_ask, endpoints)
    secrets = (environment.DOTENV, *environment.token_files(variables), *_paths(mcp))
    out = _paths(options.get("out") or ("/outputs" if assets.IN_IMAGE else "outputs"))[0].absolute()
    require_utf8(str(out), "The path of --out")
    require_utf8(options.get("instructions") or "", "--instructions")
    for model in gateway.models.values():
        require_utf8(model, "The model's id")
    return Settings(
        data=_paths(options.get("data")),
        docs=_paths(options.get("docs")),
        out=out,
        fresh=options.get("fresh", False),
        read_options=_read_options(options),
        limits=_limits(options),
        team=_team(options, variables, gateway, servers),
        gateway=gateway,
        backend=backend,
        runtime=options.get("runtime"),
        image=options.get("image"),
        secret_files=tuple(str(path.absolute()) for path in secrets),
        variables=variables,
        team_variables={name: variables[name] for name in environment.TEAM_VARIABLES if name in variables},
    )


def _paths(given: Locations | None) -> tuple[Path, ...]:
    paths = [given] if isinstance(given, str | os.PathLike) else given or ()
    return tuple(Path(os.path.expanduser(path)) for path in paths)  # noqa: PTH111


def _gateway(
    options: Options, variables: dict[str, str], can_ask: bool, mcp: dict[str, Endpoint]
) -> GatewayOptions:
    base_url = options.get("base_url") or variables.get("QUILL_BASE_URL")
    model = options.get("model") or variables.get("QUILL_MODEL_ID", DEFAULT_MODEL)
    # No role may fall back to a provider that the user did not choose.
    seeing = model if base_url or model.startswith(LOCAL_PREFIX) else DEFAULT_VISION_MODEL
    hosts = options.get("allow") or ()
    allow = (hosts,) if isinstance(hosts, str) else tuple(hosts)
    web: Literal["off", "ask", "approved"] = "ask" if can_ask or allow else "off"
    if options.get("web") is not None:
        web = "approved" if options.get("web") else "off"
    if options.get("browse", False) and web == "off":
        raise UsageError("--browse needs the web. Add --web, or --allow HOST.")
    budgets = _given(options, model_calls="max_calls", tokens="max_tokens", web_requests="max_requests")
    return GatewayOptions(
        policy_file=Path(options.get("policy") or assets.ALLOWLIST),
        models={
            "analyst": model,
            "researcher": options.get("researcher_model")
            or variables.get("QUILL_RESEARCHER_MODEL_ID", model),
            "vision": options.get("vision_model") or variables.get("QUILL_VISION_MODEL_ID", seeing),
        },
        base_url=base_url,
        api_key=options.get("api_key") or variables.get("QUILL_API_KEY"),
        hf_token=environment.hf_token(variables),
        web=web,
        allow_hosts=allow,
        allow_results=options.get("allow_results", False),
        searxng_url=options.get("searxng") or variables.get("QUILL_SEARXNG_URL"),
        contact=variables.get("QUILL_CONTACT", ""),
        mcp=mcp,
        collector=None if options.get("blind") else collector(variables),
        blind=bool(options.get("blind")),
        budgets=Budgets(**(BROWSER_BUDGETS if options.get("browse", False) else {}) | budgets),
    )


def _team(
    options: Options, variables: Mapping[str, str], gateway: GatewayOptions, mcp: list[McpServer]
) -> Team:
    if (options.get("planning_interval") or 0) < 0:
        raise UsageError("--planning-interval must be 0 or more.")
    reveal = options.get("reveal") or ()
    return Team(
        privacy=Privacy(blind=gateway.blind, reveal=[reveal] if isinstance(reveal, str) else list(reveal)),
        web=gateway.web != "off",
        browse=options.get("browse", False),
        review=options.get("review", False),
        mcp=mcp,
        planning_interval=options.get("planning_interval"),
        structured=options.get("structured", False),
        instructions=options.get("instructions"),
        telemetry="off" if not gateway.collector else "content" if sends_content(variables) else "spans",
    )


def _limits(options: Options) -> Limits:
    given = _given(
        options, cpus="cpus", timeout="timeout", step_timeout="step_timeout", max_steps="max_steps"
    )
    if (memory := options.get("memory")) is not None:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?", str(memory).lower())
        given["memory"] = int(float(size[1]) * 1024 ** " kmg".index(size[2] or " ")) if size else 0
        if given["memory"] < _LEAST_MEMORY:
            raise UsageError(f"--memory takes a size of at least 256m, such as 2g, not {memory!r}.")
    return Limits(**(BROWSER_LIMITS if options.get("browse", False) else {}) | given)


def _given(options: Mapping[str, object], **names: str) -> dict[str, Any]:
    """Return the named options that were given, each under its keyword."""
    return {key: value for key, name in names.items() if (value := options.get(name)) is not None}


def _read_options(options: Options) -> ReadOptions:
    try:
        codecs.lookup(encoding := options.get("encoding") or "utf-8")
    except LookupError as error:
        raise UsageError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from error
    return cast(ReadOptions, {name: options.get(name) for name in ReadOptions.__annotations__})
