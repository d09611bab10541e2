"""MCP over streamable HTTP, with a session (revisions up to 2025-11-25) or without one (2026-07-28).

The sandbox always speaks the older form. For a server that has only the newer, its messages are translated.
"""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from launcher.providers.event_stream import is_event_stream, json_events
from launcher.providers.replies import MALFORMED
from policy.endpoints import McpCall
from policy.errors import Failed
from policy.http_messages import HttpResponse
from quill.contract.requests import McpReply

STATELESS_REVISION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
    "io.modelcontextprotocol/clientInfo": {"name": "quill", "version": "0.1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}
_INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}

Message = dict[str, Any]


class McpServers:
    """The gateway's client for every MCP server. Session ids never reach the sandbox."""

    def __init__(self) -> None:
        self._servers: defaultdict[str, _Server] = defaultdict(_Server)

    def send(self, call: McpCall) -> McpReply:
        try:
            reply = McpReply(messages=self._servers[call.request.server].send(call, call.request.message))
            # The channel must be able to carry it, which rules out half a surrogate pair.
            reply.model_dump_json()
        except MALFORMED:
            raise Failed(
                f"The MCP server {call.request.server} sent something that is not JSON-RPC."
            ) from None
        return reply


class _Server:
    def __init__(self) -> None:
        self._hello: Message = {}
        self._session: dict[str, str] = {}
        self._stateless = False
        self._tool_schemas: dict[str, Message] = {}

    def send(self, call: McpCall, message: Message) -> list[Message]:
        if message.get("method") == "initialize":
            return self._initialize(call, message)
        if self._stateless:
            return self._send_stateless(call, message) if "id" in message else []
        response = _post(call, message, self._session)
        # The server has forgotten the session, and so has not acted on the message.
        if response.status == 404 and "Mcp-Session-Id" in self._session:
            self._initialize(call, self._hello)
            if self._stateless:
                return self.send(call, message)
            _post(call, _INITIALIZED, self._session)
            response = _post(call, message, self._session)
        return _messages(call, message, response)

    def _initialize(self, call: McpCall, hello: Message) -> list[Message]:
        self._hello, self._session = hello, {}
        response = _post(call, hello, {})
        self._stateless = response.status in (400, 404)
        if self._stateless:
            discover = {"jsonrpc": "2.0", "id": hello["id"], "method": "server/discover"}
            answer = self._send_stateless(call, discover)[-1]
            greeting = {
                "protocolVersion": hello["params"]["protocolVersion"],
                "serverInfo": {"name": call.request.server, "version": ""},
            }
            return [answer | {"result": answer["result"] | greeting}]
        messages = _messages(call, hello, response)
        version = messages[-1].get("result", {}).get("protocolVersion")
        kept = {"Mcp-Session-Id": response.headers.get("mcp-session-id"), "MCP-Protocol-Version": version}
        self._session = {name: value for name, value in kept.items() if isinstance(value, str)}
        return messages

    def _send_stateless(self, call: McpCall, message: Message) -> list[Message]:
        params = message.get("params") or {}
        mirrored = {"Mcp-Method": message["method"], "Mcp-Name": params.get("name", params.get("uri"))}
        mirrored |= _parameter_headers(
            self._tool_schemas.get(params.get("name", ""), {}), params.get("arguments")
        )
        headers = {name: _header_value(value) for name, value in mirrored.items() if value is not None}
        message = message | {"params": params | {"_meta": params.get("_meta", {}) | _META}}
        response = _post(call, message, headers | {"MCP-Protocol-Version": STATELESS_REVISION})
        messages = _messages(call, message, response)
        if message["method"] == "tools/list":
            tools = messages[-1].get("result", {}).get("tools", [])
            self._tool_schemas |= {tool["name"]: tool["inputSchema"] for tool in tools}
        return messages


def _post(call: McpCall, message: Message, headers: Mapping[str, str]) -> HttpResponse:
    return call.post(message, headers, partial(_read_until_answer, message))


def _read_until_answer(request: Message, headers: Mapping[str, str], chunks: Iterator[bytes]) -> bytes:
    """Read an event stream as a JSON list that ends at the answer, since a server may keep it open."""
    if not is_event_stream(headers):
        return b"".join(chunks)
    messages = []
    for message in json_events(chunks):
        messages.append(message)
        if _answers(message, request):
            break
    return json.dumps(messages).encode()


def _answers(message: object, request: Message) -> bool:
    return isinstance(message, dict) and "method" not in message and message.get("id") == request.get("id")


def _messages(call: McpCall, request: Message, response: HttpResponse) -> list[Message]:
    name = call.request.server
    if not response.ok:
        advice = "Check its address and headers in the --mcp file."
        raise Failed(f"The MCP server {name} answered {response.status}. {advice}")
    parsed = json.loads(response.body or "[]") if response.status != 202 else []
    messages = parsed if isinstance(parsed, list) else [parsed]
    if "id" in request and "method" in request and not any(_answers(m, request) for m in messages):
        raise Failed(f"The MCP server {name} ended its reply without an answer.")
    return messages


def _parameter_headers(schema: Message, arguments: object) -> dict[str, object]:
    """Return the arguments that a tool's schema asks to have repeated in headers."""
    headers = {f"Mcp-Param-{schema['x-mcp-header']}": arguments} if "x-mcp-header" in schema else {}
    for name, value in arguments.items() if isinstance(arguments, dict) else ():
        if isinstance(inner := schema.get("properties", {}).get(name), dict):
            headers |= _parameter_headers(inner, value)
    return headers


def _header_value(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if re.fullmatch(r"(?!=\?base64\?)[!-~]+( +[!-~]+)*", text):
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="
