"""The sandbox's only contact with the outside. Start reading here; every request then passes egress.py."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from policy.audit_log import AuditLog
from policy.budget import BudgetTracker
from policy.credentials import Secrets
from policy.effective_policy import chat_address, effective_rules
from policy.egress import Egress, Resolver, system_resolver
from policy.errors import Denied, Refused, Stopped
from policy.mcp import McpServers
from policy.models import ModelCall, ModelClient
from policy.options import GatewayOptions
from policy.traces import TraceExporter
from policy.web import Approval, HitReader, Web
from quill.contract.report import Usage
from quill.contract.requests import Complete, Fetch, Mcp, Refusal, Reply, Request, Search, Spans

__all__ = ["Approval", "Gateway", "Session"]


class Gateway:
    """Serves one sandbox. It remembers a conversation's pages, MCP sessions and models' quirks."""

    def __init__(
        self,
        options: GatewayOptions,
        model_client: ModelClient,
        read_hits: HitReader,
        *,
        approve: Callable[[Approval], bool] | None = None,
        notify: Callable[[str], None] = lambda _: None,
        resolver: Resolver = system_resolver,
    ) -> None:
        self._options, self._notify, self._resolver = options, notify, resolver
        self._rules = effective_rules(options)
        self._secrets = Secrets(options)
        self._model_client = model_client
        self._web = Web(options, read_hits, approve)
        self._mcp = McpServers(options.mcp)
        self._question: Session | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._question:
            self._question.cancel()

    def warm(self) -> None:
        """Import what the first model call needs. Nothing is sent; that call reports any fault."""
        if self._options.hosted:
            from policy import transport

            with suppress(Refused):
                transport.prepare(chat_address(self._options.base_url))

    @contextmanager
    def question(self, log_dir: Path) -> Iterator["Session"]:
        """Open the logs and start fresh budgets. Raises OSError if the logs can't be opened."""
        with closing(AuditLog(log_dir, self._secrets)) as logs:
            egress = Egress(
                self._rules, self._resolver, self._secrets, logs, BudgetTracker(self._options.budgets)
            )
            spans = TraceExporter(self._options.collector, egress, self._notify)
            self._question = question = Session(self, egress, spans)
            try:
                yield question
            finally:
                spans.flush()
                question.cancel()


class Session:
    """`handle` takes one request at a time. Everything else may be used from any thread."""

    def __init__(self, gateway: Gateway, egress: Egress, spans: TraceExporter) -> None:
        self._options, self._model_client = gateway._options, gateway._model_client
        self._egress, self._web, self._mcp, self._spans = egress, gateway._web, gateway._mcp, spans
        self.fatal: Refusal | None = None

    def handle(self, request: Request) -> Reply:
        try:
            return self._logging_denials(request)
        except Refused as error:
            refusal = error.refusal
        # A question is often stopped because of a fatal refusal, and that one is the cause to report.
        if refusal.fatal and not (self.fatal and refusal.cause == "stopped"):
            self.fatal = refusal
        return refusal

    def cancel(self) -> None:
        self._egress.cancelled.set()

    def retrieved(self, url: str) -> bool:
        return self._web.retrieved(url)

    @property
    def usage(self) -> Usage:
        return self._egress.budget.usage

    @property
    def paused_seconds(self) -> float:
        return self._egress.paused_seconds

    def _logging_denials(self, request: Request) -> Reply:
        try:
            return self._serve(request)
        except Denied as error:
            denial = error
        except Refused:
            raise
        except Exception as error:
            # A fault in a check denies. Its text is left out, since nothing has blanked it.
            message = f"The gateway could not handle this request ({type(error).__name__})."
            denial = Denied("error", message, cause="unavailable", fatal=isinstance(request, Complete))
        asked = getattr(request, "query", "") or getattr(request, "url", "")
        self._egress.logs.denial(request.kind, denial.host, denial.rule, str(denial), asked)
        raise denial

    def _serve(self, request: Request) -> Reply:
        if self._egress.cancelled.is_set():
            raise Stopped
        # A sandbox that ignores a fatal refusal gets nothing more out, except the trace of what went wrong.
        if self.fatal and not isinstance(request, Spans):
            raise Denied("ended", self.fatal.message, cause=self.fatal.cause, fatal=True)
        match request:
            case Complete():
                return ModelCall(self._options, self._egress, request).run(self._model_client)
            case Search():
                return self._web.search(self._egress, request)
            case Fetch():
                return self._web.fetch(self._egress, request)
            case Mcp():
                return self._mcp.send(self._egress, request)
            case Spans():
                return self._spans.add(request)
