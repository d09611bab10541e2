"""The page's requests. The guard has already said which browser each comes from."""

import asyncio
import re
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from launcher.errors import QuillError, UsageError
from launcher.runs.notes import read_notes
from launcher.ui import downloads, view
from launcher.ui.visits.visitors import OWNER, Visitors

_NO_SUCH_CONVERSATION = "That conversation is not here. Its run folders may have been moved or removed."
_NEWS_SECONDS = 0.02
# The report's own policy narrows its style to one hash. The same origin lets the page size the frame.
_FILE_POLICY = (
    "sandbox allow-same-origin allow-popups allow-popups-to-escape-sandbox; default-src 'none';"
    " img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
)


class _Look(BaseModel):
    conversation: str = ""
    seen: dict[str, str] = {}
    visit: str = ""
    words: str = ""


class _Action(BaseModel):
    action: Literal["start", "ask", "stop", "reply", "add", "remove", "delete", "offered", "blind", "dismiss"]
    conversation: str = ""
    value: str = ""
    request: str = ""


class _Notes(BaseModel):
    was: str = ""
    text: str | None = None


def routes(visitors: Visitors) -> list[Route]:
    page, static = _Page(visitors), Path(__file__).with_name("static").iterdir()
    return [
        Route("/", page.shell),
        Route("/view", page.view, methods=["POST"]),
        Route("/act", page.act, methods=["POST"]),
        Route("/notes", page.notes, methods=["POST"]),
        Route("/upload", page.offer, methods=["POST"]),
        Route("/upload", page.upload, methods=["PUT"]),
        Route("/files/{turn}/{name}", page.download),
        *(Route(f"/static/{file.name}", partial(_static, file)) for file in static),
    ]


def _static(file: Path, _: Request) -> Response:
    return FileResponse(file)


def _refuse(_: Request, error: Exception) -> Response:
    text = "That is not a request of this page." if isinstance(error, ValidationError) else str(error)
    return PlainTextResponse(text, 400)


REFUSALS = dict.fromkeys((QuillError, ValidationError, ClientDisconnect), _refuse)


class _Page:
    def __init__(self, visitors: Visitors) -> None:
        self._visitors = visitors

    async def shell(self, _: Request) -> Response:
        return HTMLResponse(view.shell())

    async def view(self, request: Request) -> Response:
        look, browser = _Look.model_validate_json(await request.body()), _browser(request)
        visitor = self._visitors.seen_by(browser)
        if browser == OWNER and not look.seen:
            await run_in_threadpool(visitor.read_history)
        found = visitor.find(look.conversation)
        # The running clock is part of the version, so this ends within a second.
        while found and found.busy and view.live_version(found) == look.seen.get("live"):
            await asyncio.sleep(_NEWS_SECONDS)
        state = await run_in_threadpool(view.state, visitor, found or visitor.draft, look.seen, look.words)
        visit = visitor.id if self._visitors.find(browser) else ""
        ended = "" if found else _NO_SUCH_CONVERSATION
        if browser != OWNER and (look.visit not in ("", visit) or not found):
            minutes = self._visitors.config.idle_minutes
            ended = f"This visit ended, as one does after {minutes:g} idle minutes. Its files were removed."
        return JSONResponse(state | {"visit": visit, "ended": ended})

    async def act(self, request: Request) -> Response:
        action = _Action.model_validate_json(await request.body())
        address, message = await run_in_threadpool(self._act, _browser(request), action)
        return JSONResponse({"conversation": address, "message": message})

    def _act(self, browser: str, action: _Action) -> tuple[str, str]:
        """Return the conversation that the page should show now, and anything to tell the person."""
        if action.action == "dismiss":
            self._visitors.dismiss(browser)
            return "", ""
        if action.action == "start" and not self._visitors.find(browser):
            return action.conversation, ""
        visitor, value = self._visitors.seat(browser), action.value
        if not (conversation := visitor.find(action.conversation)):
            raise UsageError(_NO_SUCH_CONVERSATION)
        match action.action:
            case "start":
                conversation.start()
            case "ask" if note := re.fullmatch(r"(?is)\s*/remember(?:\s(.*))?", value):
                visitor.remember(note[1] or "")
                return conversation.address, "Added to your notes, which every later question gets."
            case "ask" if not value.strip():
                raise UsageError("Type a question first.")
            case "ask":
                visitor.ask(conversation, value)
            case "stop":
                conversation.stop()
            case "reply":
                conversation.reply(action.request, value)
            case "add":
                conversation = visitor.add(conversation, value.split())
            case "remove":
                conversation = visitor.remove(conversation, value)
            case "delete":
                visitor.delete(value)
            case "offered":
                conversation = visitor.begin(conversation.sources.with_offered())
            case "blind":
                conversation = visitor.set_blind(conversation, value == "on")
        return conversation.address, ""

    async def notes(self, request: Request) -> Response:
        change, browser = _Notes.model_validate_json(await request.body()), _browser(request)
        if change.text is not None:
            self._visitors.seat(browser).replace_notes(change.was, change.text)
        return JSONResponse({"text": read_notes(self._visitors.seen_by(browser).out)})

    async def offer(self, request: Request) -> Response:
        """A browser reads no reply until it has sent the whole file, so it asks first."""
        name, size = request.query_params.get("name", ""), _size(request.query_params.get("size", ""))
        self._visitors.seen_by(_browser(request)).uploads.check(name, size)
        self._visitors.seat(_browser(request))
        return Response(status_code=204)

    async def upload(self, request: Request) -> Response:
        name, size = request.query_params.get("name", ""), _size(request.headers.get("content-length", ""))
        visitor = self._visitors.seat(_browser(request))
        with visitor.uploads.receiving(name, size) as file:
            async for chunk in request.stream():
                file.write(chunk)
                visitor.touch()
            return PlainTextResponse((await run_in_threadpool(visitor.uploads.keep, name, file)).id)

    def download(self, request: Request) -> Response:
        name = request.path_params["name"]
        report = self._visitors.seen_by(_browser(request)).report(request.path_params["turn"])
        if not (path := report and downloads.path_of(report, name)):
            return PlainTextResponse("There is no such file. A visitor's files go when the visit ends.", 404)
        return FileResponse(
            path,
            headers={"Content-Security-Policy": _FILE_POLICY},
            filename=name,
            content_disposition_type="inline" if name in downloads.PAGES else "attachment",
        )


def _browser(request: Request) -> str:
    return str(request.scope["quill.browser"])


def _size(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise UsageError("An upload must state its size.")
    return int(text)
