"""The state of one sandbox: its kernel, the question's deadline and log, and the sources that can be cited.

`quill.assembly` hands each member of the team only the parts that it needs.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from quill.channel import Channel, QuestionOver
from quill.checks.judge.citations import Retrieved
from quill.contract.limits import Limits
from quill.contract.messages import Ask, Progress, Start
from quill.contract.report import Draft, Source, Step
from quill.contract.tables import DataProfile
from quill.kernel.client import Kernel

_PROGRESS_CHARACTERS = 4000


class Deadline:
    """Ends a question that the user has stopped, or that has run past its time limit."""

    def __init__(self, limits: Limits, channel: Channel | None) -> None:
        self._limits, self._channel = limits, channel
        self._expiry = float("inf")

    @contextmanager
    def running(self) -> Iterator[None]:
        self._expiry = self._now() + self._limits.timeout
        try:
            yield
        finally:
            self._expiry = float("inf")

    def check(self) -> None:
        """Raise `QuestionOver` if the question must end. Every long wait calls this often."""
        if self._channel and self._channel.stopped.is_set():
            raise QuestionOver("Stopped before there was an answer.")
        if self._now() > self._expiry:
            raise QuestionOver(self._limits.out_of_time)

    def _now(self) -> float:
        # The launcher times the waits on the gateway, because only it knows which of them count.
        return time.monotonic() - (self._channel.waited if self._channel else 0)


class QuestionLog:
    """Collects the current question's steps and caveats for the report, and shows progress to the user."""

    def __init__(self, channel: Channel | None) -> None:
        self._channel = channel
        self.steps: list[Step] = []
        self.caveats: list[str] = []

    def clear(self) -> None:
        self.steps, self.caveats = [], []

    def progress(
        self,
        event: Literal["status", "plan", "code", "output", "error"],
        text: str,
        step: int = 0,
        agent: str = "manager",
    ) -> None:
        if self._channel:
            self._channel.send(
                Progress(event=event, agent=agent, step=step, text=text[:_PROGRESS_CHARACTERS])
            )

    def status(self, text: str) -> None:
        self.progress("status", text)

    def add_step(self, step: Step) -> None:
        """Keep a finished step for the report, and show its output and error."""
        self.steps.append(step)
        if step.output:
            self.progress("output", step.output, step.number, step.agent)
        if step.error:
            self.progress("error", step.error, step.number, step.agent)

    def failure(self, reason: str) -> Draft:
        """Return the draft of a question that failed, with the steps so far."""
        return Draft(status="failed", error=reason, steps=self.steps)


class Sources:
    """The passages and pages that the model was shown in this conversation. It cites the n-th as `[n]`."""

    def __init__(self) -> None:
        self.retrieved: list[Retrieved] = []

    def add(self, source: Source, text: str) -> int:
        """Keep a text, unless it is already here, and return its number."""
        item = Retrieved(source, text)
        if item not in self.retrieved:
            self.retrieved.append(item)
        return self.retrieved.index(item) + 1


class Workspace(ExitStack):
    """Starts the kernel, and on exit closes it and whatever else was entered into this stack."""

    def __init__(self, start: Start, channel: Channel | None, loaded: DataProfile | None = None) -> None:
        super().__init__()
        self.start, self.channel = start, channel
        self.outputs = Path(start.outputs)
        self.deadline = Deadline(start.limits, channel)
        self.log = QuestionLog(channel)
        self.sources = Sources()
        self.asked = Ask(question="")
        """The launcher's message that began the current question."""
        self.kernel = Kernel(start, self.log.status, self.deadline.check, loaded)
        self.callback(self.kernel.close)

    @contextmanager
    def question(self) -> Iterator[None]:
        """Start a question's clock, with no output files, steps or caveats left from the one before."""
        self.log.clear()
        self.kernel.begin()
        with self.deadline.running():
            yield
