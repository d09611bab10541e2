"""One conversation: its turns, and the sandbox that it has while it is in use."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from launcher.boundary.session import STOPPED
from launcher.config.blind import made_blind
from launcher.config.options import Options
from launcher.errors import QuillError, UsageError
from launcher.events import Event
from launcher.runs import history
from launcher.runs.preflight import checked_question
from launcher.sandbox import Sandbox
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.sources import Sources
from launcher.ui.visits.timeline import Entry, Request, Turn, address_of, new_id
from policy.gateway import Approval
from quill.contract.report import Report
from quill.contract.tables import DataProfile

_NO_DATA = "There is no table to ask about yet. Add a file first."
_FAULT = "Quill itself failed, and the server's log has the details. Ask again, or add the files again."
_SLOT_SECONDS = 0.05


class Conversation:
    """One conversation on the page.

    Any thread may call these, and only `join` waits. The sandbox belongs to one worker thread.
    """

    def __init__(
        self, config: PageConfig, out: Path, sources: Sources, stored: Sequence[Report] = ()
    ) -> None:
        self.id, self.sources = new_id(), sources
        self.turns = [Turn.stored(report) for report in stored]
        self.reading: Entry | None = None
        """The last loading of the data ahead of a question."""
        self.profile = DataProfile(tables=stored[-1].tables) if stored else None
        self.changes, self.touched = 0, time.monotonic()
        self._config, self._out = config, out
        self._lock = threading.RLock()
        self._worker = ThreadPoolExecutor(1, "conversation")
        self._sandbox: Sandbox | None = None
        self._running: Entry | None = None
        self._closed = False

    @property
    def reports(self) -> list[Report]:
        return [turn.report for turn in self.turns if turn.report]

    @property
    def address(self) -> str:
        """What the page's address calls it: its last answer, or nothing before the first question."""
        if reports := self.reports:
            return address_of(reports[-1])
        return self.id if self.turns else ""

    @property
    def turn(self) -> Turn | None:
        """The question that is being answered."""
        return next((turn for turn in self.turns[-1:] if not turn.done), None)

    @property
    def unfinished(self) -> list[Entry]:
        return [entry for entry in (self.reading, self.turn) if entry and not entry.done]

    @property
    def busy(self) -> bool:
        return bool(self.unfinished)

    @property
    def idle_seconds(self) -> float:
        """Waiting for the person counts, since nothing else would end that wait."""
        turn = self.turn
        return 0 if self.busy and not (turn and turn.request) else time.monotonic() - self.touched

    @property
    def has_data(self) -> bool:
        return bool(self.sources.offered or self.sources.paths("data") or self.reports)

    def start(self) -> None:
        """Load the data, and bring back the variables, before a question is asked."""
        with self._lock:
            if self.has_data and not (self._closed or self.busy or self._sandbox):
                self.reading = Entry()
                self._begin(self.reading, self._load)

    def ask(self, question: str) -> None:
        """Ask a question, even while the data is still loading."""
        with self._lock:
            if self._closed or not self.has_data:
                raise UsageError(_NO_DATA)
            if self.turn:
                raise UsageError("A question is being answered. Wait for it, or stop it first.")
            self.turns.append(turn := Turn(checked_question(question)))
            self._begin(turn, partial(self._answer, turn))

    def stop(self) -> None:
        with self._lock:
            if turn := self.turn:
                self._stop(turn)

    def reply(self, request_id: str, reply: str) -> None:
        with self._lock:
            if (turn := self.turn) and (request := turn.request) and request.id == request_id:
                if request.question and reply:
                    turn.replies.append((request.question, reply))
                request.reply, turn.request = reply, None
                request.answered.set()
                self._touch()

    def rest(self) -> None:
        """Remove the sandbox once its work is done. The next question gets a new one."""
        with self._lock:
            if self._sandbox and not self._closed:
                self._worker.submit(self._close_sandbox)

    def close(self) -> None:
        with self._lock:
            for entry in self.unfinished:
                self._stop(entry)
            if not self._closed and (self._sandbox or self._running):
                self._worker.submit(self._close_sandbox)
            self._closed = True
            self._worker.shutdown(wait=False)

    def join(self) -> None:
        """Wait, after `close`, until the sandbox is gone."""
        self._worker.shutdown()

    def _touch(self) -> None:
        self.changes, self.touched = self.changes + 1, time.monotonic()

    def _stop(self, entry: Entry) -> None:
        entry.stopping = True
        if entry is not self._running:
            entry.error, entry.done = STOPPED, True
        elif self._sandbox:
            self._sandbox.stop()
        if isinstance(entry, Turn) and entry.request:
            self.reply(entry.request.id, "")
        self._touch()

    def _begin(self, entry: Entry, work: Callable[[Sandbox], None]) -> None:
        self._touch()
        self._worker.submit(self._run, entry, work)

    def _run(self, entry: Entry, work: Callable[[Sandbox], None]) -> None:
        with self._lock:
            if entry.done:
                return
            self._running = entry
        try:
            work(self._opened(entry))
        except QuillError as error:
            entry.error = STOPPED if entry.stopping else str(error)
            if isinstance(entry, Turn):
                entry.report = error.report
        except Exception:
            logging.getLogger(__name__).exception("A conversation's sandbox failed.")
            entry.error = _FAULT
        with self._lock:
            self._running, entry.done = None, True
            self._touch()

    def _load(self, sandbox: Sandbox) -> None:
        if not self._config.no_model:
            # The model's client is then ready too. The profile names each file that could not be read.
            with suppress(UsageError):
                sandbox.prepare()
        self.profile = sandbox.profile()

    def _answer(self, turn: Turn, sandbox: Sandbox) -> None:
        turn.report = sandbox.ask(turn.question)
        self.profile = self.profile or DataProfile(tables=turn.report.tables)

    def _opened(self, entry: Entry) -> Sandbox:
        while not (self._sandbox or entry.stopping):
            if self._config.slots.take(self):
                try:
                    entry.doing = "Starting the sandbox"
                    self._sandbox = self._new_sandbox()
                except BaseException:
                    self._config.slots.release(self)
                    raise
            else:
                entry.doing = "Waiting for a free sandbox"
                time.sleep(_SLOT_SECONDS)
        if entry.stopping or not self._sandbox:
            raise QuillError(STOPPED)
        return self._sandbox

    def _new_sandbox(self) -> Sandbox:
        config, sources, reports = self._config, self.sources, self.reports
        options: Options = {
            **config.options,
            "data": config.options.get("data") if sources.offered else sources.paths("data"),
            "docs": [*config.settings.docs, *sources.paths("docs")],
            "out": self._out,
        }
        if sources.blind and not config.always_blind:
            options = made_blind(options)
        return Sandbox(
            on_event=self._watch,
            approve=self._approve,
            on_question=lambda question, choices: self._wait_for(Request(None, question, choices)),
            resume=history.current(reports[-1]).run_dir if reports else None,
            throttle=config.throttle,
            visitor=True,
            **options,
        )

    def _close_sandbox(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        try:
            if sandbox:
                sandbox.close()
        finally:
            self._config.slots.release(self)

    def _watch(self, event: Event) -> None:
        with self._lock:
            if entry := self._running:
                entry.see(event)
                self._touch()
                # `Sandbox.ask` forgets a stop that came just before it.
                if entry.stopping:
                    self._stop(entry)

    def _approve(self, approval: Approval) -> bool:
        return self._wait_for(Request(approval)) == "allow"

    def _wait_for(self, request: Request) -> str:
        with self._lock:
            turn = self.turn
            if turn is None or turn.stopping:
                return ""
            turn.request = request
            self._touch()
        request.answered.wait()
        return request.reply
