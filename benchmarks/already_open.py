"""The first question in a web page, an MCP server and a chat that have had time to start."""

import json
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from benchmarks.analyst import QUESTION
from benchmarks.timing import SCRIPT, timed
from launcher import assets
from tests.browsing import Person, serving

TYPING_SECONDS = 6
# Playwright's own waits look only every 100 to 500 ms.
_APPEARS = """selector => new Promise(done => {
    const look = () => document.querySelector(selector) ? done() : setTimeout(look, 5)
    look()
})"""


@contextmanager
def web_page(folder, *options):
    """Give a function that opens the page in a new browser profile."""
    with sync_playwright() as playwright, serving(folder, *options, "--backend", "docker") as page:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")

        @contextmanager
        def visit():
            with browser.new_context() as context:
                yield Person(context, page.url)

        yield visit


def upload(person, *files):
    person.tab.locator("#chooser").set_input_files(files)
    person.tab.evaluate(_APPEARS, ".reading")


def ask(person):
    person.send(QUESTION)
    person.tab.evaluate(_APPEARS, ".answer")
    assert person.tab.locator(".answer iframe").count()


def first_questions(visit, options):
    """Yield each interface's name and seconds."""
    with (
        visit() as person,
        _started("chat", "--json", *options) as chat,
        _started("mcp", *options) as mcp,
    ):
        upload(person, *assets.SAMPLE_DATA)
        client = {"name": "benchmark", "version": "1"}
        _call(mcp, "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        print(
            json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=mcp.stdin, flush=True
        )
        time.sleep(TYPING_SECONDS)
        yield "open chat", timed(_exchange, chat, QUESTION, "most revenue:")
        tool = {"name": "ask", "arguments": {"question": QUESTION}}
        yield "open MCP", timed(_call, mcp, "tools/call", tool, "most revenue:")
        yield "open page", timed(ask, person)


def _started(*words):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([SCRIPT, *map(str, words)], text=True, **streams)


def _call(server, method, params, expected="result"):
    _exchange(
        server, json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), expected
    )


def _exchange(process, line, expected):
    print(line, file=process.stdin, flush=True)
    reply = process.stdout.readline()
    assert expected in reply, reply
