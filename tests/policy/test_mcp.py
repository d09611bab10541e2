import json
import socket
import threading

import pytest
import uvicorn
from mcp.server.fastmcp import Context, FastMCP
from mcp.types import InitializeResult

from launcher.providers import mcp as mcp_client
from policy import budget
from policy.options import Endpoint
from quill.contract.requests import Mcp
from tests.sites import Site, endless, redirect, respond

KEY = "Bearer dummy-mcp-key-123"
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def rpc(method, params=None, **more):
    return Mcp(server="crm", message={"jsonrpc": "2.0", "method": method, "params": params or {}, **more})


@pytest.fixture(params=[True, False], ids=["json", "sse"])
def real_server(request):
    server = FastMCP("crm", json_response=request.param, log_level="ERROR")

    @server.tool()
    async def headers(ctx: Context) -> dict[str, str]:
        await ctx.info("Working")
        return dict(ctx.request_context.request.headers)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        runner = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_config=None, ws="none"))
        thread = threading.Thread(target=runner.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        runner.should_exit = True
        thread.join(10)


def test_a_real_server_is_used_with_its_session_and_key_kept_on_this_side(start, real_server):
    run = start(mcp={"crm": Endpoint(real_server, {"Authorization": KEY})})
    assert run.handle(rpc("initialize", HELLO, id=1)).messages[0]["result"]["serverInfo"]["name"] == "crm"
    assert run.handle(rpc("notifications/initialized")).messages == []
    run.next_question()
    answer = run.handle(rpc("tools/call", {"name": "headers"}, id=2)).messages[-1]
    seen = answer["result"]["structuredContent"]
    assert (seen["authorization"], seen["mcp-protocol-version"]) == ("Bearer [secret]", "2025-06-18")
    assert seen["mcp-session-id"] not in run.logged_text
    assert run.verdicts == [("allow", "mcp:crm")] * 3
    assert "result" in run.handle(rpc("initialize", HELLO, id=3)).messages[0]


@pytest.fixture
def fake(serve, start):
    def begin(page):
        site = serve(Site({"/": page}))
        return site, start(mcp={"crm": Endpoint(site.url)})

    return begin


def test_a_stream_that_stays_open_ends_at_the_answer(fake):
    events = (
        b'id: 0\ndata:\n\ndata: {"method": "ping", "id": 7}\n\ndata: {"id": 7,\r\ndata: "result": {}}\r\n\r\n'
    )
    _, run = fake(endless(b": ping\n\n", 0.01, "text/event-stream", first=events))
    assert run.handle(rpc("ping", id=7)).messages == [{"method": "ping", "id": 7}, {"id": 7, "result": {}}]


FAULTS = {
    "401": respond("", 401),
    "redirect": redirect("/elsewhere", 307),
    "html": respond("<html>"),
    "not an object": respond([7]),
    "another id": respond({"id": 8, "result": {}}),
    "half a pair": respond({"id": 7, "result": "\ud800"}),
    "bad event": respond("data: {\n\n", content_type="text/event-stream"),
    "endless": endless(b": " + b"x" * 65536 + b"\n", content_type="text/event-stream"),
}


@pytest.mark.parametrize("page", FAULTS.values(), ids=FAULTS)
def test_a_faulty_server_costs_one_call_not_the_question(fake, page):
    site, run = fake(page)
    assert not run.handle(rpc("ping", id=7)).fatal
    assert site.targets == ["/"] and run.verdicts == [("allow", "mcp:crm")]
    assert run.log()[-1]["kind"] == "reply"


def test_only_named_servers_are_reached_and_only_so_often(fake, monkeypatch):
    monkeypatch.setitem(budget.MESSAGES, "mcp", 2)
    site, run = fake(respond("", 202))
    assert run.handle(Mcp(server=site.url, message={})).cause == "denied"
    assert [run.handle(rpc("notice")).kind for _ in range(3)] == ["mcp_reply", "mcp_reply", "refusal"]
    assert len(site.visits) == 2


def test_a_session_that_the_server_has_forgotten_is_started_again(fake):
    sessions = []

    def server(handler):
        message, session = json.loads(handler.visit.body), handler.headers["Mcp-Session-Id"]
        if message["method"] == "initialize":
            sessions.append(f"s{len(sessions)}")
        elif session == "s0":
            return respond("", 404)(handler)
        answer = {"id": message.get("id"), "result": {"session": session}}
        return respond(answer, headers={"Mcp-Session-Id": sessions[-1]})(handler)

    site, run = fake(server)
    run.handle(rpc("initialize", HELLO, id=1))
    assert run.handle(rpc("tools/list", id=2)).messages == [{"id": 2, "result": {"session": "s1"}}]
    methods = [json.loads(visit.body)["method"] for visit in site.visits]
    assert methods[2:] == ["initialize", "notifications/initialized", "tools/list"]


def test_a_server_with_only_the_stateless_revision_is_spoken_to_in_it(fake):
    schema = {"properties": {"region": {"x-mcp-header": "Region"}}}
    results = {
        "server/discover": {"capabilities": {}},
        "tools/list": {"tools": [{"name": "t", "inputSchema": schema}]},
    }

    def server(handler):
        message = json.loads(handler.visit.body)
        version = message["params"].get("_meta", {}).get("io.modelcontextprotocol/protocolVersion")
        agreed = version == handler.headers["MCP-Protocol-Version"] == "2026-07-28"
        agreed &= handler.headers["Mcp-Method"] == message["method"]
        respond({"id": message["id"], "result": results.get(message["method"], {})}, 200 if agreed else 400)(
            handler
        )

    site, run = fake(server)
    assert InitializeResult.model_validate(run.handle(rpc("initialize", HELLO, id=1)).messages[0]["result"])
    assert run.handle(rpc("notifications/initialized")).messages == []
    run.handle(rpc("tools/list", id=2))
    call = {"name": "t", "arguments": {"region": "a\r\nHost: b"}}
    assert run.handle(rpc("tools/call", call, id=3)).messages == [{"id": 3, "result": {}}]
    headers = site.visits[-1].headers
    assert (headers["Mcp-Name"], headers["Mcp-Param-Region"]) == ("t", "=?base64?YQ0KSG9zdDogYg==?=")


def test_a_client_can_add_only_the_protocols_own_headers(fake, monkeypatch):
    headers = {"Mcp-Name": "t", "Cookie": "x", "Mcp-Param-A\r\nCookie": "x", "Mcp-Method": "x\r\nCookie: x"}
    monkeypatch.setattr(
        mcp_client, "_post", lambda call, message, _: call.post(message, headers, lambda *_: b"")
    )
    site, run = fake(respond("", 202))
    run.handle(rpc("notice"))
    assert [name for name in site.visits[0].headers if name.startswith(("Mcp", "Cookie"))] == ["Mcp-Name"]
