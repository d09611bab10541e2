"""The interfaces through which the rest of the team takes part in the manager's work."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from quill.agent.model import ChatModel
from quill.contract.report import Draft
from quill.contract.requests import Completion

Tools = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Function:
    """A function that a model may call. It runs in the agent's process, and takes and returns JSON values."""

    name: str
    parameters: Sequence[str]
    description: str
    call: Callable[..., Any]
    is_agent: bool = False
    """It hands its one argument, `task`, to a model."""


class Member:
    """A specialist with a part in every question. It overrides the methods that it needs."""

    def functions(self, taken: Collection[str]) -> Sequence[Function]:
        """Return functions that are known only once a question has begun, with names outside `taken`."""
        return ()

    def briefing(self, question: str) -> str:
        """Return text to put before the question in the first prompt."""
        return ""

    def remark(self) -> str:
        """Return text to add to what the model is told of the step that has just run."""
        return ""

    def objection(self, question: str, draft: Draft, steps_left: int) -> str | None:
        """Return a reason to send back an answer that has passed all the checks."""
        return None

    def amend(self, draft: Draft) -> Draft:
        """Return the question's final draft, given the one that the manager reached, failed or not."""
        return draft


@dataclass(frozen=True)
class StepResult:
    """What one step of an agent came to."""

    reply: Completion
    code: str = ""
    output: str = ""
    error: str | None = None
    answer: object = None
    """The final answer, if the step gave one that stands."""


class Delegate(Protocol):
    """A sub-agent of Quill's own. It defines a step, and `adapter.SubAgent` runs the steps in a loop."""

    name: str
    description: str
    max_steps: int
    model: ChatModel
    functions: Sequence[Function]
    run_steps: Callable[[str], object]
    """Runs the loop on a task and returns the final answer. The adapter sets it."""

    def __call__(self, task: str) -> str:
        """Carry out a task for the manager's code."""

    def take_step(self, number: int, tools: Tools) -> StepResult:
        """Ask the model for one call, and make it."""

    def out_of_steps(self) -> BaseException:
        """Return the exception that ends a task whose steps have run out."""
