"""`policy` and `policy check URL`: the rules in force, and what they say to one address."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import get_args

from launcher.boundary.text import clean
from launcher.config.options import Options
from launcher.config.rules import rules_in_force
from launcher.config.settings import resolve
from launcher.errors import UsageError
from launcher.sources.copies import is_address, listed
from launcher.sources.databases.address import Database
from launcher.terminal.console import emit
from policy.addresses import parse_url
from policy.options import GatewayOptions
from policy.rules import UNLISTED, Decision, Kind, Rule, decide
from quill.contract.limits import MB

_INDENT = "\n" + " " * 7


def run(args: argparse.Namespace, options: Options) -> int:
    """Show the rules, or check an address, as they apply to someone at a terminal, who can be asked."""
    if args.action and not args.url:
        raise UsageError("Name the address: quill-sandbox policy check https://example.org/page")
    gateway = resolve(options, can_ask=True).gateway
    if args.action:
        return check(gateway, args.url, args.method, args.json)
    databases = [Database.parse(url) for url in filter(is_address, listed(options.get("data")))]
    return show(gateway, args.json, [database.rule(gateway.policy_file) for database in databases])


def show(options: GatewayOptions, as_json: bool, databases: Sequence[Rule] = ()) -> int:
    rules = (*rules_in_force(options), *databases)
    if as_json:
        summary = {
            "file": str(options.policy_file),
            "default": "deny",
            "blind": options.blind,
            "web": options.web,
            "allow_results": options.allow_results,
            "rules": [asdict(rule) | {"hosts": list(map(str, rule.hosts))} for rule in rules],
            "budgets": asdict(options.budgets),
        }
        emit(json.dumps(summary, indent=2))
        return 0
    lines = [f"Rules from {options.policy_file} and the command line:\n"]
    lines += [_entry(rule, *_details(rule)) for rule in rules]
    if options.allow_results and options.web != "off":
        lines.append(f"allow  --allow-results (fetch){_INDENT}Pages whose exact address a search returned.")
    lines.append("deny   everything else\n")
    if options.blind:
        lines.append("Blind: only the model is reached, with prompts that the gateway writes.")
    if any(rule.decision == "ask" for rule in rules):
        lines.append(
            "`ask` needs a yes at a terminal for each request, or --web. With neither, it is denied."
        )
    budgets = options.budgets
    lines.append(
        f"For one question: {budgets.model_calls:,} model calls, {budgets.tokens:,} tokens, "
        f"{budgets.web_requests:,} searches and pages,\n{budgets.query_characters:,} characters a query, "
        f"{budgets.page_bytes / MB:g} MB a page."
    )
    emit(clean("\n".join(lines)))
    return 0


def check(options: GatewayOptions, url: str, method: str | None, as_json: bool = False) -> int:
    """Say what the rules decide for one address.

    No name is looked up. With no method, the address is tried as a GET and then as a POST.
    """
    rules = rules_in_force(options)
    try:
        address = parse_url(url)
    except ValueError as error:
        rule, request = replace(UNLISTED, name="bad-address", reason=f"The address is refused: {error}."), {}
    else:
        methods = [method.upper()] if method else ["GET", "POST"]
        verdicts = [(decide(rules, kind, m, address), m) for m in methods for kind in get_args(Kind)]
        rule, used = min(verdicts, key=lambda v: (v[0] is UNLISTED, get_args(Decision).index(v[0].decision)))
        request = {"method": used, "url": address.url}
    if as_json:
        emit(
            json.dumps(
                {"decision": rule.decision, "rule": rule.name, "reason": rule.reason, **request}, indent=2
            )
        )
    else:
        emit(clean(_entry(rule, " ".join(request.values()))))
    return 0 if rule.decision == "allow" else 1


def _entry(rule: Rule, *details: str) -> str:
    heading = f"{rule.decision:<7}{rule.name}" + (f" ({rule.kind})" if rule.hosts else "")
    return _INDENT.join([heading, *filter(None, details), rule.reason])


def _details(rule: Rule) -> list[str]:
    lines = [f"{','.join(rule.methods)} {host}{path}" for host in rule.hosts for path in rule.paths]
    return [*lines, f"Gets {rule.credential}."] if rule.credential else lines
