"""MCP over streamable HTTP. The address, the credentials and the session stay on this side."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from policy.addresses import parse_url
from policy.egress import Egress
from policy.errors import Denied, Failed
from policy.http_messages import HttpRequest
from policy.options import Endpoint
from quill.contract.limits import MB
from quill.contract.requests import Mcp, McpReply

REPLY_SECONDS = 120
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class McpServers:
    def __init__(self, servers: Mapping[str, Endpoint]) -> None:
        self._servers = servers
        self._sessions: dict[str, dict[str, str]] = {}

    def send(self, egress: Egress, request: Mcp) -> McpReply:
        name, message = request.server, request.message
        if name not in self._servers:
            raise Denied("unlisted", "The operator named no such MCP server.")
        server, body = self._servers[name], json.dumps(message).encode()
        address = parse_url(server.url)
        rule = egress.permit("mcp", address)
        egress.budget.message("mcp", len(body))
        starts = message.get("method") == "initialize"
        headers = {**server.headers, **_HEADERS, **({} if starts else self._sessions.get(name, {}))}
        try:
            read = partial(_read, message.get("id"))
            reply = egress.send(
                rule, HttpRequest("POST", address, REPLY_SECONDS, 4 * MB, headers, body, read)
            )
            if not reply.ok:
                advice = (
                    "Check its address and headers in the --mcp file; a 404 can also mean that it restarted."
                )
                raise Failed(f"The MCP server {name} answered {reply.status}. {advice}")
            parsed = json.loads(reply.body or "[]") if reply.status != 202 else []
            answer = McpReply(messages=parsed if isinstance(parsed, list) else [parsed])
            # The channel must be able to carry it, which rules out half a surrogate pair.
            answer.model_dump_json()
        except (ValueError, RecursionError):
            raise Failed(f"The MCP server {name} sent something that is not JSON-RPC.") from None
        response = next((m for m in answer.messages if _answers(m, message.get("id"))), None)
        if response is None and "id" in message and "method" in message:
            raise Failed(f"The MCP server {name} ended its reply without an answer.")
        if starts and response:
            self._sessions[name] = _session(reply.headers, response.get("result"))
        return answer


def _answers(message: Any, request_id: object) -> bool:
    return isinstance(message, dict) and "method" not in message and message.get("id") == request_id


def _read(request_id: object, headers: Mapping[str, str], chunks: Iterator[bytes]) -> bytes:
    """An event stream becomes a JSON list, which ends at the answer: a server may keep the stream open."""
    import httpx2

    if not headers.get("content-type", "").startswith("text/event-stream"):
        return b"".join(chunks)
    messages = []
    stream = httpx2.Response(
        200,
        headers={"Content-Type": "text/event-stream"},
        content=chunks,
        request=httpx2.Request("POST", "/"),
    )
    for event in httpx2.EventSource(stream, max_event_size=None):
        # A stream may begin with an empty event. A garbled one is passed over in the same way.
        with suppress(ValueError):
            messages.append(event.json())
        if messages and _answers(messages[-1], request_id):
            break
    return json.dumps(messages).encode()


def _session(headers: Mapping[str, str], result: object) -> dict[str, str]:
    version = result.get("protocolVersion") if isinstance(result, dict) else None
    kept = {"Mcp-Session-Id": headers.get("mcp-session-id"), "MCP-Protocol-Version": version}
    return {k: v for k, v in kept.items() if isinstance(v, str) and re.fullmatch(r"[!-~]+", v)}
