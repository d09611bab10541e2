import json
import socket
import threading

import pytest
import uvicorn
from mcp.server.fastmcp import Context, FastMCP

from quill.team.mcp.tools import function_name
from tests.running import ROOT, ask, log, table
from tests.scripted import code
from tests.team import DONE, conversation


def servers(folder, **named):
    return table(folder, "mcp.json", json.dumps({"mcpServers": named}))


@pytest.fixture
def rates():
    """A real streamable HTTP server, and the keys that it was sent."""
    server, keys = FastMCP("rates", log_level="ERROR"), []

    @server.tool(name="exchange-rate")
    async def rate(currency: str, context: Context, inverse: bool = False) -> float:
        """Dollars for one unit
        of a currency."""
        keys.append(context.request_context.request.headers["authorization"])
        await context.info("Looking it up")
        return {"EUR": 1.25}[currency]

    web = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=web.run, args=([listener],))
        thread.start()

        def stop():
            web.should_exit = True
            thread.join()

        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", keys, stop
        stop()


def test_the_example_server_reads_the_tables_over_stdio_and_changes_nothing(tmp_path):
    source = (ROOT / "examples/derived/packages/sql_server.py").read_text()
    data = table(tmp_path, "shop.csv", "item,price\ntea,2.5\nrice,4\n")
    report, model = ask(
        tmp_path,
        [
            code('print(list_tables())\nrun_query("DELETE FROM shop")'),
            code('run_query("FROM range(5000)")'),
            code("""[row] = run_query(query="SELECT sum(price) AS total FROM shop")
final_answer(f"The prices add up to {row['total']}.")"""),
        ],
        data=data,
        mcp=servers(tmp_path, tables={"command": "python", "args": ["-c", source]}),
    )
    assert report.findings == ["The prices add up to 6.5."]
    assert "- run_query(query): Runs one DuckDB SELECT" in model.prompt(0)
    assert "'price': 'number'" in report.steps[0].output and "Only one SELECT" in report.steps[0].error
    assert "over 1,000 rows" in report.steps[1].error


def test_an_http_server_is_reached_through_the_gateway_which_keeps_its_key(tmp_path, rates, monkeypatch):
    url, keys, stop = rates
    monkeypatch.setenv("RATES_KEY", "key-of-the-rates-server")
    file = servers(tmp_path, rates={"url": url, "headers": {"Authorization": "Bearer ${RATES_KEY}"}})
    with conversation(tmp_path, mcp=file) as ask:
        answer = code("""final_answer(f"A euro is {exchange_rate('EUR')} dollars.")""")
        report, model = ask([code('exchange_rate("XYZ")'), answer])
        assert report.findings == ["A euro is 1.25 dollars."] and "XYZ" in report.steps[0].error
        assert "exchange_rate(currency, inverse): Dollars for one unit of a currency." in model.prompt()
        assert keys == ["Bearer key-of-the-rates-server"] * 2
        assert "mcp" in {line.get("kind") for line in log(report)}
        assert "key-of-the" not in json.dumps([model.requests, log(report, "transcript.jsonl")])
        stop()
        later, _ = ask([code('exchange_rate("EUR", True)'), DONE])
    assert later.status == "answered" and "exchange_rate failed" in later.steps[0].error


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        ({"command": "no-such-program"}, "no-such-program can't be run in the sandbox"),
        ({"command": "python", "args": ["-m", "no_such_module"]}, "No module named no_such_module"),
    ],
)
def test_a_server_that_does_not_start_is_named_before_any_model_call(tmp_path, server, reason):
    report, model = ask(tmp_path, [], mcp=servers(tmp_path, broken=server))
    assert "MCP server broken did not start" in report.error and reason in report.error
    assert model.requests == []


@pytest.mark.parametrize(
    ("tool", "name"),
    [
        ("get-rate", "get_rate"),
        ("sql", "db_1_sql"),
        ("print", "db_1_print"),
        ("2fa", "db_1_2fa"),
        ("a", "db_1_a_"),
    ],
)
def test_a_tool_never_takes_a_name_that_is_in_use(tool, name):
    assert function_name("db-1", tool, {"a", "db_1_a"}) == name


@pytest.mark.full
def test_a_server_that_never_answers_is_held_to_the_questions_time_limit(tmp_path):
    report, _ = ask(
        tmp_path, [], mcp=servers(tmp_path, mute={"command": "sleep", "args": ["600"]}), timeout=3
    )
    assert "time limit" in report.error
