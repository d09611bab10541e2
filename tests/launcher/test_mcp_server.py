"""`quill-sandbox mcp`, as the official client sees it."""

import asyncio
import base64
import json
import signal
import subprocess
from contextlib import asynccontextmanager, closing

import pytest
from mcp import ClientSession, McpError, StdioServerParameters, types
from mcp.client.stdio import stdio_client

import launcher
from launcher.boundary.session import SandboxSession
from launcher.mcp.project import Project
from launcher.mcp.schemas import AskArguments
from quill.contract.messages import Describe
from tests.running import BACKENDS, ask, cli, command, defaults, environment, table
from tests.scripted import ScriptedModel, code

SHOP = "email,region,revenue\nann@example.com,US,1200.5\nbo@example.com,UK,800.25\ncy@example.com,US,410\n"
CHART = code("""
df = load_dataset("shop")
print(df)
df.groupby("region").revenue.sum().plot.bar()
save_chart()
final_answer(f"The total is {df.revenue.sum():,.2f}.")
""")
ROWS = code('final_answer(f"There are {len(df)} rows.")')


@pytest.fixture
def data(tmp_path):
    return table(tmp_path, "data/shop.csv", SHOP).parent


@asynccontextmanager
async def client(folder, model, *arguments, **callbacks):
    program, *words = command("mcp", "--data", "data", "--base-url", model.url, *arguments)
    server = StdioServerParameters(command=program, args=words, env=environment(), cwd=folder)
    async with stdio_client(server) as streams, ClientSession(*streams, **callbacks) as session:
        await session.initialize()
        yield session


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_client_lists_the_tools_asks_follows_up_and_cancels(tmp_path, data, backend):
    async def use(model):
        progress, looping = [], asyncio.Event()

        async def note(_done, _total, message):
            progress.append(message)
            if message == "Running step 3":
                looping.set()

        async with client(tmp_path, model, "--backend", backend) as session:
            assert [tool.name for tool in (await session.list_tools()).tools] == [
                "profile",
                "ask",
                "get_report",
            ]
            described = await session.call_tool("profile")
            first = await session.call_tool("ask", {"question": "Total?"}, progress_callback=note)
            second = await session.call_tool("ask", {"question": "Rows?"})

            request_id = session._request_id
            endless = asyncio.create_task(
                session.call_tool("ask", {"question": "On?"}, progress_callback=note)
            )
            await looping.wait()
            cancel = types.CancelledNotification(
                params=types.CancelledNotificationParams(requestId=request_id)
            )
            await session.send_notification(types.ClientNotification(cancel))
            with pytest.raises(McpError, match="cancelled"):
                await endless

            stored = await session.call_tool("get_report", {"run_dir": first.structuredContent["run_dir"]})
            again = {"question": "Rows?", "resume": first.structuredContent["run_dir"]}
            assert (await session.call_tool("ask", again)).structuredContent["findings"] == [
                "There are 3 rows."
            ]
        assert "revenue" in described.structuredContent["description"]
        assert first.structuredContent["findings"] == ["The total is 2,410.75."]
        assert base64.b64decode(first.content[1].data).startswith(b"\x89PNG")
        assert second.structuredContent["findings"] == ["There are 3 rows."]
        assert stored.content == first.content
        assert "Running step 1" in progress
        assert "example.com" not in f"{described} {first} {progress}"

    with ScriptedModel([CHART, ROWS, code("while True: pass"), ROWS]) as model:
        asyncio.run(asyncio.wait_for(use(model), 100))


