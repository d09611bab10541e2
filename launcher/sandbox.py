"""`Sandbox`: a conversation with one warm sandbox, which is started again if it is lost."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self, Unpack

from launcher.boundary.inputs import Inputs, gather
from launcher.boundary.person import OnQuestion, Person
from launcher.boundary.replay_inputs import resumed_inputs
from launcher.boundary.session import SandboxSession, open_session
from launcher.config.collector import collector
from launcher.config.options import Keywords, Location, Sources
from launcher.config.settings import resolve
from launcher.errors import QuillError, UnavailableError, UsageError
from launcher.events import Event, EventHandler, ignore
from launcher.runs import signature, store
from launcher.runs.notes import add_note, read_notes
from launcher.runs.preflight import (
    checked_question,
    require_named_files,
    require_revealed_columns,
    require_tables,
)
from launcher.runs.reporting import model_saw, report_of
from launcher.runs.resume import DATA_CHANGED, data_changed, restore, stored_conversation
from launcher.sources.copies import as_files
from quill.contract.messages import Ask, Describe, Reset
from quill.contract.report import Draft, Report
from quill.contract.requests import Outcome
from quill.contract.tables import DataProfile

if TYPE_CHECKING:
    from launcher.providers.throttle import Throttle
    from policy.blind import BlindChat
    from policy.gateway import Approval, Gateway


class Sandbox:
    """A conversation with one sandbox, which starts at the first `ask` or `profile`. Use it in a `with` block.

    The keyword arguments are the command line's options. `on_event` sees the progress, and `approve` is asked
    about each web request that needs approval. `on_question` answers the model's questions back. `resume` takes
    up the conversation that ended with that run folder, or with True the latest. `visitor` says that the
    questions come from someone who may not learn what files this machine has. Only `stop` may be called from
    another thread.
    """

    def __init__(
        self,
        data: Sources | None = (),
        *,
        on_event: EventHandler = ignore,
        approve: "Callable[[Approval], bool] | None" = None,
        on_question: OnQuestion | None = None,
        resume: Location | bool | None = None,
        throttle: "Throttle | None" = None,
        visitor: bool = False,
        **options: Unpack[Keywords],
    ) -> None:
        # The copies outlast `close`, after which the conversation may go on.
        self._copies = ExitStack()
        chosen = self._copies.enter_context(as_files({**options, "data": data}, on_event))
        self.turns: list[Report] = []
        """The conversation's answers so far."""
        if resume == "":
            raise UsageError("--resume is empty. If it comes from a shell variable, check that it is set.")
        if resume:
            self.turns, chosen = stored_conversation(resume, chosen)
        self.settings = resolve(chosen, can_ask=approve is not None)
        self.inputs = self._gather()
        self._on_event, self._approve, self._throttle = on_event, approve, throttle
        self.on_question, self._visitor = on_question, visitor
        self._stop = threading.Event()
        self._running = ExitStack()
        self._starts = 0
        self._session: SandboxSession | None = None
        self._gateway: Gateway | None = None
        self._blind_chat: BlindChat | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._copies:
            self.close()

    def close(self) -> None:
        """Remove the sandbox. The run folders stay."""
        if self._session:
            self._session.disconnect()
        self._running.close()

    def stop(self) -> None:
        """End the running question, which is reported as failed. The conversation goes on."""
        self._stop.set()

    def remember(self, text: str) -> None:
        """Add a line to the output folder's notes, which every later question gets."""
        add_note(self.settings.out, text)

    def profile(self) -> DataProfile:
        """Return how the data was read, with any file that could not be under `errors`."""
        return self._started().profile

    def description(self) -> str:
        """Return the tables' description as a model is given it, which singles out no row."""
        self._stop.clear()
        self._check_tables()
        with TemporaryDirectory() as unwanted:
            draft = self._started().run(Describe(), None, Path(unwanted), self._stop)
        if draft.error:
            raise QuillError(draft.error)
        return draft.findings[0]

    def first_prompt(self, question: str) -> str:
        """Return the text of the first request that `ask` would send. No model is called."""
        # A question does without the preview.
        from launcher.boundary.preview import first_request
        from launcher.providers.gateway import mcp_client

        self._check_tables()
        task, options = self._task(question.strip()), self.settings.gateway
        if self._blind_chat:
            request = self._blind_chat.next(Outcome(code="ran"))
        else:
            request = first_request(self._started(), task, options, self._stop, mcp_client(options))
        return "\n\n".join(message.text for message in request.messages)

    def ask(self, question: str) -> Report:
        """Answer a question, with the earlier answers and their variables in mind.

        A question with no checked answer gives a report whose status is `failed`. Bad input raises
        `UsageError`; a sandbox or model that can't be used raises `UnavailableError`.
        """
        return self._answer(question, reuse=False, last=False)

    def ask_once(self, question: str, keep: bool = False) -> Report:
        """Answer the only question, from the stored report where the same run was made before.

        `keep` leaves the sandbox running for a `reset`.
        """
        return self._answer(question, reuse=True, last=not keep)

    def reset(self) -> bool:
        """Forget the conversation. Return whether the sandbox and its loaded tables could be kept."""
        session, went_well = self._session, all(turn.status != "failed" for turn in self.turns)
        self.turns, self._gateway = [], None
        if session and session.alive and went_well and not self.settings.gateway.blind:
            with suppress(QuillError), TemporaryDirectory() as unwanted:
                self.inputs.check_unchanged()
                if not session.run(Reset(), None, Path(unwanted), threading.Event()).error:
                    return True
        self.close()
        return False

    def prepare(self) -> None:
        """Start the sandbox, and raise for whatever can be found wrong before a model call is paid for."""
        self.settings.check_model()
        store.check_writable(self.settings.out)
        try:
            self._started(self._connect)
            self._check_tables()
        except UsageError:
            # The next question reads the files again, since they may have been mended.
            self.close()
            raise
        self._connect()

    def _gather(self) -> Inputs:
        found = gather(self.settings.data, self.settings.docs, self.settings.out)
        return resumed_inputs(self.turns, found) if self.turns else found

    def _check_tables(self) -> None:
        require_tables(self.profile())
        if not self._visitor:
            require_revealed_columns(self.settings.team.privacy, self.profile())

    def _answer(self, question: str, reuse: bool, last: bool) -> Report:
        """Answer a question.

        `reuse` allows a stored answer. After the `last` question, the sandbox ends while the report is written.
        """
        began = time.monotonic()
        self._stop.clear()
        question = checked_question(question)
        if not self._visitor:
            require_named_files(question, self.inputs)
        settings = self.settings
        reuse = reuse and not settings.fresh and not self.turns
        if not (reuse and store.may_hold(settings.out, signature.prefix(question))):
            self.prepare()
        name = signature.signature(settings, self.inputs, question, self.turns)
        with store.run_folder(settings.out, name, self._while_waiting) as folder:
            if (
                reuse
                and (stored := folder.answer())
                and signature.is_reusable(stored)
                and not settings.team.mcp
            ):
                return stored.model_copy(update={"reused": True})
            self.prepare()
            return self._attempt(question, folder, began, last)

    def _while_waiting(self) -> None:
        if self._stop.is_set():
            raise QuillError("Stopped while the same question was being answered by another run.")
        self._on_event(Event("status", "Waiting for another run of the same question"))

    def _connect(self) -> None:
        """Open the gateway, unless it is open, and load what the first model call needs."""
        if self._gateway:
            return
        # A stored answer is returned without loading the HTTP client.
        from launcher.providers.gateway import open_gateway

        # Through `self` it would be a reference cycle, which keeps each of a batch's sandboxes in memory.
        on_event = self._on_event
        self._gateway = open_gateway(
            self.settings.gateway,
            approve=self._approve,
            notify=lambda text: on_event(Event("status", text)),
            throttle=self._throttle,
        )
        self._gateway.warm()

    def _started(self, while_loading: Callable[[], None] = lambda: None) -> SandboxSession:
        """Return the running sandbox, starting one, with the conversation so far, if it has none or lost it."""
        if self._session and self._session.alive:
            return self._session
        self.close()
        if self._starts:
            self.inputs = self._gather()
        self._starts, self._blind_chat = self._starts + 1, None
        self._session = self._running.enter_context(
            open_session(
                self.settings,
                self.inputs,
                self._on_event,
                team=True,
                cancelled=self._stop.is_set,
                while_loading=partial(self._warm_up, while_loading),
            )
        )
        if self.turns:
            try:
                self._open_blind_chat("\n".join(turn.question for turn in self.turns))
                changed = [data_changed(turn, self.inputs, self.settings) for turn in self.turns]
                restore(self._session, self.turns, changed, self._on_event, self._stop)
            except BaseException:
                self.close()
                raise
        return self._session

    def _open_blind_chat(self, question: str) -> None:
        """When blind, take the description from a sandbox that has run no code yet."""
        if self.settings.gateway.blind and not self._blind_chat:
            from launcher.boundary.preview import blind_chat  # Only blind mode needs it.

            assert self._session
            if collector(self.settings.variables):
                self._on_event(
                    Event("notice", "No traces are sent when blind: the gateway can't check them.")
                )
            options = self.settings.gateway
            self._blind_chat = blind_chat(self._session, question, self.turns, options, self._stop)

    def _task(self, question: str) -> Ask:
        """Return the message that asks a question, having given it to the gateway's side if blind."""
        self._open_blind_chat(question)
        notes = read_notes(self.settings.out)
        if self._blind_chat:
            self._blind_chat.begin(question, notes)
        return Ask(
            question=question, notes=notes, can_ask_back=bool(self.on_question and not self._blind_chat)
        )

    def _warm_up(self, first: Callable[[], None]) -> None:
        """Do the launcher's own slow work while the sandbox loads."""
        from launcher.render.files import compile_templates  # A stored answer is returned without them.

        first()
        _ = self.inputs.hashes
        compile_templates()

    def _attempt(self, question: str, folder: store.RunFolder, began: float, last: bool) -> Report:
        assert self._session and self._gateway
        task, chat = self._task(question), self._blind_chat
        attempt = folder.new_attempt()
        fault: BaseException | None = None
        person = Person(self.on_question) if self.on_question and task.can_ask_back else None
        with self._gateway.question(attempt, chat) as gateway:
            try:
                draft = self._session.run(task, gateway, attempt, self._stop, person)
            except (QuillError, KeyboardInterrupt) as error:
                reason = str(error) if isinstance(error, QuillError) else "Interrupted."
                draft, fault = Draft(status="failed", error=reason), error
            if last:
                self._session.disconnect()
        if gateway.fatal and gateway.fatal.cause in ("unavailable", "rate_limited", "denied"):
            fault = fault or UnavailableError(gateway.fatal.message)
        if (
            draft.status != "failed"
            and self.turns
            and data_changed(self.turns[-1], self.inputs, self.settings)
        ):
            draft = draft.model_copy(update={"caveats": [*draft.caveats, DATA_CHANGED]})
        report = report_of(
            draft,
            self.settings,
            self.inputs,
            self._session.profile,
            began,
            question=question,
            earlier_questions=[earlier.question for earlier in self.turns],
            earlier_turns=[earlier.turn for earlier in self.turns if earlier.turn],
            notes=task.notes,
            limits=self._session.limits,
            clarifications=person.clarifications if person else [],
            usage=gateway.usage,
            blind=bool(chat),
            model_saw=model_saw(self.settings.team.privacy, draft, bool(self.turns)),
            replies=chat.replies if chat else [],
            model=self.settings.gateway.models["analyst"],
        )
        report = folder.keep(report, attempt)
        self.turns.append(report)
        if isinstance(fault, QuillError):
            fault.report = report
        if fault and type(fault) is not QuillError:
            raise fault
        return report
