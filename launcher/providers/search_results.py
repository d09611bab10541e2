"""Finds the results in DuckDuckGo's or SearXNG's response."""

import json
from collections.abc import Iterable
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import parse_qs

from launcher.providers.replies import MALFORMED
from policy.addresses import parse_url
from policy.errors import Failed
from policy.http_messages import HttpResponse
from quill.contract.requests import Hit

MAX_HITS = 10


def read_hits(reply: HttpResponse, from_searxng: bool) -> list[Hit]:
    return searxng_hits(reply) if from_searxng else duckduckgo_hits(reply)


def duckduckgo_hits(reply: HttpResponse) -> list[Hit]:
    page = _LitePage()
    # Older Pythons assert on an unknown <![section. What came before it still counts.
    with suppress(AssertionError):
        page.feed(reply.body.decode(errors="replace"))
    # The bot challenge comes with status 202, and at times with 200.
    if reply.status in (202, 403, 429) or page.challenge:
        raise Failed(
            "DuckDuckGo is limiting this machine's searches. Do not try again.", cause="rate_limited"
        )
    if not reply.ok or not (page.results or page.has_search_box):
        raise Failed(f"DuckDuckGo sent no page of results (status {reply.status}).")
    return _hits(("".join(title), _target(href), "".join(snippet)) for href, title, snippet in page.results)


def searxng_hits(reply: HttpResponse) -> list[Hit]:
    if reply.status == 429:
        raise Failed("SearXNG is limiting this machine's searches. Do not try again.", cause="rate_limited")
    try:
        body = json.loads(reply.body)
        hits = _hits(
            (r.get("title") or "", r.get("url") or "", r.get("content") or "") for r in body["results"]
        )
    except MALFORMED:
        advice = "Check its address, and that settings.yml lists json under search.formats."
        raise Failed(f"SearXNG sent no JSON results (status {reply.status}). {advice}") from None
    if not hits and body.get("unresponsive_engines"):
        raise Failed("SearXNG found nothing, and some of its engines did not answer.")
    return hits


def _hits(found: Iterable[tuple[str, str, str]]) -> list[Hit]:
    """The first few distinct results whose address could be fetched."""
    hits: dict[str, Hit] = {}
    for title, link, snippet in found:
        try:
            url = parse_url(link).url
        except ValueError:
            continue
        hits.setdefault(url, Hit(title=_tidy(title, 200) or url, url=url, snippet=_tidy(snippet, 500)))
        if len(hits) == MAX_HITS:
            break
    return list(hits.values())


def _tidy(text: str, length: int) -> str:
    return " ".join(text.split())[:length].encode(errors="replace").decode()


def _target(href: str) -> str:
    """A result links straight to its page, or through duckduckgo.com/l/. An advert ends at duckduckgo.com."""
    if href.startswith(("//duckduckgo.com/l/?", "https://duckduckgo.com/l/?", "/l/?")):
        href = parse_qs(href.partition("?")[2]).get("uddg", [""])[0]
    return "" if href.startswith("https://duckduckgo.com/y.js") else href


class _LitePage(HTMLParser):
    """A result is a table row with its link, then perhaps a row with its snippet."""

    def __init__(self) -> None:
        super().__init__()
        self.results: list[tuple[str, list[str], list[str]]] = []
        self.challenge = self.has_search_box = self._sponsored = False
        self._text: list[str] = []
        self._ends_at = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        classes = values.get("class", "").split()
        self.challenge |= values.get("id") == "challenge-form" or "anomaly-modal__modal" in classes
        self.has_search_box |= tag == "input" and values.get("name") == "q"
        if tag == "tr":
            self._sponsored = "result-sponsored" in classes
        elif "result-link" in classes and not self._sponsored:
            self._text, self._ends_at = [], tag
            self.results.append((values.get("href", ""), self._text, []))
        elif "result-snippet" in classes and not self._sponsored and self.results:
            self._text, self._ends_at = self.results[-1][2], tag

    def handle_endtag(self, tag: str) -> None:
        if tag == self._ends_at:
            self._ends_at = ""

    def handle_data(self, data: str) -> None:
        if self._ends_at:
            self._text.append(data)
