"""The web researcher: a sub-agent that calls tools and runs no code. It sees its task, and never the tables."""

import inspect
import re
import time
from collections.abc import Callable, Mapping, Sequence

from quill.agent.member import Function, StepResult, Tools
from quill.agent.model import ChatModel, assistant, system, user
from quill.agent.templates import prompt
from quill.channel import Channel
from quill.checks.judge.citations import MARK
from quill.contract.report import Step
from quill.contract.requests import ChatTurn
from quill.team.web.calls import Call, find_call
from quill.team.web.task import WebError, WebTask
from quill.workspace import Deadline, QuestionLog, Sources

_TASK_CHARACTERS = 2000
_ANSWER_CHARACTERS = 2000
_RESULTS_IN_FULL = 2
_OLDER_RESULT_CHARACTERS = 1200
_NO_CALL = (
    'That was not a call of a listed tool. Reply with one JSON object, such as {"tool": "web_search", …}.'
)
_REPEATED = "You already made exactly this call. Make another, or give your final_answer."


class GaveUpError(Exception):
    """The task has ended with no answer."""


class Researcher:
    """Called with a task, it returns its answer and sources, or says exactly why it has none."""

    name = "web_researcher"
    description = (
        "looks up outside facts on the web, with [n] to cite; it can't see the tables; print the result"
    )
    max_steps = 10
    repeatable: tuple[str, ...] = ()
    """The tools for which the same call twice makes sense."""

    def __init__(
        self, model: ChatModel, channel: Channel, sources: Sources, log: QuestionLog, deadline: Deadline
    ) -> None:
        self.model = model
        self.run_steps: Callable[[str], object]
        self._channel, self._sources, self._log, self._deadline = channel, sources, log, deadline
        self._task: WebTask
        self._calls: list[Call] = []
        self._history: list[tuple[str, str]] = []
        """Each step's call and its result."""
        actions = {"web_search": lambda query: self._task.search(query), **self._actions()}
        self._parameters = {
            name: inspect.signature(action).parameters
            for name, action in (actions | {"final_answer": lambda answer: answer}).items()
        }
        self.functions: Sequence[Function] = [
            Function(name, list(self._parameters[name]), name, action) for name, action in actions.items()
        ]

    def __call__(self, task: str) -> str:
        try:
            return self._research(task)
        except GaveUpError as why:
            self._log.caveats.append(failure := f"Web research gave no answer. {why}")
            return failure

    def take_step(self, number: int, tools: Tools) -> StepResult:
        """Ask the model for one call, and make it."""
        self._deadline.check()
        began = time.monotonic()
        reply = self.model.complete(self._messages())
        text = reply.text.strip()
        call = find_call(text, {name: list(parameters) for name, parameters in self._parameters.items()})
        if call is None and text and "{" not in text and self._calls:
            call = Call("final_answer", {"answer": text})
        code = str(call) if call else text[:_ANSWER_CHARACTERS] or "…"
        self._log.progress("code", code, number, self.name)
        is_final = call is not None and call.tool == "final_answer"
        output, error = "", None
        try:
            output = self._perform(call, tools)
        except WebError as fault:
            error = str(fault)
        finally:
            seconds, shown = round(time.monotonic() - began, 3), "" if is_final else output
            self._log.add_step(
                Step(number=number, agent=self.name, code=code, output=shown, error=error, seconds=seconds)
            )
        self._history.append((code, error or output))
        return StepResult(reply, code, output, error, output if is_final and not error else None)

    def out_of_steps(self) -> GaveUpError:
        return GaveUpError(f"It used all of its {self.max_steps} steps.")

    def _actions(self) -> Mapping[str, Callable[..., str]]:
        """Return the tools that this agent has besides `web_search` and `final_answer`."""
        return {"visit_webpage": lambda url, find="": self._task.visit(url, find)}

    def _research(self, text: str) -> str:
        """Carry out a task, and return the answer with its sources, or raise `GaveUpError`."""
        task = WebTask(str(text)[:_TASK_CHARACTERS], self._channel, self._sources, self._deadline)
        self._task, self._calls, self._history = task, [], []
        try:
            answer = str(self.run_steps(task.text))
            if not (task.hits or task.pages):
                # What it says can only have come from the model's memory.
                raise GaveUpError("" if task.refusals or task.misses else "No source was read.")
        except GaveUpError as why:
            reasons = dict.fromkeys(filter(None, [str(why), *task.refusals, *task.misses]))
            raise GaveUpError(" ".join(reasons)) from None
        self._log.caveats += task.refusals
        return "\n".join([self._with_sources(answer[:_ANSWER_CHARACTERS]), *dict.fromkeys(task.refusals)])

    def _with_sources(self, answer: str) -> str:
        """Drop citations of what this task was not shown, and list the sources cited, or else all that were read."""
        task, cited = self._task, []

        def checked(mark: re.Match[str]) -> str:
            numbers = [n for n in map(int, re.findall(r"\d+", mark[1])) if n in task.hits + task.pages]
            cited.extend(numbers)
            return "".join(f"[{n}]" for n in numbers)

        lines = [MARK.sub(checked, answer), "Sources:"]
        for number in dict.fromkeys(cited or task.pages or task.hits):
            source = self._sources.retrieved[number - 1].source
            lines.append(f"[{number}] {source.title} ({source.url})")
        return "\n".join(lines)

    def _messages(self) -> list[ChatTurn]:
        """Write the next prompt. Every call pays for the history again, so older results are cut short."""
        messages = [system(prompt(self.name, steps=self.max_steps)), user(f"Task: {self._task.text}")]
        for position, (call, result) in enumerate(self._history):
            if position < len(self._history) - _RESULTS_IN_FULL and len(result) > _OLDER_RESULT_CHARACTERS:
                result = f"{result[:_OLDER_RESULT_CHARACTERS]} […]\n</untrusted>"
            messages += [assistant(call), user(result)]
        if len(self._history) + 1 == self.max_steps:
            messages.append(user("This is your last step. Give your final_answer."))
        return messages

    def _perform(self, call: Call | None, tools: Tools) -> str:
        if call is None:
            raise WebError(_NO_CALL)
        for name, parameter in self._parameters[call.tool].items():
            if name not in call.arguments and parameter.default is parameter.empty:
                raise WebError(f'{call.tool} needs "{name}".')
        if call in self._calls and call.tool not in self.repeatable:
            raise WebError(_REPEATED)
        self._calls.append(call)
        return str(tools[call.tool](**call.arguments))
