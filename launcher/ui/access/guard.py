"""Stands before every request: which routes exist, who may call them, and what a reply may do."""

import re

from pydantic import BaseModel, JsonValue, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from launcher.ui.access.address import Address, is_loopback
from launcher.ui.access.login import Login

# Gradio has many more, among them a file server, a proxy and an upload cache that all visitors share.
_STATIC = re.compile(r"GET /(theme\.css|favicon\.ico|(assets|static/js|svelte)(/\w[\w.-]*)+)")
_EVENT = "POST /gradio_api/run/predict"
_ROUTES = re.compile(f"(GET|HEAD) /|POST /login|{_EVENT}|GET /gradio_api/app_id|(GET|POST|PUT) /visit/.+")
_MOST_BODY_BYTES = 1 << 20
_PAGE_POLICY = (
    # Gradio starts from inline scripts and compiles its templates. No other host may be reached.
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline';"
    " img-src 'self' data:; manifest-src 'none'; object-src 'none'; base-uri 'self'; form-action 'self'"
)


class _Event(BaseModel):
    """All of an event that reaches Gradio.

    Gradio downloads any input that is shaped like a file with a web address, and keeps what it last showed
    under the session's hash long after the visitor has gone.
    """

    fn_index: int
    data: list[str | None]
    event_data: JsonValue = None


class Guard:
    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app, self._has_password = app, bool(address.password)
        self._login = Login(address.password, address.listener.getsockname()[1])
        self._framing = "frame-ancestors 'self'" + (" https://huggingface.co" if address.on_space else "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        route = f"{request.method} {scope['path']}"
        browser = self._login.browser(request)
        reply = self._refusal(request, route)
        if reply is None and browser is None and self._has_password:
            reply = await self._login.challenge(request)
        if reply is None and route == _EVENT:
            try:
                receive = _replayed(_Event.model_validate_json(await request.body()), receive)
            except (ValidationError, ClientDisconnect):
                reply = PlainTextResponse("That is not an event of this page.", 400)
        scope["quill.browser"] = browser or ""

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                policy = headers.get("Content-Security-Policy", _PAGE_POLICY)
                headers["Content-Security-Policy"] = f"{policy}; {self._framing}"
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
                if reply or not _STATIC.fullmatch(route):
                    headers["Cache-Control"] = "no-store"
                if route == "GET /" and not (reply or browser):
                    headers.append("Set-Cookie", self._login.new_cookie(request))
            await send(message)

        return await (reply or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request, route: str) -> Response | None:
        # A site can point its own name at loopback, but can't make the browser leave that name out.
        if not self._has_password and not is_loopback(_host(request)):
            return PlainTextResponse("Open Quill at localhost. For another name, set QUILL_UI_PASSWORD.", 403)
        if route != "GET /" and _from_another_site(request):
            return PlainTextResponse("Only Quill's own page may send this.", 403)
        if not (_STATIC.fullmatch(route) or _ROUTES.fullmatch(route)):
            return PlainTextResponse("Not found.", 404)
        if "transfer-encoding" in request.headers:
            return PlainTextResponse("A request must state its length.", 411)
        if request.method != "PUT" and int(request.headers.get("content-length", 0)) > _MOST_BODY_BYTES:
            return PlainTextResponse("The request is too long.", 413)
        return None


def _replayed(event: _Event, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": event.model_dump_json().encode()}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _host(request: Request) -> str:
    return re.sub(r":\d+\Z", "", request.headers.get("host", "")).strip("[]").lower()


def _from_another_site(request: Request) -> bool:
    """Browsers send Sec-Fetch-Site only to HTTPS and loopback. Another port counts as another site."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
