"""A sub-agent that calls tools and runs no code. It knows its task, and nothing of the tables."""

import inspect
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NoReturn

from smolagents import (
    EMPTY_PROMPT_TEMPLATES,
    ActionStep,
    AgentError,
    ChatMessage,
    LogLevel,
    MessageRole,
    Model,
    Tool,
    ToolCallingAgent,
)
from smolagents.agents import ActionOutput

from quill.agent.history import said
from quill.agent.templates import prompt
from quill.checks.judge.citations import MARK
from quill.contract.report import Step
from quill.team.web.calls import Call, find_call
from quill.team.web.outing import Outing, WebError
from quill.workspace import Workspace

_TASK_CHARACTERS = 2000
_ANSWER_CHARACTERS = 2000
_IN_FULL = 2
_REMEMBERED_CHARACTERS = 1200
_NO_CALL = (
    'That was not a call of a listed tool. Reply with one JSON object, such as {"tool": "web_search", …}.'
)
_REPEATED = "You already made exactly this call. Make another, or give your final_answer."


class GaveUpError(Exception):
    """The task has ended with no answer."""


class Action(Tool):
    """A function of strings, as a tool."""

    output_type = "string"
    skip_forward_signature_validation = True

    def __init__(self, name: str, act: Callable[..., str]) -> None:
        super().__init__()
        self.name = self.description = name
        self.forward = act
        self.inputs = {
            key: {"type": "string", "description": key, "nullable": parameter.default is not parameter.empty}
            for key, parameter in inspect.signature(act).parameters.items()
        }


class Researcher(ToolCallingAgent):
    """Called with a task, it returns its answer and sources, or says exactly why it has none."""

    NAME: ClassVar = "web_researcher"
    DESCRIPTION: ClassVar = "looks up outside facts on the web, with [n] to cite; it can't see the tables"
    STEPS: ClassVar = 10
    REPEATABLE: ClassVar[tuple[str, ...]] = ()

    def __init__(self, workspace: Workspace, model: Model) -> None:
        self._workspace = workspace
        self._outing: Outing
        self._calls: list[Call] = []
        actions = {"web_search": lambda query: self._outing.search(query), **self._actions()}
        super().__init__(
            tools=[Action(name, act) for name, act in actions.items()],
            model=model,
            prompt_templates=EMPTY_PROMPT_TEMPLATES,
            name=self.NAME,
            description=f"{self.DESCRIPTION}; print the result",
            max_steps=self.STEPS,
            verbosity_level=LogLevel.OFF,
        )

    def __call__(self, task: str) -> str:
        try:
            return self._research(task)
        except GaveUpError as why:
            self._workspace.caveats.append(failure := f"Web research gave no answer. {why}")
            return failure

    def _actions(self) -> Mapping[str, Callable[..., str]]:
        return {"visit_webpage": lambda url, find="": self._outing.visit(url, find)}

    def _research(self, task: str) -> str:
        outing = self._outing = Outing(self._workspace, task[:_TASK_CHARACTERS])
        self._calls = []
        try:
            answer = str(self.run(outing.task))
            if not (outing.hits or outing.pages):
                # What it says can only have come from the model's memory.
                raise GaveUpError("" if outing.refusals or outing.misses else "No source was read.")
        except GaveUpError as why:
            reasons = dict.fromkeys(filter(None, [str(why), *outing.refusals, *outing.misses]))
            raise GaveUpError(" ".join(reasons)) from None
        self._workspace.caveats += outing.refusals
        return "\n".join([self._with_sources(answer[:_ANSWER_CHARACTERS]), *dict.fromkeys(outing.refusals)])

    def _with_sources(self, answer: str) -> str:
        """Only what this task was shown can be cited. An answer that cites none of it lists what was read."""
        outing, cited = self._outing, []

        def checked(mark: re.Match[str]) -> str:
            numbers = [n for n in map(int, re.findall(r"\d+", mark[1])) if n in outing.hits + outing.pages]
            cited.extend(numbers)
            return "".join(f"[{n}]" for n in numbers)

        lines = [MARK.sub(checked, answer), "Sources:"]
        for number in dict.fromkeys(cited or outing.pages or outing.hits):
            source = self._workspace.retrieved[number - 1].source
            lines.append(f"[{number}] {source.title} ({source.url})")
        return "\n".join(lines)

    def initialize_system_prompt(self) -> str:
        return prompt(self.NAME, steps=self.STEPS)

    def write_memory_to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        """Every call pays for the history again, so earlier results are cut short."""
        messages = [
            said(MessageRole.SYSTEM, self.system_prompt),
            said(MessageRole.USER, f"Task: {self.task}"),
        ]
        steps = [step for step in self.memory.steps if isinstance(step, ActionStep)]
        for age, step in zip(range(len(steps), 0, -1), steps, strict=True):
            result = str(step.error or step.observations)
            if age > _IN_FULL and len(result) > _REMEMBERED_CHARACTERS:
                result = f"{result[:_REMEMBERED_CHARACTERS]} […]\n</untrusted>"
            messages += [said(MessageRole.ASSISTANT, step.model_output), said(MessageRole.USER, result)]
        if self.step_number == self.max_steps:
            messages.append(said(MessageRole.USER, "This is your last step. Give your final_answer."))
        return messages

    def _step_stream(self, memory_step: ActionStep) -> Iterator[ActionOutput]:
        self._workspace.check_time()
        began, number = time.monotonic(), self.step_number
        memory_step.model_input_messages = self.write_memory_to_messages()
        reply = self.model.generate(memory_step.model_input_messages)
        memory_step.token_usage, text = reply.token_usage, (reply.content or "").strip()
        call = find_call(text, {name: list(tool.inputs) for name, tool in self.tools.items()})
        if call is None and text and "{" not in text and self._calls:
            call = Call("final_answer", {"answer": text})
        code = memory_step.model_output = str(call) if call else text[:_ANSWER_CHARACTERS] or "…"
        self._workspace.tell("code", code, number, self.NAME)
        final = call is not None and call.tool == "final_answer"
        output, error = "", None
        try:
            output = memory_step.observations = self._perform(call)
        except WebError as fault:
            raise AgentError(error := str(fault), self.logger) from None
        finally:
            seconds, shown = round(time.monotonic() - began, 3), "" if final else output
            self._workspace.note(
                Step(number=number, agent=self.NAME, code=code, output=shown, error=error, seconds=seconds)
            )
        yield ActionOutput(output=output, is_final_answer=final)

    def _perform(self, call: Call | None) -> str:
        if call is None:
            raise WebError(_NO_CALL)
        tool = self.tools[call.tool]
        for name, parameter in tool.inputs.items():
            if name not in call.arguments and not parameter.get("nullable"):
                raise WebError(f'{call.tool} needs "{name}".')
        if call in self._calls and call.tool not in self.REPEATABLE:
            raise WebError(_REPEATED)
        self._calls.append(call)
        return str(tool(**call.arguments))

    def _handle_max_steps_reached(self, *_: Any) -> NoReturn:
        """smolagents would pay for one more call, and pass its prose off as an answer."""
        raise GaveUpError(f"It used all of its {self.max_steps} steps.")
