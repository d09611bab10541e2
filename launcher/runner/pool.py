"""Answers questions side by side, within one budget and one back-off."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import cast

from launcher.boundary.inputs import NO_INPUTS, Inputs
from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.errors import QuillError, UnavailableError, UsageError
from launcher.events import Event, EventHandler, ignore
from launcher.image.capacity import sandboxes_that_fit
from launcher.providers.throttle import Throttle
from launcher.runner.jobs import Job
from launcher.runner.journal import Journal
from launcher.runner.outcome import Outcome
from launcher.runs.signature import signature
from launcher.sandbox import Sandbox

MOST_FAULTS_AT_FIRST, MOST_FAULTS_LATER = 3, 10
"""How many questions in a row may fail for one reason, before and after any has finished."""
_TICK_SECONDS = 0.1


class _Halted(QuillError):
    """Ends a running question from inside its own thread."""


@dataclass(frozen=True)
class RunnerConfig:
    jobs: int | None = 1
    """None for as many as fit the engine."""
    budget: int | None = None
    """Tokens for the whole batch. Once they are spent, no model call starts."""
    options: Options = field(default_factory=Options)
    """For every `Sandbox`."""


@dataclass
class _Worker:
    """One thread's current question, and the sandbox that it keeps for the next on the same data."""

    job: Job | None = None
    sandbox: Sandbox | None = None

    def sandbox_like(self, new: Sandbox) -> Sandbox:
        """Return the kept sandbox, reset, if it has the settings and files of `new`. Otherwise keep `new`."""
        kept = self.sandbox
        if kept and (kept.settings, kept.inputs) == (new.settings, new.inputs) and kept.reset():
            return kept
        self.close()
        self.sandbox = new
        return new

    def close(self) -> None:
        if self.sandbox:
            with self.sandbox:
                self.sandbox = None


