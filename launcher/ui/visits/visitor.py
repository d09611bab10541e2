"""One visitor's folder, sandbox and conversation."""

import logging
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from launcher.boundary.session import STOPPED
from launcher.config.options import Options
from launcher.errors import QuillError, UsageError
from launcher.events import Event
from launcher.sandbox import Sandbox
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.timeline import Entry, Reading, Request, Turn
from launcher.ui.visits.uploads import Uploads
from policy.gateway import Approval

NO_DATA = "There is no table to ask about yet. Add a file first."
_FAULT = "Quill itself failed, and the server's log has the details. Ask again, or add the files again."


class Visitor:
    """Any thread may call these, and only `close` waits. The sandbox belongs to one worker thread."""

    def __init__(self, config: PageConfig, parent: Path) -> None:
        self._config = config
        self.folder = parent / f"visitor-{secrets.token_hex(8)}"
        self.folder.mkdir()
        self.uploads = Uploads(self.folder, config.upload_megabytes)
        self.entries: list[Entry] = []
        self.uses_offered = False
        self._changes = 0
        self._touched = time.monotonic()
        self._lock = threading.RLock()
        self._worker = ThreadPoolExecutor(1, "visitor")
        self._sandbox: Sandbox | None = None
        self._running: Entry | None = None
        self._closed = self._unread = False

    @property
    def turn(self) -> Turn | None:
        """The question that is being answered."""
        return next((e for e in self.entries[-1:] if isinstance(e, Turn) and not e.done), None)

    @property
    def busy(self) -> bool:
        return any(not entry.done for entry in self.entries)

    @property
    def idle_seconds(self) -> float:
        """Waiting for an approval counts, since nothing else would end that wait."""
        turn = self.turn
        return 0 if self.busy and not (turn and turn.request) else time.monotonic() - self._touched

    @property
    def has_data(self) -> bool:
        return self.uses_offered or bool(self.uploads.paths("data"))

    @property
    def version(self) -> str:
        """Differs whenever the page would, the running clock included."""
        return f"{self._changes}.{[entry.seconds for entry in self.entries if not entry.done]}"

    def touch(self) -> None:
        self._touched = time.monotonic()
        self._changes += 1

    def check_free(self) -> None:
        if self._closed:
            raise UsageError(NO_DATA)
        if self.turn:
            raise UsageError("A question is being answered. Wait for it, or stop it first.")

    @contextmanager
    def receiving(self, name: str, size: int) -> Iterator[Callable[[bytes], object]]:
        """The page calls `read` after the last of several files; if it never does, `ask` will."""
        with self.uploads.receiving(name, size) as write:
            yield write
        self._unread = True
        self.touch()

    def use_offered(self) -> None:
        with self._lock:
            self.check_free()
            for path in self.uploads.paths("data"):
                self.uploads.remove(path.name)
            self.uses_offered = True
            self.read()

    def remove(self, upload_id: str) -> None:
        with self._lock:
            self.check_free()
            for file in self.uploads.files:
                if file.id == upload_id:
                    self.uploads.remove(file.path.name)
                    self.read()

    def read(self) -> None:
        """Load the files as they are now, in a new sandbox. The earlier reports stay on the page."""
        with self._lock:
            if self._closed:
                return
            self._unread = False
            for entry in self.entries:
                self._stop(entry)
            if self.entries and isinstance(self.entries[-1], Reading):
                self.entries.pop()
            if self.uploads.paths("data"):
                self.uses_offered = False
            if self.has_data:
                reading = Reading(afresh=bool(self.entries))
                self._begin(reading, partial(self._load, reading))
            else:
                self._worker.submit(self._close_sandbox)
                self.touch()

    def ask(self, question: str) -> None:
        """It may be asked while the data is still loading."""
        with self._lock:
            self.check_free()
            if self.uploads.arriving:
                raise UsageError("A file is still being uploaded. Ask when it is done.")
            if not self.has_data:
                raise UsageError(NO_DATA)
            if self._unread:
                self.read()
            turn = Turn(question.strip().encode(errors="replace").decode())
            turn.doing = "Waiting for the data"
            self._begin(turn, partial(self._answer, turn))

    def stop(self) -> None:
        with self._lock:
            if turn := self.turn:
                self._stop(turn)

    def decide(self, request_id: str, allowed: bool) -> None:
        with self._lock:
            if (turn := self.turn) and (request := turn.request) and request.id == request_id:
                request.allowed, turn.request = allowed, None
                request.decided.set()
                self.touch()

    def file(self, turn_id: str, name: str) -> Path | None:
        return next(
            (e.files.get(name) for e in self.entries if isinstance(e, Turn) and e.id == turn_id), None
        )

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for entry in self.entries:
                self._stop(entry)
            self._worker.submit(self._close_sandbox)
        self._worker.shutdown()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _stop(self, entry: Entry) -> None:
        if entry.done:
            return
        entry.stopping = True
        if entry is not self._running:
            entry.error, entry.done = STOPPED, True
        elif self._sandbox:
            self._sandbox.stop()
        if isinstance(entry, Turn) and entry.request:
            self.decide(entry.request.id, allowed=False)
        self.touch()

    def _begin(self, entry: Entry, work: Callable[[], None]) -> None:
        self.entries.append(entry)
        self.touch()
        self._worker.submit(self._run, entry, work)

    def _run(self, entry: Entry, work: Callable[[], None]) -> None:
        with self._lock:
            if entry.done:
                return
            self._running = entry
        try:
            work()
        except QuillError as error:
            entry.error = STOPPED if entry.stopping else self.uploads.without_folders(str(error))
            if error.report and isinstance(entry, Turn):
                entry.keep(error.report)
        except Exception:
            logging.getLogger(__name__).exception("A visitor's sandbox failed.")
            entry.error = _FAULT
        with self._lock:
            self._running, entry.done = None, True
            self.touch()

    def _load(self, reading: Reading) -> None:
        self._close_sandbox()
        reading.profile = self._opened().profile()

    def _answer(self, turn: Turn) -> None:
        turn.doing = "Starting"
        turn.keep(self._opened().ask(turn.question))

    def _opened(self) -> Sandbox:
        with self._lock:
            # With no data named, a sandbox would take the sample.
            if not self.has_data:
                raise UsageError(NO_DATA)
            self._sandbox = self._sandbox or self._new_sandbox()
            return self._sandbox

    def _new_sandbox(self) -> Sandbox:
        config = self._config
        docs = [*config.settings.docs, *self.uploads.paths("docs")]
        own: Options = {
            "data": config.settings.data if self.uses_offered else self.uploads.paths("data"),
            "docs": docs,
            "out": config.settings.out / self.folder.name
            if "out" in config.options
            else self.folder / "runs",
        }
        options: Options = {**config.options, **own}
        return Sandbox(
            on_event=self._watch, approve=self._approve, throttle=config.throttle, visitor=True, **options
        )

    def _close_sandbox(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            sandbox.close()

    def _watch(self, event: Event) -> None:
        with self._lock:
            if entry := self._running:
                entry.see(event)
                self.touch()
                # `Sandbox.ask` forgets a stop that came just before it.
                if entry.stopping:
                    self._stop(entry)

    def _approve(self, approval: Approval) -> bool:
        request = Request(approval)
        with self._lock:
            turn = self.turn
            if turn is None or turn.stopping:
                return False
            turn.request = request
            self.touch()
        request.decided.wait()
        return request.allowed
