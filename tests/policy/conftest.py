import json
import os
from contextlib import ExitStack
from dataclasses import replace

import pytest

from launcher.assets import ALLOWLIST
from launcher.providers import hosted
from launcher.providers.gateway import open_gateway
from policy import transport
from policy.options import GatewayOptions
from quill.contract.requests import ChatTurn, Complete

OPTIONS = GatewayOptions(ALLOWLIST, {"analyst": "a-model"})


class Run:
    """A gateway with one question open. Only the names in `dns` resolve."""

    def __init__(self, stack, folder, dns=(), approve=None, throttle=None, **options):
        self.folder, self.dns = folder, dict(dns)
        self.looked_up, self.notes = [], []
        gateway = open_gateway(
            replace(OPTIONS, **options),
            approve=approve,
            notify=self.notes.append,
            throttle=throttle,
            resolver=self._resolve,
        )
        self.gateway = stack.enter_context(gateway)
        self._open = stack.enter_context(ExitStack())
        self.next_question()

    def end(self):
        self._open.close()

    def next_question(self):
        self.end()
        self.question = self._open.enter_context(self.gateway.question(self.folder))
        self.handle = self.question.handle

    def complete(self, text="Hello", images=(), **fields):
        return self.handle(Complete(messages=[ChatTurn(role="user", text=text, images=images)], **fields))

    def log(self, name="audit"):
        return [json.loads(line) for line in (self.folder / f"{name}.jsonl").read_text().splitlines()]

    @property
    def verdicts(self):
        return [(line["verdict"], line["rule"]) for line in self.log() if line["kind"] != "reply"]

    @property
    def logged_text(self):
        return "".join(path.read_text() for path in self.folder.iterdir())

    def _resolve(self, host):
        self.looked_up.append(host)
        if host not in self.dns:
            raise OSError("no such name")
        return self.dns[host]


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No proxy of the host's, no pause between retries, and no way for a broken guard to leave loopback."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(hosted, "BACKOFF_SECONDS", (0.0, 0.0))
    monkeypatch.setattr(hosted, "RATE_LIMIT_SECONDS", (0.0, 0.0))
    exchange, strays = transport.exchange, []

    def checked(request, ips, proxy, cancelled):
        if not proxy and not all(ip.startswith("127.") for ip in ips):
            strays.append(ips)
            raise AssertionError
        return exchange(request, ips, proxy, cancelled)

    monkeypatch.setattr(transport, "exchange", checked)
    yield
    assert not strays


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def start(tmp_path, serve):
    with ExitStack() as stack:
        yield lambda folder=tmp_path / "logs", **options: Run(stack, folder, **options)


@pytest.fixture
def policy_file(tmp_path):
    """Writes an allow-list whose rules are a plain fetch rule with some fields changed."""

    def write(*changes):
        plain = {"name": "site", "hosts": ["a.test"], "methods": ["GET"], "paths": ["/**"]}
        rules = [{**plain, "decision": "allow", "reason": "A test.", **change} for change in changes]
        path = tmp_path / "policy.yaml"
        path.write_text(json.dumps({"version": 1, "install": [], "runtime": rules}))
        return path

    return write
