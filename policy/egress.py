"""The path that every request takes: `permit` applies the rules; `send` checks the IP address, logs and sends."""

import base64
import json
import math
import socket
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from policy.addresses import Address, is_ip, join_authority
from policy.audit_log import AuditLog
from policy.budget import BudgetTracker
from policy.cancellation import wait_for
from policy.credentials import Secrets
from policy.errors import Denied, Failed, Refused
from policy.http_messages import HttpRequest, HttpResponse
from policy.rules import METHODS, Kind, Rule, decide, reachable

LOOKUP_SECONDS = 15

Resolver = Callable[[str], Sequence[str]]
"""Returns a name's IP addresses, or raises OSError when there are none."""
T = TypeVar("T")


def system_resolver(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(info[4][0]) for info in found))


class Egress:
    def __init__(
        self,
        rules: Sequence[Rule],
        resolver: Resolver,
        secrets: Secrets,
        logs: AuditLog,
        budget: BudgetTracker,
    ) -> None:
        self._rules, self._resolver, self._secrets = rules, resolver, secrets
        self.logs, self.budget = logs, budget
        self.cancelled = threading.Event()
        self._paused = (0.0, math.inf)

    def permit(self, kind: Kind, address: Address, *more: Rule) -> Rule:
        """Return the `allow` or `ask` rule for a request, or raise."""
        rule = decide([*self._rules, *more], kind, METHODS[kind], address)
        if rule.decision == "deny":
            message = f"The policy denies this request to {address.authority}. {rule.reason}"
            if kind == "complete":
                advice = "Add a rule for it (--policy), or use --base-url."
                raise Denied(
                    rule.name, f"{message} {advice}", host=address.host, cause="unavailable", fatal=True
                )
            raise Denied(rule.name, message, host=address.host)
        return rule

    def send(
        self, rule: Rule, request: HttpRequest, tokens: Callable[[HttpResponse], int] = lambda _: 0
    ) -> HttpResponse:
        """Send a permitted request. `tokens` counts what a response cost, for the log."""
        from policy import transport  # Slow to import; `Gateway.warm` does it while the sandbox starts.

        address = request.address
        proxy = transport.proxy_for(address)
        ips = self._look_up(rule, address, proxied=bool(proxy))
        line = self.logs.request(rule.kind, address.host, rule.name, _size(request), _record(rule, request))
        try:
            reply = transport.exchange(request, ips, proxy, self.cancelled)
        except Refused as error:
            self.logs.response(line, error=str(error))
            raise
        # A server that got a credential may quote it, in an error most of all.
        reply = replace(reply, body=self._secrets.redact(reply.body)) if request.method == "POST" else reply
        self.logs.response(line, status=reply.status, bytes=len(reply.body), tokens=tokens(reply))
        return reply

    def with_clock_paused(self, work: Callable[[], T]) -> T:
        """Run `work` without counting its time against the question's limit."""
        self._paused = (self._paused[0], time.monotonic())
        try:
            return wait_for(work, self.cancelled)
        finally:
            self._paused = (self.paused_seconds, math.inf)

    @property
    def paused_seconds(self) -> float:
        past, since = self._paused
        return past + max(0.0, time.monotonic() - since)

    def _look_up(self, rule: Rule, address: Address, *, proxied: bool) -> list[str]:
        host = address.host
        try:
            ips = self._resolve(host)
        except (OSError, Failed):
            # Behind a corporate proxy, often only the proxy can look up outside names.
            if proxied:
                return []
            message = f"Can't find the address of {host}. Check the name, the network and HTTPS_PROXY."
            self.logs.denial(rule.kind, host, "unresolved", message)
            raise Failed(message, transient=True) from None
        usable = reachable(self._rules, rule, address, ips)
        # A proxy picks among the addresses itself, so all of them must pass.
        if not usable or (proxied and len(usable) < len(ips)):
            advice = f"The operator can name that address: --allow {join_authority('IP', address.port)}."
            raise Denied("private-address", f"{host} leads to a private address. {advice}", host=host)
        return usable

    def _resolve(self, host: str) -> Sequence[str]:
        if is_ip(host):
            return [host]
        return wait_for(lambda: self._resolver(host), self.cancelled, LOOKUP_SECONDS)


def _size(request: HttpRequest) -> int:
    return len(request.body) or len(request.address.url)


def _record(rule: Rule, request: HttpRequest) -> dict[str, object]:
    """Return a request for the transcript, without what may hold a key: headers, and a POST's query."""
    if request.method == "GET":
        return {"method": "GET", "url": request.address.url}
    sent = {"method": request.method, "url": replace(request.address, query="").url}
    if rule.kind == "spans":
        return {**sent, "body_base64": base64.b64encode(request.body).decode()}
    return {**sent, "body": json.loads(request.body)}
