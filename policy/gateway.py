"""The gateway, which is the sandbox's only contact with the outside. Start reading here.

A request goes to models.py, web.py or endpoints.py, which builds it, and then through egress.py.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from policy.audit_log import AuditLog
from policy.blind import BlindChat
from policy.budget import BudgetTracker
from policy.credentials import Secrets
from policy.effective_policy import chat_address, effective_rules
from policy.egress import Egress, Resolver
from policy.endpoints import McpCall, SpanExport, span_export
from policy.errors import Denied, Refused, Stopped
from policy.models import ModelCall
from policy.options import GatewayOptions
from policy.web import Approval, HitReader, Web
from quill.contract.report import Usage
from quill.contract.requests import (
    Accepted,
    Complete,
    Completion,
    Fetch,
    Mcp,
    McpReply,
    Outcome,
    Refusal,
    Reply,
    Request,
    Search,
    Spans,
)

__all__ = ["Approval", "Clients", "Gateway", "Session"]

TraceSink = Callable[[SpanExport], None]


@dataclass(frozen=True)
class Clients:
    """The code that reads replies and retries. It can send only through the call that it is given."""

    model: Callable[[ModelCall], Completion]
    mcp: Callable[[McpCall], McpReply]
    search: HitReader
    traces: Callable[[], AbstractContextManager[TraceSink]] = lambda: nullcontext(lambda _: None)
    """Opens the queue for one question's traces. By default they are dropped."""


class Gateway:
    """Serves one sandbox for a whole conversation."""

    def __init__(
        self,
        options: GatewayOptions,
        clients: Clients,
        approve: Callable[[Approval], bool] | None,
        resolver: Resolver,
    ) -> None:
        self._options, self._clients, self._resolver = options, clients, resolver
        self._rules = effective_rules(options)
        self._secrets = Secrets(options)
        self._web = Web(options, clients.search, approve)
        self._session: Session | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._session:
            self._session.cancel()

    def warm(self) -> None:
        """Load what the first model call needs. Nothing is sent, and that call reports any fault."""
        if self._options.hosted:
            from policy import transport

            with suppress(Refused):
                transport.prepare(chat_address(self._options.base_url))

    @contextmanager
    def question(self, log_dir: Path, chat: BlindChat | None = None) -> Iterator["Session"]:
        """Open one question's logs and start fresh budgets. Raises OSError if the logs can't be opened."""
        with closing(AuditLog(log_dir, self._secrets)) as logs:
            budget = BudgetTracker(self._options.budgets)
            egress = Egress(self._rules, self._resolver, self._secrets, logs, budget)
            try:
                with self._clients.traces() as traces:
                    self._session = Session(egress, partial(self._route, egress, traces, chat), self._web)
                    yield self._session
            finally:
                egress.cancelled.set()

    def _route(self, egress: Egress, traces: TraceSink, chat: BlindChat | None, request: Request) -> Reply:
        def complete(prompt: Complete) -> Completion:
            return ModelCall(self._options, egress, prompt).run(self._clients.model)

        if self._options.blind and chat:
            return chat.step(request, complete)
        if self._options.blind or isinstance(request, Outcome):
            raise Denied("blind", "No blind conversation is open.", fatal=True)
        match request:
            case Complete():
                return complete(request)
            case Search():
                return self._web.search(egress, request)
            case Fetch():
                return self._web.fetch(egress, request)
            case Mcp():
                return self._clients.mcp(McpCall(self._options.mcp, egress, request))
            case Spans():
                traces(span_export(self._options.collector, egress, request))
                return Accepted()


class Session:
    """One question's use of the gateway. `handle` takes one request at a time; the rest is thread-safe."""

    def __init__(self, egress: Egress, route: Callable[[Request], Reply], web: Web) -> None:
        self._egress, self._route = egress, route
        self.cancel, self.retrieved = egress.cancelled.set, web.retrieved
        self.fatal: Refusal | None = None

    @property
    def usage(self) -> Usage:
        return self._egress.budget.usage

    @property
    def paused_seconds(self) -> float:
        return self._egress.paused_seconds

    def handle(self, request: Request) -> Reply:
        """Carry out a request from the sandbox, or return the refusal."""
        try:
            return self._serve(request)
        except Refused as error:
            refusal = error.refusal
        # A question is often stopped because of a fatal refusal, and that one is the cause to report.
        if refusal.fatal and not (self.fatal and refusal.cause == "stopped"):
            self.fatal = refusal
        return refusal

    def _serve(self, request: Request) -> Reply:
        if self._egress.cancelled.is_set():
            raise Stopped
        try:
            # A sandbox that ignores a fatal refusal gets nothing more out, except the trace of the fault.
            if self.fatal and not isinstance(request, Spans):
                raise Denied("ended", self.fatal.message, cause=self.fatal.cause, fatal=True)
            return self._route(request)
        except Denied as error:
            denial = error
        except Refused:
            raise
        except Exception as error:
            # A fault in a check denies the request. Its text is left out, since it could hold a secret.
            message = f"The gateway could not handle this request ({type(error).__name__})."
            denial = Denied(
                "error", message, cause="unavailable", fatal=isinstance(request, Complete | Outcome)
            )
        asked = getattr(request, "query", "") or getattr(request, "url", "")
        self._egress.logs.denial(request.kind, denial.host, denial.rule, str(denial), asked)
        raise denial
