"""A visitor's files, in and out. Each address holds a ticket, good only in the browser that made it."""

import re
from collections.abc import Awaitable, Callable

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from launcher.errors import QuillError, UsageError
from launcher.ui.visits.uploads import check_upload
from launcher.ui.visits.visitors import Caller, Visitors

_TICKET = re.compile(r"([0-9a-f]{32})(?:\.([0-9a-f]{32}))?")
# The report's own policy narrows its style to one hash. The same origin lets the page size the frame.
_FILE_POLICY = (
    "sandbox allow-same-origin allow-popups allow-popups-to-escape-sandbox; default-src 'none';"
    " img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
)


def caller_of(request: Request, ticket: object) -> Caller:
    parts = _TICKET.fullmatch(str(ticket))
    if not parts or not request.scope["quill.browser"]:
        raise UsageError("Quill doesn't know this page. Allow its cookie, and reload it.")
    return Caller(request.scope["quill.browser"], parts[1], parts[2] or "")


def routes(visitors: Visitors) -> list[Route]:
    def room_for(request: Request, caller: Caller, size: str) -> tuple[str, int]:
        if not re.fullmatch(r"[0-9]{1,18}", size):
            raise UsageError("An upload must state its size.")
        name, visitor = request.query_params.get("name", ""), visitors.find(caller)
        check_upload(
            name, int(size), visitor.uploads.files if visitor else [], visitors.config.upload_megabytes
        )
        visitors.seat(caller).check_free()
        return name, int(size)

    async def offer(request: Request, caller: Caller) -> Response:
        """A browser reads no reply until it has sent the whole file, so it asks first."""
        room_for(request, caller, request.query_params.get("size", ""))
        return Response(status_code=204)

    async def upload(request: Request, caller: Caller) -> Response:
        name, size = room_for(request, caller, request.headers.get("content-length", ""))
        visitor = visitors.seat(caller)
        with visitor.receiving(name, size) as write:
            async for chunk in request.stream():
                write(chunk)
                visitor.touch()
        return Response(status_code=204)

    async def download(request: Request, caller: Caller) -> Response:
        visitor, name = visitors.find(caller), request.path_params["name"]
        path = visitor.file(request.path_params["turn"], name) if visitor else None
        if not (visitor and path and path.is_file()):
            return PlainTextResponse("There is no such file. A visitor's files go when the visit ends.", 404)
        return FileResponse(
            path,
            headers={"Content-Security-Policy": _FILE_POLICY},
            filename=name,
            content_disposition_type="inline" if name == "report.html" else "attachment",
        )

    async def leave(_: Request, caller: Caller) -> Response:
        visitors.leave(caller)
        return Response(status_code=204)

    return [
        _route("POST", "offer", offer),
        _route("PUT", "upload", upload),
        _route("GET", "{turn}/{name}", download),
        _route("POST", "leave", leave),
    ]


def _route(method: str, path: str, answer: Callable[[Request, Caller], Awaitable[Response]]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            return await answer(request, caller_of(request, request.path_params["ticket"]))
        except (QuillError, ClientDisconnect) as error:
            return PlainTextResponse(str(error), 400)

    return Route(f"/visit/{{ticket}}/{path}", endpoint, methods=[method])
