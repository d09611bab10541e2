"""What the team shares for one conversation: the channel, the kernel, the data and the question's notes."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

from quill.channel import Channel, QuestionOver
from quill.checks.judge.citations import Retrieved
from quill.contract.messages import Progress, Start, Team
from quill.contract.report import Draft, Source, Step
from quill.kernel.client import Kernel

current: ContextVar["Workspace | None"] = ContextVar("workspace", default=None)
"""How `build_quill` and `make_model` find the sandbox that they run in."""

_PROGRESS_CHARACTERS = 4000


class Workspace:
    def __init__(self, start: Start, channel: Channel | None) -> None:
        self.start = start
        self.channel = channel
        self.team = start.team or Team()
        self.outputs = Path(start.outputs)
        self.steps: list[Step] = []
        """Every agent's, for this question."""
        self.caveats: list[str] = []
        """What a member of the team wants this question's report to say."""
        self.retrieved: list[Retrieved] = []
        """The conversation's passages and pages. The model is shown the n-th as `[n]`."""
        self.openings: list[Callable[[], None]] = []
        """Called as each question begins, before its first prompt is written."""
        self.owned = ExitStack()
        """What members keep open for the conversation."""
        self._deadline = float("inf")
        self.kernel = Kernel(start, lambda text: self.tell("status", text), self.check_time)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        with self.owned:
            self.kernel.close()

    @contextmanager
    def question(self) -> Iterator[None]:
        """Start a question's clock, with no files or notes left from the one before."""
        self.steps, self.caveats = [], []
        self.kernel.begin()
        self._deadline = self._own_time() + self.start.limits.timeout
        try:
            for opening in self.openings:
                opening()
            yield
        finally:
            self._deadline = float("inf")

    def check_time(self) -> None:
        """End the question if it was stopped or has run too long."""
        if self.channel and self.channel.stopped.is_set():
            raise QuestionOver("Stopped before there was an answer.")
        if self._own_time() > self._deadline:
            raise QuestionOver(self.start.limits.out_of_time)

    def tell(
        self,
        event: Literal["status", "plan", "code", "output", "error"],
        text: str,
        step: int = 0,
        agent: str = "manager",
    ) -> None:
        if self.channel:
            self.channel.send(Progress(event=event, agent=agent, step=step, text=text[:_PROGRESS_CHARACTERS]))

    def note(self, step: Step) -> None:
        """Keep a finished step for the report, and show how it went."""
        self.steps.append(step)
        if step.output:
            self.tell("output", step.output, step.number, step.agent)
        if step.error:
            self.tell("error", step.error, step.number, step.agent)

    def cite(self, source: Source, text: str) -> int:
        """Keep what was retrieved, and return the `n` of its `[n]`."""
        item = Retrieved(source, text)
        if item not in self.retrieved:
            self.retrieved.append(item)
        return self.retrieved.index(item) + 1

    def with_caveats(self, draft: Draft) -> Draft:
        """Add those that came after the answer was checked."""
        caveats = list(dict.fromkeys([*draft.caveats, *self.caveats]))
        return draft if draft.status == "failed" else draft.model_copy(update={"caveats": caveats})

    def failure(self, reason: str) -> Draft:
        return Draft(status="failed", error=reason, steps=self.steps)

    def _own_time(self) -> float:
        """Waits on the gateway are the launcher's to count: only it knows which of them are free."""
        return time.monotonic() - (self.channel.waited if self.channel else 0)
