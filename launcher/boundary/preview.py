"""Learn what a sandbox would first send to the model, and send nothing."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from launcher.boundary.session import SandboxSession
from launcher.errors import QuillError, UsageError
from policy.blind import BlindChat
from policy.egress import system_resolver
from policy.endpoints import McpCall
from policy.errors import PolicyError, Stopped
from policy.gateway import Clients, Gateway
from policy.models import ModelCall
from policy.options import GatewayOptions
from quill.contract.messages import Ask
from quill.contract.report import Report
from quill.contract.requests import Complete, Completion, McpReply


def first_request(
    session: SandboxSession,
    task: Ask,
    options: GatewayOptions,
    stop: threading.Event,
    mcp: Callable[[McpCall], McpReply] = lambda _: McpReply(messages=[]),
) -> Complete:
    """Return the sandbox's first request for `task`. Only Quill's own code can have written it."""
    if session.may_have_run_code.is_set():
        raise QuillError("The tables can't be described once code has run. Start a new conversation.")
    requests: list[Complete] = []

    def keep(call: ModelCall) -> Completion:
        requests.append(call.request)
        raise Stopped

    closed = replace(options, web="off", collector=None, blind=False)
    try:
        gateway = Gateway(closed, Clients(keep, mcp, lambda *_: []), None, system_resolver)
    except PolicyError as error:
        raise UsageError(str(error)) from None
    with TemporaryDirectory() as folder, gateway.question(Path(folder)) as question:
        draft = session.run(task.model_copy(update={"preview": True}), question, Path(folder), stop)
    if not requests:
        raise QuillError(draft.error or "The sandbox did not describe the tables.")
    return requests[0]


def blind_chat(
    session: SandboxSession,
    question: str,
    turns: Sequence[Report],
    options: GatewayOptions,
    stop: threading.Event,
) -> BlindChat:
    """Start a blind conversation. Of earlier `turns` it takes only the questions and the model's own replies."""
    description = first_request(session, Ask(question=question), options, stop)
    return BlindChat(description, [(turn.question, turn.replies) for turn in turns])
