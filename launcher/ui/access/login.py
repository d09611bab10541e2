"""The cookie that tells browsers apart and, where there is a password, shows that it was given."""

import asyncio
import hmac
import secrets
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from launcher.ui import view
from launcher.ui.access.account import is_own_account
from launcher.ui.access.address import Address
from launcher.ui.visits.visitors import OWNER

_SECONDS_A_WRONG_GUESS = 1


class Login:
    def __init__(self, address: Address) -> None:
        self._password, self._personal = address.password, address.personal
        self._port = address.listener.getsockname()[1]
        # A browser sends a host's cookies to all of its ports.
        self._cookie = f"quill-{self._port}"
        self._key = secrets.token_bytes(32)
        self._one_guess = asyncio.Lock()

    def browser(self, request: Request) -> str | None:
        name, _, signature = request.cookies.get(self._cookie, "").partition(".")
        return name if hmac.compare_digest(signature.encode(), self._signed(name).encode()) else None

    def new_cookie(self, request: Request) -> str:
        name = OWNER if self._is_owner(request) else secrets.token_hex(16)
        # Over HTTPS the page may be in a Space's frame, where only a partitioned cookie is kept.
        secure = request.headers.get("x-forwarded-proto") == "https"
        scope = "SameSite=None; Secure; Partitioned" if secure else "SameSite=Lax"
        return f"{self._cookie}={name}.{self._signed(name)}; Path=/; HttpOnly; {scope}"

    async def challenge(self, request: Request) -> Response:
        """Answer a browser that has not logged in."""
        assert self._password
        if (request.method, request.url.path) != ("POST", "/login"):
            return HTMLResponse(view.login(wrong=False), 200 if request.url.path == "/" else 401)
        given = parse_qs((await request.body()).decode(errors="replace")).get("password", [""])[0]
        async with self._one_guess:
            if hmac.compare_digest(self._signed(given), self._signed(self._password)):
                return RedirectResponse("/", 303, {"Set-Cookie": self.new_cookie(request)})
            await asyncio.sleep(_SECONDS_A_WRONG_GUESS)
        return HTMLResponse(view.login(wrong=True), 401)

    def _is_owner(self, request: Request) -> bool:
        """A page with a password is for sharing, and a proxy on this machine may stand before it."""
        if self._personal or self._password:
            return self._personal
        return request.client is not None and is_own_account(request.client.port, self._port)

    def _signed(self, text: str) -> str:
        return hmac.new(self._key, text.encode(errors="replace"), "sha256").hexdigest()
