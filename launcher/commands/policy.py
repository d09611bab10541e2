"""`policy` and `policy check URL`: the rules in force, and what they say to one address."""

import argparse
import json
from dataclasses import asdict
from typing import Any, get_args

from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.errors import UsageError
from policy.addresses import parse_url
from policy.errors import PolicyError
from policy.in_force import effective_rules
from policy.options import GatewayOptions
from policy.rules import UNLISTED, Kind, Rule, decide


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["check"], help="exit 0 only if URL is allowed")
    parser.add_argument("url", nargs="?", metavar="URL")
    parser.add_argument("--method", help="for check (default: GET, then POST)")


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    """The rules are shown as they are for someone at a terminal, who can be asked."""
    if args.action and not args.url:
        raise UsageError("Name the address: quill-sandbox policy check https://example.org/page")
    gateway = resolve(Options(**options), can_ask=True).gateway
    try:
        return check(gateway, args.url, args.method) if args.action else show(gateway, args.json)
    except PolicyError as error:
        raise UsageError(str(error)) from None


def show(options: GatewayOptions, as_json: bool) -> int:
    rules = effective_rules(options)
    if as_json:
        summary = {
            "file": str(options.policy_file),
            "default": "deny",
            "web": options.web,
            "allow_results": options.allow_results,
            "rules": [asdict(rule) | {"hosts": list(map(str, rule.hosts))} for rule in rules],
            "budgets": asdict(options.budgets),
        }
        print(json.dumps(summary, indent=2))
        return 0
    print(f"Rules from {options.policy_file} and the command line:\n")
    for rule in rules:
        print(f"{_heading(rule)}\n{_details(rule)}")
    if options.allow_results:
        print("allow  --allow-results (fetch)\n       Pages whose exact address a search returned.")
    print("deny   everything else\n")
    budgets = options.budgets
    print(
        f"For one question: {budgets.model_calls:,} model calls, {budgets.tokens:,} tokens, "
        f"{budgets.web_requests:,} searches and pages,\n{budgets.query_characters:,} characters a query, "
        f"{budgets.page_bytes:,} bytes a page."
    )
    return 0


def check(options: GatewayOptions, url: str, method: str | None) -> int:
    """No name is looked up. With no method, the address is tried as a GET and then as a POST."""
    rules = effective_rules(options)
    try:
        address = parse_url(url)
    except ValueError as error:
        print(f"deny   bad-address\n       The address is refused: {error}.")
        return 1
    methods = [method.upper()] if method else ["GET", "POST"]
    verdicts = [(decide(rules, kind, m, address), m) for m in methods for kind in get_args(Kind)]
    rule, used = min(
        verdicts, key=lambda v: (v[0] is UNLISTED, ["allow", "ask", "deny"].index(v[0].decision))
    )
    print(f"{_heading(rule)}\n       {used} {address.url}\n       {rule.reason}")
    return 0 if rule.decision == "allow" else 1


def _heading(rule: Rule) -> str:
    return f"{rule.decision:<7}{rule.name}" + ("" if rule is UNLISTED else f" ({rule.kind})")


def _details(rule: Rule) -> str:
    lines = [f"{','.join(rule.methods)} {host}{path}" for host in rule.hosts for path in rule.paths]
    lines += [f"Gets {rule.credential}."] if rule.credential else []
    return "\n".join(f"       {line}" for line in [*lines, rule.reason])
