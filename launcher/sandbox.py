"""A conversation with one warm sandbox."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from launcher import inputs, render
from launcher.config.options import Location, Options
from launcher.config.settings import resolve
from launcher.errors import QuillError, UnavailableError, UsageError
from launcher.events import Event, Watcher, ignore
from launcher.runs import signature, store
from launcher.runs.reporting import report_of
from quill.contract.messages import Ask
from quill.contract.report import Draft, Report
from quill.contract.tables import DataProfile

if TYPE_CHECKING:
    from collections.abc import Sequence

    from launcher.channel.link import Link
    from launcher.providers.throttle import Throttle
    from policy.gateway import Approval, Gateway

MOST_QUESTION_CHARACTERS = 20_000
_RESEARCHERS = {"web_researcher", "vision_browser"}


class Sandbox:
    """Use it in a `with` block. It starts at the first `ask` or `profile`, and again if it was lost.

    The keyword arguments are the command line's options. `on_event` sees the progress, and `approve` is asked
    about each web request that needs approval. `visitor` says that the questions come from someone who may
    not learn what files this machine has. Only `stop` may be called from another thread.
    """

    def __init__(
        self,
        data: "Location | Sequence[Location]" = (),
        *,
        on_event: Watcher = ignore,
        approve: "Callable[[Approval], bool] | None" = None,
        throttle: "Throttle | None" = None,
        visitor: bool = False,
        **options: Any,
    ) -> None:
        self.settings = resolve(Options(data=data, **options), can_ask=approve is not None)
        self.inputs = inputs.gather(self.settings.data, self.settings.docs)
        self._watch, self._approve, self._throttle = on_event, approve, throttle
        self._visitor = visitor
        self._reports: list[Report] = []
        self._stop = threading.Event()
        self._running = ExitStack()
        self._tried = False
        self._link: Link | None = None
        self._profile: DataProfile | None = None
        self._gateway: Gateway | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the sandbox. The run folders stay."""
        self._link = None
        self._running.close()

    def stop(self) -> None:
        """End the running question, which is reported as failed. The conversation goes on."""
        self._stop.set()

    def profile(self) -> DataProfile:
        """How the data was read, with any file that could not be under `errors`."""
        self._start()
        assert self._profile
        return self._profile

    def ask(self, question: str) -> Report:
        """Answer, with the earlier answers and their variables in mind.

        A question with no checked answer gives a report whose status is `failed`. Bad input raises
        `UsageError`; a sandbox or model that can't be used raises `UnavailableError`.
        """
        return self._answer(question, only=False)

    def ask_once(self, question: str) -> Report:
        """Answer the only question, from the stored report where the same run was made before."""
        return self._answer(question, only=True)

    def _answer(self, question: str, only: bool) -> Report:
        began = time.monotonic()
        self._stop.clear()
        question = self._checked(question)
        settings = self.settings
        reuse = only and not settings.fresh and not self._reports
        if not (reuse and store.may_hold(settings.out, signature.prefix(question))):
            self.prepare()
        name = signature.signature(settings, self.inputs, question, self._reports)
        with store.run_folder(settings.out, name, self._waiting) as folder:
            if reuse and (stored := folder.answer()) and _reusable(stored) and not settings.team.mcp:
                return stored.model_copy(update={"reused": True})
            self.prepare()
            return self._attempt(question, folder, began, only)

    def _checked(self, question: str) -> str:
        question = question.strip().encode(errors="replace").decode()
        if not question:
            raise UsageError('The question is empty. Try: quill-sandbox "Which region has the most revenue?"')
        if len(question) > MOST_QUESTION_CHARACTERS:
            raise UsageError(
                f"The question is over {MOST_QUESTION_CHARACTERS:,} characters. Pass tables with --data, and"
                " long text with --docs."
            )
        if not self._visitor:
            self.inputs.check_question(question)
        return question

    def _waiting(self) -> None:
        if self._stop.is_set():
            raise QuillError("Stopped while the same question was being answered by another run.")
        self._watch(Event("status", "Waiting for another run of the same question"))

    def prepare(self) -> None:
        """Start the sandbox, and raise for whatever can be found wrong before a model call is paid for."""
        from launcher.channel.starting import require_tables

        self.settings.check_model()
        store.check_writable(self.settings.out)
        if self._gateway is None:
            self._gateway = self._open_gateway()
        try:
            require_tables(self.profile())
        except UsageError:
            # The next question reads the files again, since they may have been mended.
            self.close()
            raise

    def _open_gateway(self) -> "Gateway":
        from launcher.providers.gateway import open_gateway

        # Through `self` it would be a cycle, which keeps each of a batch's sandboxes in memory.
        watch = self._watch
        return open_gateway(
            self.settings.gateway,
            approve=self._approve,
            notify=lambda text: watch(Event("status", text)),
            throttle=self._throttle,
        )

    def _start(self) -> None:
        if self._link and self._link.alive:
            return
        from launcher.channel.starting import started

        self.close()
        if self._profile:
            self._watch(Event("status", "Starting a new sandbox; the earlier variables are gone"))
        if self._tried:
            self.inputs, self._reports = inputs.gather(self.settings.data, self.settings.docs), []
        self._tried = True
        self._link, self._profile = self._running.enter_context(
            started(
                self.settings,
                self.inputs,
                self._watch,
                team=True,
                cancelled=self._stop.is_set,
                meanwhile=self._warm,
            )
        )

    def _warm(self) -> None:
        """The launcher's own slow parts, done while the sandbox loads."""
        if self._gateway:
            self._gateway.warm()
        _ = self.inputs.hashes
        render.warm()

    def _attempt(self, question: str, folder: store.RunFolder, began: float, only: bool) -> Report:
        from launcher.channel.exchange import exchange

        assert self._link and self._gateway
        attempt: Path = folder.new_attempt()
        fault: BaseException | None = None
        with self._gateway.question(attempt) as gateway:
            try:
                draft = exchange(
                    self._link,
                    Ask(question=question),
                    gateway,
                    inputs=self.inputs,
                    limits=self.settings.limits,
                    folder=attempt,
                    watch=self._watch,
                    stop=self._stop,
                )
            except (QuillError, KeyboardInterrupt) as error:
                reason = str(error) if isinstance(error, QuillError) else "Interrupted."
                draft, fault = Draft(status="failed", error=reason), error
            if only:
                self._link.hang_up()
        if gateway.fatal and gateway.fatal.cause in ("unavailable", "rate_limited", "denied"):
            fault = fault or UnavailableError(gateway.fatal.message)
        report = report_of(
            draft,
            self.settings,
            self.inputs,
            self._profile,
            began,
            question=question,
            earlier_questions=[earlier.question for earlier in self._reports],
            usage=gateway.usage,
            model=self.settings.gateway.models["analyst"],
        )
        report = folder.keep(report, attempt)
        self._reports.append(report)
        if isinstance(fault, QuillError):
            fault.report = report
        if fault and type(fault) is not QuillError:
            raise fault
        return report


def _reusable(report: Report) -> bool:
    """The web and the clock change while the signature stays the same, and so does a refusal to search."""
    tried_the_web = report.usage.web_requests or report.usage.by_agent.keys() & _RESEARCHERS
    return not (tried_the_web or report.read_clock)
