"""Export of traces to the operator's collector, in the background so that a dead one delays nothing."""

import threading
from collections.abc import Callable
from queue import SimpleQueue

from policy.addresses import parse_url
from policy.egress import Egress
from policy.errors import Denied, Refused, Stopped
from policy.http_messages import HttpRequest
from policy.options import Endpoint
from policy.rules import Rule
from quill.contract.limits import MB
from quill.contract.requests import Accepted, Spans

EXPORT_SECONDS = 10
FLUSH_SECONDS = 1


class TraceExporter:
    def __init__(self, collector: Endpoint | None, egress: Egress, notify: Callable[[str], None]) -> None:
        self._collector, self._egress, self._notify = collector, egress, notify
        self._queue: SimpleQueue[tuple[Rule, HttpRequest] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._export, daemon=True)
        self._warned = False
        if collector:
            self._thread.start()

    def add(self, request: Spans) -> Accepted:
        if self._collector is None:
            raise Denied("unlisted", "The operator named no trace collector.")
        address = parse_url(self._collector.url)
        rule = self._egress.permit("spans", address)
        self._egress.budget.message("spans", len(request.body))
        headers = {**self._collector.headers, "Content-Type": "application/x-protobuf"}
        self._queue.put((rule, HttpRequest("POST", address, EXPORT_SECONDS, MB, headers, request.body)))
        return Accepted()

    def flush(self) -> None:
        if self._collector:
            self._queue.put(None)
            self._thread.join(FLUSH_SECONDS)
            if self._thread.is_alive():
                self._warn("The collector is too slow.")

    def _export(self) -> None:
        while export := self._queue.get():
            try:
                reply = self._egress.send(*export)
                if not reply.ok:
                    self._warn(f"The collector answered {reply.status}. Check its address and keys.")
            except Stopped:
                return
            except Refused as error:
                self._warn(str(error))

    def _warn(self, problem: str) -> None:
        if not self._warned:
            self._warned = True
            self._notify(f"some traces were not delivered. {problem}")
