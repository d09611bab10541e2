"""Drives a page in headless Chromium. The browser has no network: each request is answered from the gateway."""

import io
import json
import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import Image
from playwright.sync_api import BrowserContext, Error, Locator, Request, Route, TimeoutError, sync_playwright

from quill.channel import QuestionOver
from quill.contract.footprint import descendants
from quill.contract.requests import Fetch, Page
from quill.team.web.researcher import GaveUpError
from quill.team.web.task import PAGE_CHARACTERS, WebError, WebTask

PROGRAM = "chromium-headless-shell"
"""The full browser needs a Unix socket, which the process backend refuses."""
_WIDTH, _HEIGHT = 1024, 768
_ACT_MS, _SETTLE_MS, _LOAD_MS = 5_000, 10_000, 30_000
_MOST_REDIRECTS = 3
_MOST_REQUESTS = 100
"""Requests that one step's page may make."""
_NOT_NEEDED = ("font", "media", "ping", "manifest")
_VIEW = Path(__file__).with_name("view.js").read_text("utf-8")


@contextmanager
def open_tab(task: WebTask) -> Iterator["Tab"]:
    if not (program := shutil.which(PROGRAM)):
        raise GaveUpError(f"{PROGRAM} is not installed; it is in the browser image.")
    # Playwright's driver stops if it can't read OpenSSL's settings, and it has no use for them.
    os.environ.setdefault("OPENSSL_CONF", os.devnull)
    try:
        with _leaving_no_process(), sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=program, args=["--no-zygote", "--disable-gpu", "--renderer-process-limit=2"]
            )
            context = browser.new_context(
                viewport={"width": _WIDTH, "height": _HEIGHT}, service_workers="block", accept_downloads=False
            )
            yield Tab(context, task)
    except Error as error:
        raise GaveUpError(_first_line(error)) from None


@contextmanager
def _leaving_no_process() -> Iterator[None]:
    """Kill and reap Chromium's leftover processes, which would count against the process cap."""
    earlier = set(descendants(os.getpid()))
    try:
        yield
    finally:
        for pid in descendants(os.getpid()):
            if pid not in earlier:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)


