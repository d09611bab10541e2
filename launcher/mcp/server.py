"""The MCP protocol on stdio. It runs in a thread of its own, and hands each call to the main thread."""

import asyncio
import base64
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from itertools import count
from typing import Any, TypeVar

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.context import RequestContext
from pydantic import BaseModel

from launcher import assets
from launcher.errors import UsageError
from launcher.events import Event, ignore
from launcher.mcp.project import Project
from launcher.mcp.schemas import (
    Answer,
    AskArguments,
    Description,
    GetReportArguments,
    ProfileArguments,
    WithheldAnswer,
)
from launcher.render.files import charts
from quill.contract.report import Report

T = TypeVar("T")
Submit = Callable[[Callable[[], None]], None]

_TOOLS: dict[str, tuple[str, type[BaseModel], type[BaseModel]]] = {
    "profile": (
        "Describe the user's tables: names, columns, types and recurring values. It gives no row.",
        ProfileArguments,
        Description,
    ),
    "ask": (
        "Answer a question about the user's tables, with checked figures and charts. The analysis runs in a"
        " sandbox. Later questions follow up on earlier ones.",
        AskArguments,
        Answer,
    ),
    "get_report": ("Return a stored answer, with its charts.", GetReportArguments, Answer),
}
_MOST_IMAGES = 8


def serve(project: Project, submit: Submit) -> None:
    """Serve until the client hangs up. `submit` queues work for the one thread that may use the project."""
    server: Server[Any, Any] = Server("quill-sandbox", assets.project()["version"])
    form = WithheldAnswer if project.withholds else Answer

    async def list_tools() -> list[types.Tool]:
        return [
            types.Tool(
                name=name,
                description=description,
                inputSchema=arguments.model_json_schema(),
                outputSchema=(form if result is Answer else result).model_json_schema(),
                annotations=types.ToolAnnotations(readOnlyHint=name != "ask", destructiveHint=False),
            )
            for name, (description, arguments, result) in _TOOLS.items()
        ]

    async def call_tool(name: str, given: dict[str, Any]) -> types.CallToolResult:
        call = _Call(project, submit, server.request_context)
        if name not in _TOOLS:
            raise UsageError(f"There is no tool {name!r}. There are: {', '.join(_TOOLS)}.")
        match arguments := _TOOLS[name][1](**given):
            case ProfileArguments():
                text = await call.run(lambda: project.describe(arguments.data))
                content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
                return types.CallToolResult(content=content, structuredContent={"description": text})
            case AskArguments():
                return _result(await call.run(lambda: project.ask(arguments)), form)
            case _:
                return _result(await call.run(lambda: project.report(given.get("run_dir", ""))), form)

    async def run() -> None:
        # Python's exit would wait for the lock of `sys.stdin`, which a reading thread holds.
        stdin = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
        # The SDK closes the stream that it writes to.
        stdout = os.fdopen(os.dup(1), "w", encoding="utf-8")
        async with stdio_server(anyio.wrap_file(stdin), anyio.wrap_file(stdout)) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    server.list_tools()(list_tools)  # type: ignore[no-untyped-call]
    server.call_tool()(call_tool)
    asyncio.run(run())


class _Call:
    """One tool call: its progress, its questions back and its cancellation."""

    def __init__(self, project: Project, submit: Submit, context: RequestContext[Any, Any, Any]) -> None:
        self._project, self._submit, self._context = project, submit, context
        self._loop = asyncio.get_running_loop()
        self._cancelled = threading.Event()
        self._events = count(1)

    async def run(self, work: Callable[[], T]) -> T:
        future: Future[T] = Future()
        elicits = types.ClientCapabilities(elicitation=types.ElicitationCapability())
        can_ask = self._context.session.check_client_capability(elicits)

        def job() -> None:
            if future.set_running_or_notify_cancel():
                self._project.on_event = self._report_progress
                self._project.on_question = self._elicit if can_ask else None
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)
                finally:
                    self._project.on_event = ignore

        self._submit(job)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            self._cancelled.set()
            if not future.cancel() and future.running():
                self._project.stop()
            raise

    def _report_progress(self, event: Event) -> None:
        """Tell what is being done. The code and what it prints are never sent."""
        token = self._context.meta.progressToken if self._context.meta else None
        if self._cancelled.is_set():
            # The cancellation may have come before the question began.
            self._project.stop()
        elif token is not None and (doing := event.text if event.kind == "notice" else event.doing):
            sending = self._context.session.send_progress_notification(
                token, next(self._events), message=doing
            )
            asyncio.run_coroutine_threadsafe(sending, self._loop).result()

    def _elicit(self, question: str, options: list[str]) -> str | None:
        reply = {"type": "string", "title": "Your reply"} | ({"enum": options} if options else {})
        schema = {"type": "object", "properties": {"reply": reply}, "required": ["reply"]}
        asking = self._context.session.elicit_form(question, schema, self._context.request_id)
        asked = asyncio.run_coroutine_threadsafe(asking, self._loop)
        while not asked.done():
            if self._cancelled.wait(0.05):
                asked.cancel()
        if asked.cancelled() or asked.exception() or asked.result().action != "accept":
            return None
        return str(next(iter((asked.result().content or {}).values()), ""))


def _result(report: Report, form: type[Answer | WithheldAnswer]) -> types.CallToolResult:
    answer = form.of(report)
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=answer.model_dump_json())]
    for chart in charts(report)[:_MOST_IMAGES] if form is Answer else ():
        data = base64.b64encode(chart.read_bytes()).decode()
        content.append(types.ImageContent(type="image", data=data, mimeType="image/png"))
    return types.CallToolResult(
        content=content, structuredContent=answer.model_dump(), isError=report.status == "failed"
    )
