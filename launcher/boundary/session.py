"""A running sandbox: start it, have it load the data, and carry each question's messages."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from launcher.boundary.channel import Channel, ChannelClosedError, after
from launcher.boundary.container import ContainerSpec, DidNotStartError, SandboxSettings, start_container
from launcher.boundary.inputs import Inputs, Kind
from launcher.boundary.outputs import OutputCollector
from launcher.boundary.person import Person
from launcher.boundary.text import clean, one_line
from launcher.boundary.vetting import vetted
from launcher.errors import QuillError, UnavailableError
from launcher.events import Event, EventHandler
from launcher.presentation.column_formats import Hints
from quill.contract.limits import MB, Limits
from quill.contract.messages import Ask, Describe, Done, FileChunk, Progress, Ready, Start, Stop, Task
from quill.contract.report import Draft
from quill.contract.requests import AskUser, Complete, Outcome, Request
from quill.contract.tables import DataProfile, InputFile

if TYPE_CHECKING:
    from policy.gateway import Session

STOPPED = "Stopped before there was an answer."
_START_RETRIES = 2
_START_SECONDS = 120
_LOAD_CPU_SECONDS_PER_MB = 1
_GRACE_SECONDS = 5
_EVENT_CHARACTERS = 4000


@dataclass(frozen=True)
class SandboxSession:
    """A sandbox that has loaded the data. Code outside the boundary reaches a sandbox through this alone."""

    profile: DataProfile
    _channel: Channel
    _inputs: Inputs
    limits: Limits
    _on_event: EventHandler
    may_have_run_code: threading.Event = field(default_factory=threading.Event)

    @property
    def alive(self) -> bool:
        return self._channel.alive

    def disconnect(self) -> None:
        self._channel.disconnect()

    def run(
        self,
        task: Task,
        gateway: "Session | None",
        folder: Path,
        stop: threading.Event,
        person: Person | None = None,
    ) -> Draft:
        """Return the vetted draft, with its files written to `folder`. With no gateway, nothing may leave."""
        began = time.monotonic()
        if not (isinstance(task, Describe) or (isinstance(task, Ask) and task.preview)):
            self.may_have_run_code.set()

        def overdue() -> bool:
            free = sum(party.paused_seconds for party in (gateway, person) if party)
            return stop.is_set() or time.monotonic() - began - free > self.limits.timeout

        def interrupt() -> None:
            if gateway:
                gateway.cancel()
            self._channel.send(Stop())

        draft, files = Draft(status="failed"), OutputCollector(folder)
        try:
            with self._channel.deadline(overdue, interrupt, _GRACE_SECONDS) as interrupted:
                self._channel.send(task)
                draft = self._serve(gateway, person, files, overdue)
        except ChannelClosedError as error:
            if not interrupted.is_set():
                raise UnavailableError(
                    f"{error} Ask again; `quill-sandbox doctor` checks the set-up."
                ) from None
        except BaseException:
            # The two sides are out of step, so this sandbox can't take another question.
            self.disconnect()
            raise
        if interrupted.is_set() or (gateway and gateway.fatal and gateway.fatal.cause == "stopped"):
            draft = _failed(draft, STOPPED if stop.is_set() else self.limits.out_of_time)
        elif gateway and gateway.fatal:
            draft = _failed(draft, gateway.fatal.message)
        try:
            draft = vetted(draft, self._inputs, gateway.retrieved if gateway else lambda _: False)
            files.finish([*draft.chart_paths, *draft.table_paths], Hints.of(draft, self.profile.tables))
        except QuillError as error:
            draft = vetted(_failed(draft, str(error)), self._inputs, lambda _: False)
        return draft

    def _serve(
        self,
        gateway: "Session | None",
        person: Person | None,
        files: OutputCollector,
        overdue: Callable[[], bool],
    ) -> Draft:
        """Answer the sandbox's messages until it hands over its draft."""

        def tokens() -> int:
            return gateway.usage.input_tokens + gateway.usage.output_tokens if gateway else 0

        for message in self._channel.messages():
            if isinstance(message, Done):
                return message.draft
            if isinstance(message, Progress):
                text, agent = clean(message.text[:_EVENT_CHARACTERS]), clean(message.agent[:40])
                self._on_event(Event(message.event, text, agent, message.step, tokens()))
            elif isinstance(message, FileChunk):
                files.add(message)
            elif person and isinstance(message, AskUser):
                self._channel.send(person.ask(message))
            elif gateway and isinstance(message, Request):
                if isinstance(message, Complete | Outcome):
                    agent = message.agent if isinstance(message, Complete) else "manager"
                    self._on_event(Event("thinking", agent=agent, tokens=tokens()))
                # The deadline is checked only now and then, and nothing may leave after a stop.
                if overdue():
                    gateway.cancel()
                self._channel.send(gateway.handle(message))
            else:
                break
        raise self._channel.out_of_turn()


@contextmanager
def open_session(
    settings: SandboxSettings,
    inputs: Inputs,
    on_event: EventHandler,
    *,
    team: bool,
    head: int = 3,
    cancelled: Callable[[], bool] = lambda: False,
    while_loading: Callable[[], None] = lambda: None,
) -> Iterator[SandboxSession]:
    """Start a sandbox and wait for it to load the data. `team` says whether a question will be asked."""
    spec = ContainerSpec(settings, inputs, lambda text: on_event(Event("status", one_line(text))))
    inputs.check_unchanged()
    with ExitStack() as stack:
        for retries_left in range(_START_RETRIES, -1, -1):
            try:
                container = stack.enter_context(start_container(spec))
                break
            except DidNotStartError:
                if not retries_left:
                    raise

        def files(kind: Kind) -> list[InputFile]:
            # What is beside the data may quote it, so a blind run's model gets none of that as a document.
            chosen = (f for f in inputs.of_kind(kind) if f.kind == kind or not settings.team.privacy.blind)
            return [
                InputFile(name=f.name, path=container.path_of(f), folder=f.folder, scanned=f.scanned)
                for f in chosen
            ]

        channel = Channel(container)
        start = Start(
            data=files("data"),
            docs=files("docs"),
            skipped=list(inputs.skipped),
            private=inputs.private,
            outputs=container.outputs,
            scratch=container.scratch,
            scratch_bytes=spec.scratch_bytes,
            limits=container.limits or settings.limits,
            read_options=settings.read_options,
            head=head,
            team=settings.team if team else None,
        )
        cpu_seconds = (inputs.unpacked_bytes / MB + len(inputs.files)) * _LOAD_CPU_SECONDS_PER_MB
        late = after(allowed := _START_SECONDS + cpu_seconds / min(start.limits.cpus, 1))
        with channel.deadline(lambda: late() or cancelled()):
            channel.send(start)
            while_loading()
            try:
                profile = _await_profile(channel, spec.notify)
            except ChannelClosedError as error:
                if cancelled():
                    raise QuillError("Stopped while the data was loading.") from None
                slow = f"The sandbox had not loaded the data after {allowed:.0f} s. Try more --cpus."
                raise UnavailableError(slow if late() else str(error)) from None
        inputs.check_unchanged()
        yield SandboxSession(profile, channel, inputs, start.limits, on_event)


def _await_profile(channel: Channel, notify: Callable[[str], None]) -> DataProfile:
    for message in channel.messages():
        if isinstance(message, Ready):
            return message.profile
        if not isinstance(message, Progress):
            break
        notify(message.text[:500])
    raise channel.out_of_turn()


def _failed(draft: Draft, reason: str) -> Draft:
    return Draft(status="failed", error=reason, steps=draft.steps)
