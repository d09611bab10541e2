"""Real web servers on loopback: a site, a search engine and a proxy. Each records what reached it."""

import json
import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass(frozen=True)
class Visit:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def query(self):
        return {name: values[0] for name, values in parse_qs(urlsplit(self.target).query).items()}


def respond(body=b"", status=200, content_type="text/html; charset=utf-8", headers=()):
    """A page with its own status, type or headers. A dict or a list is sent as JSON."""
    if isinstance(body, dict | list):
        body, content_type = json.dumps(body), "application/json"
    data = body.encode() if isinstance(body, str) else body

    def page(handler):
        handler.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(data),
            **dict(headers),
        }.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return page


def redirect(location, status=302):
    return respond(status=status, headers={"Location": location})


def stall(handler):
    """Says nothing until the client hangs up."""
    handler.rfile.read(1)


def endless(piece, pause=0.0, content_type="text/html", first=b""):
    """Sends `first`, then `piece` again and again until the client hangs up."""

    def page(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", content_type)
        handler.end_headers()
        with suppress(OSError):
            handler.wfile.write(first)
            while not select.select([handler.connection], [], [], pause)[0]:
                handler.wfile.write(piece)

    return page


class Site:
    """Serves `pages`: from a path to HTML, or to a function that answers through the HTTP handler.

    `address` is what `--allow` takes. `tls` is a server's SSLContext.
    """

    def __init__(self, pages=(), host="127.0.0.1", tls=None):
        self.pages = dict(pages)
        self.visits = []
        self.visited = threading.Event()
        self._server = ThreadingHTTPServer((host, 0), self._handler())
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.address = f"{host}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def targets(self):
        return [visit.target for visit in self.visits]

    def answer(self, handler):
        page = self.pages.get(urlsplit(handler.path).path, respond("Not found", 404))
        (page if callable(page) else respond(page))(handler)

    def _handler(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.visit = Visit(self.command, self.path, self.headers, body)
                site.visits.append(self.visit)
                site.visited.set()
                with suppress(ConnectionError):
                    site.answer(self)

            do_GET = do_POST = do_CONNECT = serve

            def log_message(self, *_):
                pass

        return Handler


class SearchEngine(Site):
    """A SearXNG server that gives `hits`, each (title, url, snippet), for any query."""

    def __init__(self, hits=(), host="127.0.0.1"):
        super().__init__({"/search": self._results}, host)
        self.hits = list(hits)

    @property
    def queries(self):
        return [visit.query["q"] for visit in self.visits]

    def _results(self, handler):
        if handler.visit.query.get("format") != "json":
            return respond("<html>SearXNG</html>")(handler)
        results = [{"title": title, "url": url, "content": snippet} for title, url, snippet in self.hits]
        return respond({"query": handler.visit.query["q"], "results": results})(handler)


class Proxy(Site):
    """An HTTP proxy that tunnels every CONNECT to `site`, whatever name was asked for."""

    def __init__(self, site):
        super().__init__()
        self._site = site

    def answer(self, handler):
        if handler.command != "CONNECT":
            return self._site.answer(handler)
        with socket.create_connection(("127.0.0.1", self._site.port)) as far:
            handler.send_response(200)
            handler.end_headers()
            other = {handler.connection: far, far: handler.connection}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
        return None
