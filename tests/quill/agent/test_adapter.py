"""What the adapter assumes of smolagents. When an upgrade fails one of these, `adapter.py` must follow."""

import inspect

import pytest
from smolagents import AgentError, CodeAgent, MultiStepAgent, ToolCallingAgent

from quill.agent.adapter import STEP_METHOD, Manager, SubAgent
from quill.agent.member import Function, StepResult
from quill.contract.requests import Completion


def overridden(ours, theirs):
    return {
        name for name in vars(ours) if not name.startswith("__") and callable(getattr(theirs, name, None))
    }


def test_only_three_private_methods_are_replaced():
    replaced = overridden(Manager, CodeAgent) | overridden(SubAgent, ToolCallingAgent)
    private = {name for name in replaced if name.startswith("_")}
    assert private == {STEP_METHOD, "_generate_planning_step", "_validate_final_answer"}


@pytest.mark.parametrize(("ours", "theirs"), [(Manager, CodeAgent), (SubAgent, ToolCallingAgent)])
def test_each_replaced_method_has_the_librarys_parameters(ours, theirs):
    def parameters(owner, name):
        return list(inspect.signature(getattr(owner, name)).parameters)

    names = overridden(ours, theirs)
    assert {STEP_METHOD, "provide_final_answer", "initialize_system_prompt"} <= names
    assert {name: parameters(ours, name) for name in names} == {
        name: parameters(theirs, name) for name in names
    }


class Counter:
    """A sub-agent whose first step fails, and whose third gives the answer."""

    name, description, model = "counter", "counts", None
    functions = [Function("double", ["number"], "doubles", lambda number: 2 * number)]

    def __init__(self, max_steps):
        self.max_steps = max_steps

    def take_step(self, number, tools):
        reply = Completion(text="…", input_tokens=10)
        answer = tools["double"](number=number) if number == 3 else None
        return StepResult(reply, error="Not yet." if number == 1 else None, answer=answer)

    def out_of_steps(self):
        return TimeoutError()


def test_the_loop_goes_on_after_an_error_and_ends_at_an_answer():
    agent = SubAgent(Counter(max_steps=5))
    assert isinstance(agent, MultiStepAgent) and agent.run("Count.") == "6"
    assert [isinstance(step.error, AgentError) for step in agent.memory.steps[1:]] == [True, False, False]
    assert agent.monitor.get_total_token_counts().input_tokens == 30


def test_running_out_of_steps_raises_instead_of_calling_the_model():
    with pytest.raises(TimeoutError):
        SubAgent(Counter(max_steps=2)).run("Count.")
