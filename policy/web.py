"""Web searches and page requests. Every redirect is a new decision, and no credential is ever attached."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urlencode, urljoin

from policy.addresses import Address, parse_url
from policy.effective_policy import result_rule, searxng_address
from policy.egress import Egress
from policy.errors import Denied, Failed
from policy.http_messages import HttpRequest, HttpResponse
from policy.options import GatewayOptions
from policy.rules import Rule
from quill.contract.limits import MB
from quill.contract.requests import Fetch, Hit, Hits, Page, Search

PAGE_SECONDS = 30
MAX_REDIRECTS = 5
DUCKDUCKGO = Address("https", "lite.duckduckgo.com", 443, "/lite/")

HitReader = Callable[[HttpResponse, bool], list[Hit]]
"""Finds the results in a search engine's response. The flag says that it came from SearXNG."""


@dataclass(frozen=True)
class Approval:
    """What a person is asked to let out."""

    kind: Literal["search", "fetch"]
    text: str
    """The exact query or address. It holds no control or invisible character."""
    host: str
    reason: str


class Web:
    def __init__(
        self, options: GatewayOptions, read_hits: HitReader, approve: Callable[[Approval], bool] | None
    ) -> None:
        self._options, self._read_hits, self._approve = options, read_hits, approve
        self._hits: set[Address] = set()
        self._pages: set[Address] = set()

    def retrieved(self, url: str) -> bool:
        """Say whether a search or a page request of this conversation returned `url`."""
        with suppress(ValueError):
            return parse_url(url) in self._hits | self._pages
        return False

    def search(self, egress: Egress, request: Search) -> Hits:
        query, longest = " ".join(request.query.split()), self._options.budgets.query_characters
        if not 0 < len(query) <= longest or not query.isprintable():
            raise Denied("query", f"A query must be 1 to {longest} visible characters.")
        searxng = self._options.searxng_url
        if searxng:
            address = replace(searxng_address(searxng), query=urlencode({"q": query, "format": "json"}))
        else:
            address = replace(DUCKDUCKGO, query=urlencode({"q": query}))
        rule = egress.permit("search", address)
        egress.budget.web_attempt()
        self._ask(egress, rule, Approval("search", query, address.host, rule.reason))
        egress.budget.web_request()
        reply = egress.send(rule, HttpRequest("GET", address, PAGE_SECONDS, MB))
        hits = self._read_hits(reply, bool(searxng))
        self._hits.update(parse_url(hit.url) for hit in hits)
        return Hits(hits=hits)

    def fetch(self, egress: Egress, request: Fetch) -> Page:
        visited: list[Address] = []
        address = _address("", request.url)
        while len(visited) <= MAX_REDIRECTS:
            reply = self._get(egress, address, first=not visited, may_prompt=not request.subresource)
            visited.append(address)
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                self._pages.update(visited if reply.ok else [])
                kind = reply.headers.get("content-type", "")[:200]
                return Page(url=address.url, status=reply.status, content_type=kind, body=reply.body)
            address = _address(address.url, reply.headers["location"])
        raise Failed(f"The page redirects more than {MAX_REDIRECTS} times. Do not try again.")

    def _get(self, egress: Egress, address: Address, *, first: bool, may_prompt: bool) -> HttpResponse:
        found = [result_rule(address)] if self._options.allow_results and address in self._hits else []
        rule = egress.permit("fetch", address, *found)
        if first:
            egress.budget.web_attempt()
        self._ask(egress, rule, Approval("fetch", address.url, address.host, rule.reason), may_prompt)
        if first:
            egress.budget.web_request()
        contact, limit = self._options.contact, self._options.budgets.page_bytes
        headers = {"User-Agent": f"QuillSandboxBot/0.1 ({contact})"} if contact else {}
        return egress.send(rule, HttpRequest("GET", address, PAGE_SECONDS, limit, headers))

    def _ask(self, egress: Egress, rule: Rule, approval: Approval, may_prompt: bool = True) -> None:
        if rule.decision == "allow":
            return
        approve = self._approve
        if not (approve and may_prompt):
            raise Denied(rule.name, "This needs the user's approval, or --web.", host=approval.host)
        if egress.with_clock_paused(lambda: approve(approval)) is not True:
            raise Denied(rule.name, "The user did not approve this.", host=approval.host)


def _address(base: str, url: str) -> Address:
    try:
        return parse_url(urljoin(base, url))
    except ValueError as error:
        raise Denied("bad-address", f"The {'redirect' if base else 'address'} is refused: {error}.") from None