def test_only_what_data_names_can_be_reached_and_changes_to_it_are_noticed(tmp_path, data):
    outside = table(tmp_path, "staff.csv", "name,pay\nAl,7\n")
    table(data, ".private.csv", "name,pay\nAl,7\n")
    (data / "link.csv").symlink_to(outside)
    other, _ = ask(tmp_path, [code("final_answer(f\"{len(load_dataset('staff'))}\")")], data=outside)
    count = code("final_answer(f\"There are {len(load_dataset('shop'))} rows.\")")
    # Both read only the served file, but can repeat what was said of the other.
    replayed = launcher.replay(other.run_dir, data, out=tmp_path / "outputs", backend="process")
    with (
        ScriptedModel([count]) as model,
        launcher.Sandbox(data, resume=other.run_dir, **defaults(tmp_path, model)) as chat,
    ):
        continued = chat.ask("And here?")
    assert (replayed.replay, continued.status) == ("recomputed", "answered")

    async def use(model):
        async with client(tmp_path, model) as session:
            for path in (str(outside), "../staff.csv", ".private.csv", "link.csv", "/", "nothing.csv"):
                for tool, more in (("profile", {}), ("ask", {"question": "Pay?"})):
                    result = await session.call_tool(tool, {"data": path, **more})
                    assert result.isError and "is refused" in result.content[0].text
            for run_dir in (other.run_dir, replayed.run_dir, continued.run_dir, "..", "/etc"):
                assert (
                    "is refused"
                    in (await session.call_tool("get_report", {"run_dir": run_dir})).content[0].text
                )
            assert (await session.call_tool("get_report")).isError
            assert (await session.call_tool("ask", {"question": "Pay?", "path": str(outside)})).isError
            assert not model.requests

            before = await session.call_tool("ask", {"question": "Rows?", "data": "shop.csv"})
            table(data, "shop.csv", SHOP + "di@example.com,DE,5\n")
            after = await session.call_tool("ask", {"question": "And now?"})
        assert before.structuredContent["findings"] == ["There are 3 rows."]
        assert after.structuredContent["findings"] == ["There are 4 rows."]

    with ScriptedModel([count, count]) as model:
        asyncio.run(asyncio.wait_for(use(model), 100))


def test_a_question_back_is_an_elicitation(tmp_path, data):
    asks = code("""
region = ask_user("Which region?", ["US", "UK"])
df = load_dataset("shop")
final_answer(f"It is {df[df.region == region].revenue.sum()}.")
""")

    async def choose(_context, request):
        assert request.message == "Which region?"
        return types.ElicitResult(
            action="accept", content={"reply": request.requestedSchema["properties"]["reply"]["enum"][1]}
        )

    async def use(model):
        async with client(tmp_path, model, elicitation_callback=choose) as session:
            return await session.call_tool("ask", {"question": "Revenue there?"})

    with ScriptedModel([asks]) as model:
        assert asyncio.run(use(model)).structuredContent["findings"] == ["It is 800.25."]


def test_a_policy_that_requires_blind_mode_keeps_the_answer_from_the_client(tmp_path, data):
    strict = table(tmp_path, "strict.yaml", "version: 1\nrequire_blind: true\ninstall: []\nruntime: []\n")
    progress = set()

    async def note(_done, _total, message):
        progress.add(message)

    async def use(model):
        async with client(tmp_path, model, "--policy", strict) as session:
            asked = await session.call_tool("ask", {"question": "Total?"}, progress_callback=note)
            stored = await session.call_tool("get_report")
            return asked, stored, await session.call_tool("ask", {"question": "More?"})

    with ScriptedModel([CHART]) as model:
        asked, stored, failed = asyncio.run(asyncio.wait_for(use(model), 100))
    given = asked.structuredContent
    assert (set(given), given["status"]) == ({"status", "run_dir", "notice"}, "answered")
    assert ([json.loads(block.text) for block in asked.content], stored) == ([given], asked)
    assert "2,410.75" in (tmp_path / given["run_dir"] / "report.md").read_text()
    assert progress == {"Asking the model"}
    assert failed.isError and "only in this server's log" in failed.content[0].text


def test_a_blind_profile_comes_from_a_sandbox_that_has_run_no_code(tmp_path, data, monkeypatch):
    run, had_run_code = SandboxSession.run, []

    def watched(session, task, *more):
        if isinstance(task, Describe):
            had_run_code.append(session.may_have_run_code.is_set())
        return run(session, task, *more)

    monkeypatch.setattr(SandboxSession, "run", watched)
    count = code("final_answer(f\"There are {len(load_dataset('shop'))} rows.\")")
    with (
        ScriptedModel([count]) as model,
        closing(Project(defaults(tmp_path, model) | {"data": [data], "blind": True})) as project,
    ):
        assert project.ask(AskArguments(question="Rows?")).findings == ["There are 3 rows."]
        assert "revenue" in project.describe([])
    assert had_run_code == [False]


def test_the_server_ends_cleanly_when_the_client_hangs_up(tmp_path, data):
    assert cli(tmp_path, "mcp", "--data", data).returncode == 0


def test_a_signal_ends_the_server_while_its_input_is_still_open(tmp_path, data):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("mcp", "--data", data), cwd=tmp_path, env=environment(), **pipes) as server:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"] == {}
        server.terminate()
        assert server.wait(20) == 128 + signal.SIGTERM
