"""The one module that imports smolagents. It fits Quill's agents, tools and models to the library's classes.

smolagents runs the loop, and Quill supplies each step. That rests on three private methods, which
`tests/quill/agent/test_adapter.py` holds to their contract: `_step_stream`, `_generate_planning_step` and
`_validate_final_answer`.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NoReturn

from smolagents import (
    EMPTY_PROMPT_TEMPLATES,
    ActionStep,
    AgentError,
    ChatMessage,
    CodeAgent,
    LogLevel,
    MessageRole,
    Model,
    MultiStepAgent,
    PlanningStep,
    Timing,
    TokenUsage,
    Tool,
    ToolCallingAgent,
)
from smolagents.agents import ActionOutput

from quill.agent.analyst import Analyst, Question
from quill.agent.member import Delegate, Function, StepResult
from quill.agent.model import ChatModel, Schema, alternating, data_url
from quill.contract.report import Draft, QuillReport, Step
from quill.contract.requests import ChatTurn, Completion

__all__ = ["STEP_METHOD", "ChannelModel", "Manager", "Model", "MultiStepAgent", "SubAgent", "Tool"]

STEP_METHOD = "_step_stream"
"""The method of `Manager` and `SubAgent` that a trace shows as one step."""

_STEPS_BEFORE_PLANNING = 3
_ROLES: dict[str, Literal["system", "assistant"]] = {
    "system": "system",
    "assistant": "assistant",
    "tool-call": "assistant",
}


class Manager(CodeAgent):
    """The manager as a smolagents `CodeAgent`, whose `run` returns the checked draft of a report."""

    def __init__(
        self,
        analyst: Analyst,
        delegates: Sequence[Delegate],
        *,
        max_steps: int,
        planning_interval: int | None,
        model: Model | None = None,
        extra_tools: Sequence[Tool] = (),
        managed_agents: Sequence[MultiStepAgent] = (),
        final_answer_checks: Sequence[Callable[..., object]] = (),
    ) -> None:
        self.analyst = analyst
        sub_agents = {delegate.name: SubAgent(delegate) for delegate in delegates}
        own_tools = [FunctionTool(f) for f in analyst.functions if f.name not in sub_agents]
        super().__init__(
            tools=[*own_tools, *extra_tools],
            managed_agents=[*sub_agents.values(), *managed_agents],
            model=model or ChannelModel(analyst.model, "analyst"),
            executor=_Executor(analyst),
            prompt_templates=EMPTY_PROMPT_TEMPLATES,
            instructions=analyst.instructions,
            max_steps=max_steps,
            planning_interval=planning_interval,
            final_answer_checks=list(final_answer_checks),
            verbosity_level=LogLevel.OFF,
        )
        for agent in managed_agents:
            agent.step_callbacks.register(ActionStep, self._log_managed_step)

    def run(
        self,
        task: str,
        stream: bool = False,
        reset: bool = True,
        images: Sequence[Any] | None = None,
        additional_args: dict[str, Any] | None = None,
        max_steps: int | None = None,
        return_full_result: bool | None = None,
    ) -> Draft:
        """Answer a question. The draft's status is `failed` if no answer passed the checks.

        With `reset=False` the question is a follow-up. `images` go to the model with the question, and
        `additional_args` become variables of its code.
        """
        if stream:
            raise ValueError("Quill's manager can't stream. Register `step_callbacks` to follow its steps.")
        if return_full_result or self.return_full_result:
            raise ValueError(
                "Quill's manager returns no RunResult. The draft that it returns has every step."
            )
        analyst = self.analyst
        if reset:
            analyst.history.clear()
        analyst.instructions, analyst.functions = self.instructions, list(self._functions())
        question = Question(task, max_steps or self.max_steps, images or (), list(additional_args or ()))
        return analyst.answer(question, partial(self.run_steps, question, additional_args))

    def run_steps(self, question: Question, variables: dict[str, Any] | None = None) -> None:
        """Run smolagents' loop on a question that the analyst has begun."""
        self.analyst.model = SmolagentsModel(self.model)
        super().run(question.text, additional_args=variables, max_steps=question.max_steps)

    @property
    def planning_interval(self) -> int | None:
        """smolagents also plans before step 1. Unless an interval was asked for, a short question never plans."""
        if self._planning_interval is None:
            return _STEPS_BEFORE_PLANNING if self.step_number > 1 else None
        return self._planning_interval or None

    @planning_interval.setter
    def planning_interval(self, interval: int | None) -> None:
        self._planning_interval = interval

    def initialize_system_prompt(self) -> str:
        """Leave smolagents' prompt empty: the analyst writes one for each question."""
        return ""

    def provide_final_answer(self, task: str) -> NoReturn:
        """Fail when the steps run out. smolagents would pay for one more call, and return its prose unchecked."""
        raise self.analyst.out_of_steps()

    def _generate_planning_step(self, task: str, is_first_step: bool, step: int) -> Iterator[PlanningStep]:
        began = time.time()
        reply = _chat_message(self.analyst.plan() or Completion(text=""))
        yield PlanningStep([], reply, reply.content, Timing(began), reply.token_usage)

    def _step_stream(self, memory_step: ActionStep) -> Iterator[ActionOutput]:
        checks = [partial(self._apply_check, check) for check in self.final_answer_checks]
        yield _finish_step(self, memory_step, self.analyst.take_step(checks))

    def _validate_final_answer(self, final_answer: object) -> None:
        """Do nothing: the checks ran within the step, where `python -O` can't skip them."""

    def _apply_check(self, check: Callable[..., object], answer: QuillReport) -> None:
        if not check(answer, self.memory, agent=self):
            raise ValueError(f"It did not pass the check {getattr(check, '__name__', check)}.")

    def _functions(self) -> Iterator[Function]:
        for name, tool in self.tools.items():
            if name != "final_answer":
                yield Function(name, list(tool.inputs), tool.description, tool)
        for name, agent in self.managed_agents.items():
            yield Function(name, ["task"], agent.description, partial(_delegate, agent), is_agent=True)

    def _log_managed_step(self, step: ActionStep, agent: MultiStepAgent) -> None:
        """Show and keep a step of one of the caller's sub-agents, as Quill's own do for themselves."""
        number, code, log = step.step_number, str(step.model_output or ""), self.analyst.log
        log.progress("code", code, number, agent.name)
        error = str(step.error) if step.error else None
        log.add_step(
            Step(number=number, agent=agent.name, code=code, output=step.observations or "", error=error)
        )