class Runner:
    def __init__(
        self,
        config: RunnerConfig,
        journal: Journal,
        on_outcome: Callable[[Outcome, bool], None] = lambda outcome, resumed: None,
        on_event: EventHandler = ignore,
    ) -> None:
        self._config, self._journal, self._on_outcome, self._on_event = config, journal, on_outcome, on_event
        self.throttle = Throttle()
        self.halt: QuillError | None = None
        """Why the batch ended early, if it did."""
        self.tokens = journal.tokens
        self._lock = threading.Lock()
        self._running: set[Sandbox] = set()
        self._spending: dict[str, int] = {}
        """The tokens of each running question so far, by its id."""
        self._inputs = NO_INPUTS
        self._outcomes: dict[str, Outcome] = {}
        self._repeated_faults: list[str] = []
        self._most_faults = MOST_FAULTS_AT_FIRST
        self._abandoned = False

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        """One outcome for each job, in their order. On Ctrl-C, every sandbox is removed first."""
        # Those that crashed before go last, so that they can't end the batch early at the same place again.
        waiting = deque(sorted(jobs, key=lambda job: job.id in self._journal.crashed))
        ended = [threading.Event() for _ in range(min(self._config.jobs or self._jobs_that_fit(), len(jobs)))]
        started = []
        try:
            for event in ended:
                threading.Thread(target=self._work, args=(waiting, event), daemon=True).start()
                started.append(event)
            for event in started:
                event.wait()
        finally:
            self._abandon(started)
        return [self._outcomes.get(job.id) or Outcome(id=job.id, status="skipped") for job in jobs]

    def _jobs_that_fit(self) -> int:
        settings = resolve(self._config.options)
        return sandboxes_that_fit(settings.backend, settings.limits)

    def _abandon(self, workers: list[threading.Event]) -> None:
        """A sandbox forgets a `stop` that comes before its question, so it is repeated."""
        self._abandoned = True
        while busy := [worker for worker in workers if not worker.is_set()]:
            with self._lock:
                for sandbox in self._running:
                    sandbox.stop()
            busy[0].wait(_TICK_SECONDS)

    def _work(self, waiting: deque[Job], ended: threading.Event) -> None:
        try:
            with closing(_Worker()) as worker:
                while not self._abandoned and (job := self._next(waiting)):
                    outcome, resumed = self._run_job(job, worker)
                    self._outcomes[job.id] = outcome
                    if outcome.status != "skipped":
                        self._on_outcome(outcome, resumed)
        except OSError as error:
            self.halt = QuillError(f"The batch's progress can't be saved: {error.strerror}.")
        finally:
            ended.set()

    def _next(self, waiting: deque[Job]) -> Job | None:
        with self._lock:
            return waiting.popleft() if waiting else None

    def _run_job(self, job: Job, worker: _Worker) -> tuple[Outcome, bool]:
        """After a halt the rest are still looked up, since an earlier run may have finished them."""
        if self.halt and not self._journal.resumed:
            return Outcome(id=job.id, status="skipped"), False
        worker.job, thread = job, threading.current_thread()

        def watch(event: Event) -> None:
            self._on_event(event)
            if threading.current_thread() is thread and worker.job:
                self._check(worker.job, event)

        try:
            options = cast(Options, {**self._config.options, **job.options})
            sandbox = Sandbox(on_event=watch, throttle=self.throttle, **options)
            sandbox.inputs = self._shared(sandbox.inputs)
            name = signature(sandbox.settings, sandbox.inputs, job.question.strip())
        except Exception as error:
            return self._after_fault(job, error), False
        if earlier := self._journal.finished(job.id, name):
            return earlier, True
        if self.halt or self.out_of_budget():
            return Outcome(id=job.id, status="skipped"), False
        self._journal.begin(name)
        outcome = self._ask(worker, sandbox, job)
        self._journal.record(name, outcome)
        return outcome, False

    def _shared(self, inputs: Inputs) -> Inputs:
        """Questions in a row on the same, unchanged files share one reading of them for their hashes."""
        if (last := self._inputs) == inputs:
            with suppress(UsageError):
                last.check_unchanged()
                return last
        self._inputs = inputs
        return inputs

    def _ask(self, worker: _Worker, sandbox: Sandbox, job: Job) -> Outcome:
        with self._lock:
            self._spending[job.id] = 0
        try:
            sandbox = worker.sandbox_like(sandbox)
            with self._lock:
                self._running.add(sandbox)
            outcome = Outcome.of(job.id, sandbox.ask_once(job.question, keep=True))
        except Exception as error:
            outcome = self._after_fault(job, error)
        if self._abandoned and outcome.status in ("failed", "crashed"):
            outcome = outcome.model_copy(update={"status": "skipped"})
        with self._lock:
            self._running.discard(sandbox)
            del self._spending[job.id]
            self.tokens += outcome.tokens
            if outcome.finished and not outcome.reused:
                self._repeated_faults, self._most_faults = [], MOST_FAULTS_LATER
        return outcome

    def _check(self, job: Job, event: Event) -> None:
        with self._lock:
            self._spending[job.id] = max(self._spending[job.id], event.tokens)
        if self._abandoned:
            raise _Halted("Interrupted.")
        if event.kind == "thinking" and self.out_of_budget():
            raise _Halted(str(self.halt))

    def charge(self, tokens: int) -> None:
        """Count tokens that were spent outside the sandboxes."""
        with self._lock:
            self.tokens += tokens

    def out_of_budget(self) -> bool:
        budget = self._config.budget
        with self._lock:
            spent = budget is not None and self.tokens + sum(self._spending.values()) >= budget
        if spent:
            self.halt = self.halt or QuillError(f"The budget of {budget:,} tokens is spent. Raise --budget.")
        return spent

    def _after_fault(self, job: Job, error: Exception) -> Outcome:
        """Whatever went wrong with one question, the others go on, unless they keep failing alike."""
        known = isinstance(error, QuillError)
        reason = str(error) if known else f"{type(error).__name__}: {error}"
        if isinstance(error, UnavailableError):
            with self._lock:
                self._repeated_faults = (
                    [*self._repeated_faults, reason] if reason in self._repeated_faults else [reason]
                )
                if len(self._repeated_faults) >= self._most_faults and not self.halt:
                    self.halt = UnavailableError(f"Stopped, since every question fails alike. {reason}")
        report = error.report if isinstance(error, QuillError) else None
        outcome = Outcome.of(job.id, report) if report else Outcome(id=job.id, status="crashed")
        status = "skipped" if isinstance(error, _Halted) else "crashed"
        return outcome.model_copy(update={"status": status, "error": reason})
