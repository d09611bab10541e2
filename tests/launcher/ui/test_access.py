"""Who the page answers, and as whom."""

import http.client
import json
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest

from launcher.ui.access.account import is_own_account
from tests.browsing import PASSWORD, serving
from tests.running import table
from tests.sites import Site

NOTE = "Revenue excludes refunds."


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    table(folder, "outputs/notes.md", NOTE)
    with serving(folder) as page:
        yield page


def fetch(page, method, path, body=None, connection=None, **headers):
    connection = connection or http.client.HTTPConnection(urlsplit(page.url).netloc)
    connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    return connection.getresponse()


def cookie_of(reply):
    return reply.getheader("Set-Cookie").partition(";")[0]


def notes(page, cookie):
    return json.load(fetch(page, "POST", "/notes", "{}", Cookie=cookie))["text"]


def test_another_site_can_neither_call_nor_frame_the_page(page, browser):
    cookie = cookie_of(fetch(page, "GET", "/"))
    assert fetch(page, "POST", "/notes", "{}", Cookie=cookie, Origin=page.url).status == 200
    assert fetch(page, "POST", "/notes", "{}", Cookie=cookie, Origin="http://127.0.0.1:1").status == 403
    assert fetch(page, "POST", "/notes", "{}", Cookie=cookie, Sec_Fetch_Site="same-site").status == 403
    assert fetch(page, "POST", "/notes", "{}", Cookie=cookie + "0").status == 401
    assert fetch(page, "GET", "/", Host="rebound.example").status == 403
    assert fetch(page, "GET", "/", Host="localhost.rebound.example:80").status == 403
    assert fetch(page, "GET", "/", Host="[::1]:80").status == 200
    with Site({"/": f'<iframe src="{page.url}"></iframe>'}) as site, browser.new_context() as context:
        tab = context.new_page()
        tab.goto(site.url)
        assert tab.frames[1].locator("#composer").count() == 0


def test_a_request_that_the_page_would_not_send_is_refused(page):
    cookie = cookie_of(fetch(page, "GET", "/"))
    for method, path, body, status in [
        ("GET", "/static/../routes.py", None, 404),
        ("GET", "/files/x/..%2Fnotes.md", None, 404),
        ("POST", "/act", '{"action": "other"}', 400),
        ("POST", "/view", "[", 400),
        ("POST", "/upload?name=a.csv&size=-1", "", 400),
        ("POST", "/notes", '{"was": "out of date", "text": ""}', 400),
    ]:
        assert fetch(page, method, path, body, Cookie=cookie).status == status, path
    assert fetch(page, "POST", "/act", Cookie=cookie, Content_Length=str(1 << 30)).status == 413
    assert notes(page, cookie) == NOTE
    assert {link.laddr.ip for link in psutil.Process(page.process.pid).net_connections()} == {"127.0.0.1"}


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="needs root, to be another account")
def test_another_account_on_the_machine_is_only_a_visitor(page):
    address = urlsplit(page.url)
    ours, theirs = socket.socketpair()
    make = "import os, socket; os.setuid(65534); s = socket.socket()"
    hand_over = "socket.send_fds(socket.socket(fileno=0), [b'.'], [s.fileno()])"
    with ours, theirs:
        subprocess.run([sys.executable, "-c", f"{make}; {hand_over}"], stdin=theirs, check=True)
        connection = http.client.HTTPConnection(address.netloc)
        connection.sock = socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])
    connection.sock.connect((address.hostname, address.port))
    with socket.create_connection((address.hostname, address.port)) as owners:
        claimed = f"127.0.0.1:{owners.getsockname()[1]}"
        reply = fetch(page, "GET", "/", connection=connection, X_Forwarded_For=claimed)
    assert notes(page, cookie_of(reply)) == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists the sockets' owners")
def test_a_connection_that_is_not_listed_is_not_the_owners():
    assert not is_own_account(0, 0)


@pytest.mark.parametrize(("flags", "seen"), [([], ""), (["--personal"], NOTE)])
def test_with_a_password_the_output_folder_shows_only_on_a_personal_page(tmp_path, flags, seen):
    table(tmp_path, "outputs/notes.md", NOTE)
    with serving(tmp_path, *flags, QUILL_UI_PASSWORD=PASSWORD) as page:
        assert fetch(page, "GET", "/").getheader("Set-Cookie") is None
        reply = fetch(page, "POST", "/login", f"password={PASSWORD.replace('&', '%26')}")
        assert notes(page, cookie_of(reply)) == seen
