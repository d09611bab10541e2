"""Searches and page visits through the gateway, turned into text that a model can read and cite."""

import re
from contextlib import closing
from email.message import Message
from typing import NoReturn
from urllib.parse import urlsplit

from quill.channel import Channel
from quill.checks.judge.citations import MARK
from quill.contract.report import Source
from quill.contract.requests import Fetch, Hits, Page, Refusal, Search
from quill.team.text.extract import Extractor, decoded
from quill.team.text.search import Index, pieces, words
from quill.workspace import Deadline, Sources

PAGE_CHARACTERS = 4000
_HITS = 6
_PIECE = 500
_READ_CHARACTERS = 500_000
_READ_SECONDS = 45
_TITLE_CHARACTERS = 120


class WebError(Exception):
    """A search or a page gave nothing. The text is for the model."""


class WebTask:
    """Searches and fetches for one task, and remembers what the model was shown and what went wrong."""

    def __init__(self, text: str, channel: Channel, sources: Sources, deadline: Deadline) -> None:
        self.text, self.channel = text, channel
        self.hits: list[int] = []
        """The source numbers of the search results that were shown."""
        self.pages: list[int] = []
        """The source numbers of the pages that were shown."""
        self.refusals: list[str] = []
        self.misses: list[str] = []
        """Empty results and unreadable pages, which matter only if nothing else is found."""
        self._sources, self._deadline = sources, deadline

    def search(self, query: str) -> str:
        reply = self.channel.request(Search(query=query))
        if isinstance(reply, Refusal):
            self._refused("A web search", reply)
        assert isinstance(reply, Hits)
        if not reply.hits:
            self.miss("A web search found nothing.")
        shown = []
        for hit in reply.hits[:_HITS]:
            source, snippet = (
                Source(title=_without_citations(hit.title), url=hit.url),
                _without_citations(hit.snippet),
            )
            self.hits.append(self._sources.add(source, f"{source.title}\n{snippet}"))
            shown.append(f"[{self.hits[-1]}] {source.title}\n{hit.url}\n{snippet}")
        return untrusted("\n\n".join(shown))

    def fetch(self, url: str, subresource: bool = False) -> Page:
        url = url.strip() if "://" in url else f"https://{url.strip()}"
        reply = self.channel.request(Fetch(url=url, subresource=subresource))
        if isinstance(reply, Refusal):
            self._refused(f"A page at {_host(url)}", reply)
        assert isinstance(reply, Page)
        if reply.status == 429:
            limit = Refusal(cause="rate_limited", message="The site is limiting this machine's requests.")
            self._refused(f"A page at {_host(url)}", limit)
        if not 200 <= reply.status < 300:
            self.miss(f"A page at {_host(url)} answered with status {reply.status}.")
        return reply

    def visit(self, url: str, find: str = "") -> str:
        page = self.fetch(url)
        title, text = self._read(page)
        return self.show(title, page.url, excerpt(text, find or self.text))

    def show(self, title: str, url: str, text: str) -> str:
        """Record a page as a source, and return it as the model sees it."""
        source = Source(title=_without_citations(" ".join(title.split()))[:_TITLE_CHARACTERS] or url, url=url)
        self.pages.append(self._sources.add(source, _without_citations(text)))
        return untrusted(f"[{self.pages[-1]}] {source.title}\n{url}\n\n{_without_citations(text)}")

    def miss(self, what: str) -> NoReturn:
        """Record a search or page that gave nothing, and tell the model."""
        self.misses.append(what)
        raise WebError(what)

    def _refused(self, what: str, refusal: Refusal) -> NoReturn:
        outcome = {"unavailable": "failed", "rate_limited": "was rate limited"}.get(
            refusal.cause, "was refused"
        )
        said = f"{what} {outcome}. {refusal.message}"
        self.refusals.append(said.removesuffix(" Do not try again."))
        raise WebError(said)

    def _read(self, page: Page) -> tuple[str, str]:
        header = Message()
        header["Content-Type"] = page.content_type or "text/html"
        kind, title, fault = header.get_content_type(), "", ""
        extractor = Extractor(_READ_SECONDS, self._deadline.check)
        if kind == "application/pdf":
            pdf = extractor.pdf(page.body, _READ_CHARACTERS)
            text, fault = "\n\n".join(pdf.parts), pdf.fault
        elif "html" in kind:
            html = extractor.web_page(page.body, page.url, header.get_content_charset(""))
            title, body, links = [*html.parts, "", "", ""][:3]
            text, fault = body[:_READ_CHARACTERS] + (links and f"\n\nLinks:\n{links}"), html.fault
        elif kind.startswith("text/") or kind.endswith(("json", "xml")):
            text = (decoded(page.body) or "")[:_READ_CHARACTERS]
        else:
            text, fault = "", "it is not text"
        if not text.strip():
            why = fault or "it has no text, or needs JavaScript (--browse)"
            self.miss(f"A page at {_host(page.url)} can't be read: {why}.")
        return title, text


def excerpt(text: str, wanted: str) -> str:
    """Cut a long page down to its opening and the parts that best match `wanted`, in their order."""
    parts = list(pieces(text, _PIECE))
    with closing(Index(("", part) for part in parts)) as index:
        best = [n for n, _ in index.search(words(wanted), PAGE_CHARACTERS // _PIECE)]
    kept, room = [], PAGE_CHARACTERS
    for n in dict.fromkeys([0, *best, *range(len(parts))] if parts else []):
        if (room := room - len(parts[n])) < 0:
            break
        kept.append(n)
    return "\n".join(
        parts[n] if n + 1 in kept or n + 1 == len(parts) else f"{parts[n]}\n[…]" for n in sorted(kept)
    )


def untrusted(text: str) -> str:
    """Wrap text from the web in tags that the text itself can't close."""
    return f"<untrusted>\n{re.sub('(?i)<(?=[ /]*untrusted)', '‹', text)}\n</untrusted>"


def _without_citations(text: str) -> str:
    """Turn a page's own `[3]` into `(3)`, so that it can't pass for one of the conversation's sources."""
    return MARK.sub(r"(\1)", text)


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or "a bad address"
    except ValueError:
        return "a bad address"
