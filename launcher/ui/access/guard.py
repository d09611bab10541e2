"""Stands before every request: who may send it, and what a reply may do."""

import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from launcher.ui.access.address import Address, is_loopback
from launcher.ui.access.login import Login

_MOST_BODY_BYTES = 1 << 20
_PAGE_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'"
)


class Guard:
    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app, self._has_password = app, bool(address.password)
        self._login = Login(address)
        self._framing = "frame-ancestors 'self'" + (" https://huggingface.co" if address.on_space else "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        route = f"{request.method} {scope['path']}"
        browser = self._login.browser(request)
        reply = self._refusal(request, route)
        if reply is None and browser is None and route != "GET /static/page.css":
            if self._has_password:
                reply = await self._login.challenge(request)
            elif route != "GET /":
                reply = PlainTextResponse(
                    "Quill doesn't know this page. Allow its cookie, and reload it.", 401
                )
        scope["quill.browser"] = browser

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                policy = headers.get("Content-Security-Policy", _PAGE_POLICY)
                headers["Content-Security-Policy"] = f"{policy}; {self._framing}"
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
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
        if "transfer-encoding" in request.headers:
            return PlainTextResponse("A request must state its length.", 411)
        if route != "PUT /upload" and int(request.headers.get("content-length", 0)) > _MOST_BODY_BYTES:
            return PlainTextResponse("The request is too long.", 413)
        return None


def _host(request: Request) -> str:
    return re.sub(r":\d+\Z", "", request.headers.get("host", "")).strip("[]").lower()


def _from_another_site(request: Request) -> bool:
    """Say whether another site made the request.

    Browsers send Sec-Fetch-Site only to HTTPS and loopback. Another port counts as another site.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
