"""The pure functions that decide whether a request may leave, and for which IP addresses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from policy.addresses import Address, is_public, join_authority, parse_authority

Decision = Literal["allow", "ask", "deny"]
Kind = Literal["complete", "search", "fetch", "mcp", "spans"]
METHODS = {"complete": "POST", "search": "GET", "fetch": "GET", "mcp": "POST", "spans": "POST"}
"""The one method that each kind of request is sent with."""


@dataclass(frozen=True)
class Site:
    """`HOST[:PORT]`. No port means HTTPS on 443. `*.example.org` is every name one label below."""

    host: str
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Site":
        host, port = parse_authority(text.removeprefix("*."))
        if not text.startswith("*."):
            return cls(host, port)
        if "." not in host or host[-1].isdigit():
            raise ValueError("a wildcard needs a domain below the top level, as in *.example.org")
        return cls(f"*.{host}", port)

    def __str__(self) -> str:
        return join_authority(self.host, self.port)

    def covers(self, address: Address, *, broadly: bool) -> bool:
        """Say whether this names `address`. Read `broadly`, no port means every port and `*.` any depth."""
        named = self.host in (address.host, "*." + address.host.partition(".")[2])
        below = broadly and self.host.startswith("*.") and address.host.endswith(self.host[1:])
        usual = broadly or (address.scheme, address.port) == ("https", 443)
        return (named or below) and (address.port == self.port if self.port else usual)


@dataclass(frozen=True)
class Rule:
    name: str
    kind: Kind
    """The kind of request that it serves. A denial holds for every kind."""
    hosts: tuple[Site, ...]
    methods: tuple[str, ...]
    paths: tuple[str, ...]
    """Each is exact, or ends in `/**` for everything below."""
    decision: Decision
    reason: str
    credential: str | None = None
    operator: bool = False
    """It came from an option, not from the file."""

    def matches(self, kind: Kind, method: str, address: Address) -> bool:
        denies, path = self.decision == "deny", unquote(address.path)
        return (
            (denies or kind == self.kind)
            and method in self.methods
            and any(site.covers(address, broadly=denies) for site in self.hosts)
            and any(f"{path}/".startswith(p[:-2]) if p.endswith("/**") else path == p for p in self.paths)
        )


UNLISTED = Rule("unlisted", "fetch", (), (), (), "deny", "No rule in the allow-list names it.")


def decide(rules: Sequence[Rule], kind: Kind, method: str, address: Address) -> Rule:
    """Return the rule that settles a request: a denial, else the operator's, else `ask` before `allow`."""
    matching = [rule for rule in rules if rule.matches(kind, method, address)]
    return max(
        matching, key=lambda r: (r.decision == "deny", r.operator, r.decision == "ask"), default=UNLISTED
    )


def reachable(rules: Sequence[Rule], rule: Rule, address: Address, ips: Sequence[str]) -> list[str]:
    """Return those of a name's IP addresses that a request allowed by `rule` may connect to.

    A private one must be named by a rule, unless the operator fixed the endpoint and the sandbox has no say.
    """
    if rule.kind == "complete" or (rule.operator and rule.kind != "fetch"):
        return list(ips)

    def named(ip: str) -> bool:
        # `localhost` is the one name that spells an address.
        host = "localhost" if address.host == "localhost" and ip in ("127.0.0.1", "::1") else ip
        literal = Address(address.scheme, host, address.port, address.path)
        return decide(rules, rule.kind, "GET", literal).decision != "deny"

    return [ip for ip in ips if is_public(ip) or named(ip)]
