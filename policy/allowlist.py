"""The rules in force: network-allowlist.yaml, parsed strictly, and the operator's own."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote

import yaml
from pydantic import Field, ValidationError

from policy.addresses import Address, parse_url
from policy.errors import PolicyError
from policy.options import LOCAL_PREFIX, GatewayOptions
from policy.rules import Decision, Kind, Rule, Site
from quill.contract.base import Frozen

_PATH = r"^(/[^*?#%\s]*|(/[^*?#%\s]*)?/\*\*)$"


class _Entry(Frozen):
    name: str = Field(pattern=r"^[a-z0-9][a-z0-9-]*$")
    kind: Literal["complete", "search", "fetch"] = "fetch"
    hosts: list[str] = Field(min_length=1)
    methods: list[Literal["GET", "POST"]] = Field(min_length=1)
    paths: list[Annotated[str, Field(pattern=_PATH)]] = Field(min_length=1)
    decision: Decision
    reason: str = Field(min_length=1)
    credential: Literal["HF_TOKEN"] | None = None


class _File(Frozen):
    version: Literal[1]
    install: list[None] = Field(max_length=0)
    runtime: list[_Entry]


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML keeps the last of two equal keys, and a reviewer may have read the first."""
        mapping = super().construct_mapping(node, deep)
        if len(mapping) != len(node.value):
            raise yaml.YAMLError(f"a key is repeated in the entry at line {node.start_mark.line + 1}")
        return mapping


def read_rules(path: Path) -> tuple[Rule, ...]:
    try:
        return tuple(map(_rule, _File.model_validate(yaml.load(path.read_bytes(), _Loader)).runtime))
    except ValidationError as error:
        problem = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'file'}: {e['msg']}" for e in error.errors())
    except (OSError, ValueError, yaml.YAMLError) as error:
        problem = " ".join(str(error).split())
    raise PolicyError(f"The allow-list {path} can't be used: {problem}. docs/policy.md gives the format.")


def _rule(entry: _Entry) -> Rule:
    method = "POST" if entry.kind == "complete" else "GET"
    if entry.decision != "deny" and entry.methods != [method]:
        raise ValueError(f"rule {entry.name}: `methods` must be [{method}] for the kind {entry.kind}")
    if entry.kind == "complete" and entry.decision == "ask":
        raise ValueError(f"rule {entry.name}: a model's rule is `allow` or `deny`")
    if entry.credential and entry.kind != "complete":
        raise ValueError(f"rule {entry.name}: only a model's rule may have a credential")
    try:
        hosts = tuple(map(Site.parse, entry.hosts))
    except ValueError as error:
        raise ValueError(f"rule {entry.name} has a bad host: {error}") from None
    methods, paths = tuple(entry.methods), tuple(entry.paths)
    return Rule(entry.name, entry.kind, hosts, methods, paths, entry.decision, entry.reason, entry.credential)


def effective_rules(options: GatewayOptions) -> tuple[Rule, ...]:
    """The file's rules that this run can use, then the operator's, with --web or --no-web applied."""
    hosted = any(not model.startswith(LOCAL_PREFIX) for model in options.models.values())
    replaced = {"complete": options.base_url or not hosted, "search": options.searxng_url, "fetch": False}
    rules = [r for r in read_rules(options.policy_file) if r.decision == "deny" or not replaced[r.kind]]
    if options.base_url:
        rule = _fixed(
            "--base-url", "complete", chat_address(options.base_url), "The operator's model server."
        )
        rules.append(replace(rule, credential="QUILL_API_KEY" if options.api_key else None))
    if options.searxng_url:
        reason = "Web search. The operator's SearXNG server and its engines see the query."
        rule = _fixed("searxng", "search", searxng_address(options.searxng_url), reason)
        rules.append(replace(rule, methods=("GET",), decision="ask"))
    rules += map(_allowed_site, options.allow_hosts)
    for name, server in options.mcp.items():
        address = fixed_address(f"the MCP server {name}", server.url)
        rules.append(_fixed(f"mcp:{name}", "mcp", address, "The operator's MCP server."))
    if options.collector:
        address = fixed_address("the trace collector", options.collector.url)
        rules.append(_fixed("collector", "spans", address, "The operator's trace collector."))
    return tuple(_under(options.web, rule) for rule in rules)


def _under(web: str, rule: Rule) -> Rule:
    if rule.kind not in ("search", "fetch") or rule.decision == "deny" or web == "ask":
        return rule
    if web == "approved":
        return replace(rule, decision="allow")
    return replace(rule, decision="deny", reason="The web is off for this run.")


def result_rule(address: Address) -> Rule:
    """What `--allow-results` adds for one request, when a search returned exactly this address."""
    rule = _fixed("--allow-results", "fetch", address, "A search returned this exact address.")
    return replace(rule, methods=("GET",))


def fixed_address(what: str, url: str) -> Address:
    try:
        return parse_url(url)
    except ValueError as error:
        raise PolicyError(f"The address of {what} can't be used: {error}.") from None


def chat_address(base_url: str) -> Address:
    base = fixed_address("the model server (--base-url)", base_url)
    path = base.path.rstrip("/").removesuffix("/chat/completions") if base.path != "/" else "/v1"
    return replace(base, path=f"{path}/chat/completions")


def searxng_address(url: str) -> Address:
    base = fixed_address("the SearXNG server", url)
    return replace(base, path=base.path.rstrip("/").removesuffix("/search") + "/search")


def _fixed(name: str, kind: Kind, address: Address, reason: str) -> Rule:
    site = Site(address.host, address.port)
    return Rule(name, kind, (site,), ("POST",), (unquote(address.path),), "allow", reason, operator=True)


def _allowed_site(text: str) -> Rule:
    try:
        site = Site.parse(text)
    except ValueError as error:
        raise PolicyError(
            f"--allow takes HOST or HOST:PORT, such as example.org, with no scheme or path: {error}."
        ) from None
    sites = (site,) if site.port else (site, replace(site, port=80))
    reason = "A site that the operator allowed."
    return Rule(f"--allow {site}", "fetch", sites, ("GET",), ("/**",), "allow", reason, operator=True)
