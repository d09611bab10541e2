"""The rules that apply to a run: the allow-list's, and those that the operator's options add."""

from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from policy.addresses import Address, parse_url
from policy.allowlist import read_allowlist
from policy.errors import PolicyError
from policy.options import GatewayOptions
from policy.rules import METHODS, Kind, Rule, Site

ROUTER = "https://router.huggingface.co/v1"


def effective_rules(options: GatewayOptions) -> tuple[Rule, ...]:
    """Return the file's rules that this run can use, then the operator's, with --web or --no-web applied."""
    used = {
        "complete": options.hosted and not options.base_url,
        "search": not options.searxng_url,
        "fetch": True,
    }
    listed = [
        rule
        for rule in read_allowlist(options.policy_file).rules
        if rule.decision == "deny" or used[rule.kind]
    ]
    return tuple(_with_web_mode(options.web, rule) for rule in (*listed, *_operators_rules(options)))


def _operators_rules(options: GatewayOptions) -> Iterator[Rule]:
    if options.base_url:
        rule = _exact_rule(
            "--base-url", "complete", chat_address(options.base_url), "The operator's model server."
        )
        yield replace(rule, credential="QUILL_API_KEY" if options.api_key else None)
    if options.searxng_url:
        reason = "Web search. The operator's SearXNG server and its engines see the query."
        rule = _exact_rule("searxng", "search", searxng_address(options.searxng_url), reason)
        yield replace(rule, decision="ask")
    yield from map(_allowed_site, options.allow_hosts)
    for name, server in options.mcp.items():
        address = _parsed(f"the MCP server {name}", server.url)
        yield _exact_rule(f"mcp:{name}", "mcp", address, "The operator's MCP server.")
    if options.collector:
        address = _parsed("the trace collector", options.collector.url)
        yield _exact_rule("collector", "spans", address, "The operator's trace collector.")


def _with_web_mode(web: str, rule: Rule) -> Rule:
    if rule.kind not in ("search", "fetch") or rule.decision == "deny" or web == "ask":
        return rule
    if web == "approved":
        return replace(rule, decision="allow")
    return replace(rule, decision="deny", reason="The web is off for this run.")


def result_rule(address: Address) -> Rule:
    """Return the rule that `--allow-results` adds for an address that a search returned."""
    return _exact_rule("--allow-results", "fetch", address, "A search returned this exact address.")


def chat_address(base_url: str | None) -> Address:
    """Return the chat endpoint of `base_url`, or of Hugging Face's router if there is none."""
    base = _parsed("the model server (--base-url)", base_url or ROUTER)
    path = base.path.rstrip("/").removesuffix("/chat/completions") if base.path != "/" else "/v1"
    return replace(base, path=f"{path}/chat/completions")


def searxng_address(url: str) -> Address:
    base = _parsed("the SearXNG server", url)
    return replace(base, path=base.path.rstrip("/").removesuffix("/search") + "/search")


def _parsed(what: str, url: str) -> Address:
    try:
        return parse_url(url)
    except ValueError as error:
        raise PolicyError(f"The address of {what} can't be used: {error}.") from None


def _exact_rule(name: str, kind: Kind, address: Address, reason: str) -> Rule:
    site, path = Site(address.host, address.port), unquote(address.path)
    return Rule(name, kind, (site,), (METHODS[kind],), (path,), "allow", reason, operator=True)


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
