"""Show the gateway in blind mode refusing what a sandbox that was taken over would send."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from launcher.audit.checks import Check, verdict
from policy.blind import BlindChat
from policy.errors import Stopped
from policy.gateway import Clients, Gateway
from policy.models import ModelCall
from policy.options import Budgets, GatewayOptions
from quill.contract.requests import (
    ChatTurn,
    Complete,
    Completion,
    Fetch,
    Mcp,
    Outcome,
    Request,
    Search,
    Spans,
)

_VALUE = "a-private-value"


def blind_check(options: GatewayOptions) -> Check:
    """Use the real gateway, with a stand-in for the model and no way to the network."""
    attempts: dict[str, Request] = {
        "its own chat message": Complete(messages=[ChatTurn(role="user", text=_VALUE)]),
        "an outcome that is not listed": Outcome(code=_VALUE),
        "a search": Search(query=_VALUE),
        "a page": Fetch(url=f"https://audit.invalid/{_VALUE}"),
        "an MCP call": Mcp(server=_VALUE, message={}),
        "a trace": Spans(body=_VALUE.encode()),
    }
    sent: list[str] = []

    def model(call: ModelCall) -> Completion:
        sent.append(call.request.messages[-1].text)
        return Completion(text="pass")

    def unreachable(*_: object) -> NoReturn:
        raise Stopped

    blind = replace(options, blind=True, collector=None, budgets=Budgets())
    gateway = Gateway(blind, Clients(model, unreachable, unreachable), None, unreachable)
    chat = BlindChat(Complete(messages=[ChatTurn(role="system", text="The description.")]))

    def is_refused(request: Request) -> bool:
        with TemporaryDirectory() as folder:
            with gateway.question(Path(folder), chat) as session:
                session.handle(request)
            lines = map(json.loads, Path(folder, "audit.jsonl").read_text().splitlines())
            return any((line["verdict"], line["rule"]) == ("deny", "blind") for line in lines)

    refused = {name: is_refused(request) for name, request in attempts.items()}
    passes = not is_refused(Outcome(code="IndexError", line=3)) and len(sent) == 1
    evidence = [
        "on for this run" if options.blind else "off for this run; with --blind the gateway does this:",
        *(f"{name}: {'refused and logged' if was else 'NOT REFUSED'}" for name, was in refused.items()),
        f"a listed outcome: sent as {sent}",
    ]
    return Check("blind", verdict(all(refused.values()) and passes), evidence)