class Tab:
    """One browser page. Each action returns the text in view, and updates `screenshot`."""

    def __init__(self, context: BrowserContext, task: WebTask) -> None:
        self.screenshot: Image.Image | None = None
        self._task = task
        self._document: Page | None = None
        self._url = ""
        """The address of the document in view, as the gateway retrieved it. A script can change the address bar."""
        self._next_url: str | None = None
        self._requests = self._blocked = 0
        self._ending: QuestionOver | None = None
        context.set_default_timeout(_ACT_MS)
        context.route("**/*", self._route)
        self._page = context.new_page()

    def open(self, url: str) -> str:
        self._load(url, by_page=False)
        return self._observe()

    def click(self, text: str) -> str:
        page = self._page
        controls = page.get_by_role("link", name=text).or_(page.get_by_role("button", name=text))
        with self._acting(f"Nothing with the text {text!r} can be clicked."):
            _first(page.get_by_text(text, exact=True), controls, page.get_by_text(text)).click()
        return self._observe()

    def type_text(self, text: str, field: str) -> str:
        page = self._page
        boxes = page.get_by_role("textbox").or_(page.get_by_role("searchbox"))
        named = [boxes.and_(page.get_by_label(field).or_(page.get_by_placeholder(field)))] if field else []
        with self._acting("The page has no box to type in."):
            box = _first(*named, boxes)
            box.fill(text)
            box.press("Enter")
        return self._observe()

    def scroll(self, direction: str) -> str:
        with self._acting("The page can't be scrolled."):
            self._page.locator("html").press("PageUp" if direction.lower() == "up" else "PageDown")
        return self._observe()

    @contextmanager
    def _acting(self, failure: str) -> Iterator[None]:
        """Run an action on the page, then follow it. Where it leads is the agent's request, and may need approval."""
        if not self._url:
            raise WebError("No page is open. Use open_page first.")
        self._next_url, self._requests, self._blocked = None, 0, 0
        try:
            # A script that never ends would hang the look-ups that have no time limit.
            self._view()
            yield
        except LookupError:
            raise WebError(failure) from None
        except TimeoutError:
            if not self._next_url:
                raise WebError(failure) from None
        self._settle()
        if self._next_url:
            self._load(self._next_url, by_page=False)

    def _load(self, url: str, by_page: bool) -> None:
        self._next_url, self._requests, self._blocked = None, 0, 0
        document = self._task.fetch(url, subresource=by_page)
        fragment = url.partition("#")[2]
        try:
            # Otherwise a new fragment alone would not load the document.
            self._page.goto("about:blank")
            self._document, self._url, self._next_url = document, document.url, None
            self._page.goto(f"{document.url}#{fragment}".rstrip("#"), wait_until="commit", timeout=_LOAD_MS)
        except Error as error:
            if "Download is starting" not in error.message:
                raise
            self._url = ""
            self._task.miss("That address is a file, which the browser can't show.")
        self._settle()

    def _settle(self) -> None:
        with suppress(TimeoutError):
            self._page.wait_for_load_state("networkidle", timeout=_SETTLE_MS)
        # What a click set going, such as a request or a smooth scroll, has no event to wait for.
        for _ in range(_MOST_REQUESTS):
            before = self._requests
            self._page.wait_for_timeout(300)
            if self._requests == before or self._requests > _MOST_REQUESTS:
                break
        if self._ending:
            raise self._ending

    def _observe(self) -> str:
        for _ in range(_MOST_REDIRECTS):
            if self._next_url:
                with suppress(WebError):
                    self._load(self._next_url, by_page=True)
        for popup in self._page.context.pages[1:]:
            popup.close()
        title, text = self._view()
        self.screenshot = Image.open(io.BytesIO(self._page.screenshot(timeout=_SETTLE_MS)))
        shown = self._task.show(title, self._url, text[:PAGE_CHARACTERS])
        return f"{shown}\n{self._blocked} of the page's requests were refused." if self._blocked else shown

    def _view(self) -> tuple[str, str]:
        """Return the page's title, and its text from the top of the window on."""
        try:
            view = self._page.wait_for_function(_VIEW, arg=PAGE_CHARACTERS, timeout=_SETTLE_MS).json_value()
            title, text = (str(part).encode(errors="replace").decode() for part in json.loads(view))
        except (TimeoutError, TypeError, ValueError):
            raise GaveUpError("The page stopped responding.") from None
        return title, text

    def _route(self, route: Route) -> None:
        request = route.request
        if _replaces_the_page(request):
            document, self._document = self._document, None
            if document is None:
                # 204 leaves the page as it is. A GET is made afterwards, so that its redirects are known.
                self._next_url = request.url if request.method == "GET" else None
                self._blocked += self._next_url is None
                return route.fulfill(status=204)
        elif request.resource_type in _NOT_NEEDED or (document := self._subresource(request)) is None:
            return route.abort()
        return route.fulfill(status=document.status, content_type=document.content_type, body=document.body)

    def _subresource(self, request: Request) -> Page | None:
        self._requests += 1
        try:
            if request.method == "GET" and self._requests <= _MOST_REQUESTS and not self._ending:
                reply = self._task.channel.request(Fetch(url=request.url, subresource=True))
                if isinstance(reply, Page):
                    return reply
        except QuestionOver as reason:
            # Raised here, it would be lost inside Playwright's event loop.
            self._ending = reason
        self._blocked += 1
        return None


def _replaces_the_page(request: Request) -> bool:
    try:
        return request.is_navigation_request() and request.frame.parent_frame is None
    except Error:
        # A new window's first request comes before its frame.
        return True


def _first(*choices: Locator) -> Locator:
    for choice in choices:
        if (visible := choice.filter(visible=True)).count():
            return visible.first
    raise LookupError


def _first_line(error: Error) -> str:
    return error.message.partition("\n")[0][:200]