def _delegate(agent: MultiStepAgent, task: str) -> object:
    """Pass a sub-agent its task alone. Any other argument would reach `run`, and could raise its step limit."""
    return agent(str(task))


class _Executor:
    """Takes the place of smolagents' own interpreter, since the analyst runs its code in the kernel."""

    def __init__(self, analyst: Analyst) -> None:
        self.send_variables = analyst.executor.send_variables

    def send_tools(self, tools: dict[str, Any]) -> None:
        """Do nothing: the analyst was given the tools for its prompt, before the loop began."""


class SubAgent(ToolCallingAgent):
    """One of Quill's sub-agents as a smolagents `ToolCallingAgent`."""

    def __init__(self, delegate: Delegate) -> None:
        self._delegate = delegate
        super().__init__(
            tools=list(map(FunctionTool, delegate.functions)),
            model=ChannelModel(delegate.model, getattr(delegate.model, "role", delegate.name)),
            prompt_templates=EMPTY_PROMPT_TEMPLATES,
            name=delegate.name,
            description=delegate.description,
            max_steps=delegate.max_steps,
            verbosity_level=LogLevel.OFF,
        )
        delegate.model, delegate.run_steps = SmolagentsModel(self.model), self.run

    def __call__(self, task: str) -> str:
        return self._delegate(task)

    def initialize_system_prompt(self) -> str:
        return ""

    def provide_final_answer(self, task: str) -> NoReturn:
        raise self._delegate.out_of_steps()

    def _step_stream(self, memory_step: ActionStep) -> Iterator[ActionOutput]:
        yield _finish_step(self, memory_step, self._delegate.take_step(self.step_number, self.tools))


def _finish_step(agent: MultiStepAgent, step: ActionStep, result: StepResult) -> ActionOutput:
    """Copy a step's result into smolagents' memory, where callbacks, checks and traces read it."""
    step.model_output_message = _chat_message(result.reply)
    step.model_output, step.token_usage = result.reply.text, step.model_output_message.token_usage
    step.code_action, step.observations, step.action_output = result.code, result.output, result.answer
    if result.error:
        raise AgentError(result.error, agent.logger)
    # smolagents tries to import torch for any answer that is not a string.
    return ActionOutput(output=str(result.answer), is_final_answer=result.answer is not None)


class FunctionTool(Tool):
    """A `Function` as a smolagents `Tool`."""

    output_type = "any"
    skip_forward_signature_validation = True

    def __init__(self, function: Function) -> None:
        super().__init__()
        self.name, self.description, self.forward = function.name, function.description, function.call
        self.inputs = {name: {"type": "any", "description": name} for name in function.parameters}


class ChannelModel(Model):
    """One of the gateway's models as a smolagents `Model`."""

    def __init__(self, model: ChatModel, role: str) -> None:
        super().__init__(model_id=role)
        self._model = model

    def generate(
        self,
        messages: list[ChatMessage],
        stop_sequences: list[str] | None = None,
        response_format: dict[str, Any] | None = None,
        **_: object,
    ) -> ChatMessage:
        schema = response_format["json_schema"]["schema"] if response_format else None
        return _chat_message(self._model.complete(list(map(_turn, messages)), stop_sequences or (), schema))


class SmolagentsModel:
    """A smolagents `Model` as a `ChatModel`, so that it can be the caller's own, and its calls can be traced."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def complete(
        self, messages: Sequence[ChatTurn], stop: Sequence[str] = (), schema: Schema | None = None
    ) -> Completion:
        options: dict[str, object] = {"stop_sequences": list(stop)} if stop else {}
        if schema:
            named = {"name": "reply", "schema": schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": named}
        reply = self._model.generate(list(map(_input_message, alternating(messages))), **options)
        if isinstance(reply.raw, Completion):
            return reply.raw
        usage = reply.token_usage or TokenUsage(0, 0)
        return Completion(
            text=reply.content or "", input_tokens=usage.input_tokens, output_tokens=usage.output_tokens
        )


def _chat_message(reply: Completion) -> ChatMessage:
    usage = TokenUsage(reply.input_tokens, reply.output_tokens)
    return ChatMessage(role=MessageRole.ASSISTANT, content=reply.text, token_usage=usage, raw=reply)


def _input_message(turn: ChatTurn) -> ChatMessage:
    images = [{"type": "image_url", "image_url": {"url": url}} for url in turn.images]
    return ChatMessage(role=MessageRole(turn.role), content=[{"type": "text", "text": turn.text}, *images])


def _turn(message: ChatMessage) -> ChatTurn:
    content = message.content or ""
    parts: list[Any] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    images = [
        data_url(part["image"]) if part["type"] == "image" else part["image_url"]["url"]
        for part in parts
        if part["type"] != "text"
    ]
    text = "\n\n".join(part["text"] for part in parts if part["type"] == "text")
    return ChatTurn(role=_ROLES.get(MessageRole(message.role).value, "user"), text=text, images=images)
