"""Messages to the operator's MCP servers and trace collector, whose addresses and keys stay on this side."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial

from policy.addresses import parse_url
from policy.egress import Egress
from policy.errors import Denied
from policy.http_messages import BodyReader, HttpRequest, HttpResponse
from policy.options import Endpoint
from quill.contract.limits import MB
from quill.contract.requests import Mcp, Spans

REPLY_SECONDS = 120
EXPORT_SECONDS = 10
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
_PROTOCOL_HEADER = re.compile(r"mcp-[\w-]+\n[!-~]+( +[!-~]+)*", re.ASCII | re.IGNORECASE)

SpanExport = Callable[[], HttpResponse]
"""Sends one message of spans that was permitted and counted."""


class McpCall:
    """One request from the sandbox, for which a client may post several messages to that one server."""

    def __init__(self, servers: Mapping[str, Endpoint], egress: Egress, request: Mcp) -> None:
        if request.server not in servers:
            raise Denied("unlisted", "The operator named no such MCP server.")
        self.request, self._server, self._egress = request, servers[request.server], egress

    def post(
        self, message: Mapping[str, object], headers: Mapping[str, str], read: BodyReader
    ) -> HttpResponse:
        """Send one JSON-RPC message. Of `headers`, only the protocol's own (`Mcp-…`) go with it."""
        address, body = parse_url(self._server.url), json.dumps(message).encode()
        rule = self._egress.permit("mcp", address)
        own = {name: text for name, text in headers.items() if _PROTOCOL_HEADER.fullmatch(f"{name}\n{text}")}
        self._egress.budget.message("mcp", len(body))
        headers = {**own, **self._server.headers, **_HEADERS}
        return self._egress.send(
            rule, HttpRequest("POST", address, REPLY_SECONDS, 4 * MB, headers, body, read)
        )


def span_export(collector: Endpoint | None, egress: Egress, request: Spans) -> SpanExport:
    """Check the spans now, and return the call that sends them, for a client to make in the background."""
    if collector is None:
        raise Denied("unlisted", "The operator named no trace collector.")
    address = parse_url(collector.url)
    rule = egress.permit("spans", address)
    egress.budget.message("spans", len(request.body))
    headers = {**collector.headers, "Content-Type": "application/x-protobuf"}
    return partial(egress.send, rule, HttpRequest("POST", address, EXPORT_SECONDS, MB, headers, request.body))
