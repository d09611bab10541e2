"""smolagents' loop, with Quill's prompts, planning and checks."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from smolagents import (
    EMPTY_PROMPT_TEMPLATES,
    ActionStep,
    AgentError,
    AgentExecutionError,
    AgentParsingError,
    ChatMessage,
    CodeAgent,
    LogLevel,
    MessageRole,
    PlanningStep,
    Timing,
)
from smolagents.agents import ActionOutput
from smolagents.models import CODEAGENT_RESPONSE_FORMAT

from quill.agent import history
from quill.agent.executor import KernelExecutor
from quill.agent.replies import END_OF_CODE, split_reply
from quill.agent.templates import prompt
from quill.channel import QuestionOver
from quill.contract.report import Draft, QuillReport, Step
from quill.kernel.feedback.imports import ALLOWED
from quill.tables import caveats
from quill.tables.describe import describe
from quill.workspace import Workspace

Check = Callable[..., object]
"""As in smolagents: called with the answer, the memory and `agent=`. It raises, or returns False, to refuse."""

_STEPS_BEFORE_PLANNING = 3
_NO_CODE = (
    "Your reply had no code, so nothing happened. Reply with one ```python block; answer with final_answer()."
)
_CUT_OFF = "Your reply was cut off at the length limit, so it was not run. Write shorter code."
_REPEATED = "You already ran exactly this code, so it was not run again. Change it, or give your answer."


class Manager(CodeAgent):
    """`run(question)` returns a `Draft`, whose status is `failed` if there is no checked answer."""

    def __init__(self, workspace: Workspace, checks: Sequence[Check], **options: Any) -> None:
        self._workspace = workspace
        self._executor = KernelExecutor(workspace)
        self._turns: list[history.Turn] = []
        self._system = self._question = ""
        self._planned_reply: ChatMessage | None = None
        self._repeated = False
        self.draft: Draft
        """The answer that passed Quill's own checks, for the checks that follow."""
        self.briefings: list[Callable[[str], str]] = []
        """Each gives text that goes with a question, such as the definitions that it needs."""
        self.amendments: list[Callable[[Draft], Draft]] = []
        """Each has the last word on a question's draft."""
        super().__init__(
            executor=self._executor,
            prompt_templates=EMPTY_PROMPT_TEMPLATES,
            additional_authorized_imports=list(ALLOWED),
            max_steps=workspace.start.limits.max_steps,
            verbosity_level=LogLevel.OFF,
            final_answer_checks=[self._review, *checks],
            **options,
        )

    def run(self, task: str, reset: bool = True, additional_args: dict[str, Any] | None = None) -> Draft:
        """With `reset=False` the question is a follow-up."""
        if reset:
            self._turns = []
        self._executor.begin(task)
        self._planned_reply, self._repeated = None, False
        try:
            with self._workspace.question():
                self._system = self._system_prompt_for(task)
                briefings = (briefing(task) for briefing in self.briefings)
                self._question = "\n\n".join([*filter(None, briefings), f"Question: {task}"])
                super().run(task, reset=True, additional_args=additional_args)
            draft = self.draft.model_copy(update={"steps": self._workspace.steps})
        except QuestionOver as reason:
            draft = self._workspace.failure(str(reason))
        for amend in self.amendments:
            draft = amend(draft)
        self._turns.append(history.Turn(task, draft))
        return draft

    def initialize_system_prompt(self) -> str:
        return self._system

    def _system_prompt_for(self, question: str) -> str:
        members = {**self.tools, **self.managed_agents}
        del members["final_answer"]
        # Small models copy the examples' table unless the real call is the last thing that they read.
        profile = self._workspace.kernel.profile
        few, small = len(profile.tables) <= 3, all(table.rows <= 1_000_000 for table in profile.tables)
        return prompt(
            "system",
            structured=self._use_structured_outputs_internally,
            tools=[
                f"{name}({'task' if name in self.managed_agents else ', '.join(member.inputs)}): {member.description}"
                for name, member in members.items()
            ],
            instructions=self.instructions,
            tables=describe(profile, question),
            loadable=[table.name for table in profile.tables] if few and small else [],
        )

    def write_memory_to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        return [
            history.said(MessageRole.SYSTEM, self._system),
            *history.earlier(self._turns),
            history.said(MessageRole.USER, self._question),
            *history.current(self.memory.steps),
        ]

    @property
    def planning_interval(self) -> int | None:
        """smolagents plans before step 1 too. Unless an interval was asked for, a simple question skips that."""
        if self._interval is None:
            return _STEPS_BEFORE_PLANNING if self.step_number > 1 else None
        return self._interval or None

    @planning_interval.setter
    def planning_interval(self, interval: int | None) -> None:
        self._interval = interval

    def _generate_planning_step(self, task: str, is_first_step: bool, step: int) -> Iterator[PlanningStep]:
        began = time.time()
        request = history.said(MessageRole.USER, prompt("plan", steps_left=self.max_steps - step + 1))
        messages = [*self.write_memory_to_messages(), request]
        self._executor.warm_up()
        reply = self.model.generate(messages, stop_sequences=[END_OF_CODE])
        plan, code = split_reply(reply.content or "", structured=False)
        # Models often go straight on to the next step's code, which then costs no second call.
        self._planned_reply = reply if code else None
        if plan:
            self._workspace.tell("plan", plan)
        yield PlanningStep(messages, reply, "" if code else plan, Timing(began), reply.token_usage)

    def _step_stream(self, memory_step: ActionStep) -> Iterator[ActionOutput]:
        self._workspace.check_time()
        code = self._next_code(memory_step)
        self._refuse_a_repeat(code)
        refusal = None
        try:
            result = self._executor(code)
            memory_step.observations, memory_step.action_output = result.logs, result.output
            if error := self._executor.step.error:
                raise AgentExecutionError(f"Error:\n{error}", self.logger)
            if result.is_final_answer and (refusal := self._refusal(result.output)):
                raise AgentError(refusal, self.logger)
        finally:
            step = self._executor.step
            self._workspace.note(step.model_copy(update={"error": refusal}) if refusal else step)
        yield ActionOutput(output=result.output, is_final_answer=result.is_final_answer)

    def _next_code(self, memory_step: ActionStep) -> str:
        structured = self._use_structured_outputs_internally
        messages = memory_step.model_input_messages = self.write_memory_to_messages()
        reply, self._planned_reply = self._planned_reply, None
        if reply is None:
            shape = (
                {"response_format": CODEAGENT_RESPONSE_FORMAT}
                if structured
                else {"stop_sequences": [END_OF_CODE]}
            )
            self._executor.warm_up()
            reply = self.model.generate(messages, **shape)
            memory_step.token_usage = reply.token_usage
        thought, code = split_reply(reply.content or "", structured)
        cut_off = getattr(reply.raw, "truncated", False)
        if cut_off or not code:
            memory_step.model_output = thought
            self._turn_down(AgentParsingError, _CUT_OFF if cut_off else _NO_CODE, output=thought)
        memory_step.model_output_message, memory_step.code_action = reply, code
        memory_step.model_output = (
            json.dumps({"thought": thought, "code": code})
            if structured
            else f"{thought}\n{history.fenced(code)}".strip()
        )
        return code

    def _refuse_a_repeat(self, code: str) -> None:
        if not self._executor.record.repeats(code):
            return
        if self._repeated:
            raise QuestionOver(
                "The model kept repeating a step, so it was stopped. Rephrase the question, or try another --model."
            )
        self._repeated = True
        self._workspace.caveats.append("The model repeated a step before it reached this answer.")
        self._turn_down(AgentError, _REPEATED, code=code)

    def _turn_down(self, kind: type[AgentError], reason: str, code: str = "", output: str = "") -> NoReturn:
        self._workspace.note(
            Step(number=self._executor.next_number(), code=code, output=output, error=reason)
        )
        raise kind(reason, self.logger)

    def _refusal(self, answer: QuillReport) -> str | None:
        for check in self.final_answer_checks:
            try:
                if not check(answer, self.memory, agent=self):
                    return f"Your answer was refused by the check {check.__name__}."
            except Exception as reason:
                return f"Your answer was refused: {reason}"
        return None

    def _validate_final_answer(self, final_answer: object) -> None:
        """The checks ran within the step, so that its record has their verdict and `python -O` can't skip them."""

    def _review(self, answer: QuillReport, *_: object, **__: object) -> bool:
        from quill.checks.judge.review import review

        workspace, executor = self._workspace, self._executor
        profile = workspace.kernel.profile
        verdict = review(
            answer, executor.record, profile=profile, charts=executor.charts, retrieved=workspace.retrieved
        )
        if verdict.refusals:
            raise ValueError("\n".join(verdict.refusals))
        code = "\n".join(step.code for step in verdict.script)
        about_data = caveats(profile, set(verdict.tables), code)
        self.draft = Draft(
            status=verdict.status,
            findings=verdict.findings,
            chart_paths=verdict.chart_paths,
            table_paths=executor.tables,
            sources=verdict.sources,
            caveats=list(dict.fromkeys([*verdict.caveats, *about_data, *workspace.caveats])),
            evidence=verdict.evidence,
            script=verdict.script,
            typed_findings=verdict.typed_findings,
            read_clock=verdict.read_clock,
        )
        return True

    def _handle_max_steps_reached(self, task: str) -> NoReturn:
        """smolagents would pay for one more call, and return its prose unchecked."""
        raise QuestionOver(
            f"No checked answer within {self.max_steps} steps. Raise the limit with --max-steps."
        )
