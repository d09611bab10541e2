"""What the manager does for one question: write the first prompt, then ask for code, run it and check the answer.

Nothing here needs smolagents, so a sandbox can make its first model call while that library is still loading.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from quill.agent.blind import has_first_empty_filter, outcome, step_outcome
from quill.agent.conversation import END_OF_CODE, REPLY_SCHEMA, Exchange, join_reply, split_reply, summarise
from quill.agent.executor import AnswerRefusedError, KernelExecutor
from quill.agent.member import Function, Member, StepResult
from quill.agent.model import ChatModel, assistant, completion, system, user
from quill.agent.privacy import DataView
from quill.agent.templates import prompt
from quill.channel import QuestionOver
from quill.contract.messages import Team
from quill.contract.report import Draft, QuillReport, Step
from quill.contract.requests import ChatTurn, Completion, Outcome
from quill.contract.tables import SQL_ROWS
from quill.workspace import Workspace

if TYPE_CHECKING:
    from PIL.Image import Image

Check = Callable[[QuillReport], None]
"""Raises an exception, whose text is the reason, to refuse an answer."""

_NO_CODE = (
    "Your reply had no code, so nothing happened. Reply with one ```python block; answer with final_answer()."
)
_CUT_OFF = "Your reply was cut off at the length limit, so it was not run. Write shorter code."
_REPEATED = "You already ran exactly this code, so it was not run again. Change it, or give your answer."
_NO_OUTPUT = "It ran and printed nothing. If you have the answer, call final_answer()."


@dataclass(frozen=True)
class Question:
    text: str
    max_steps: int
    images: Sequence["Image"] = ()
    variables: Sequence[str] = ()
    """The names of variables that the caller has defined for the code."""


@dataclass(frozen=True)
class _Refusal:
    code: str
    text: str


@dataclass
class _Attempt:
    """The state of the question that is being answered."""

    question: Question
    functions: dict[str, Function]
    messages: list[ChatTurn] = field(default_factory=list)
    """The whole prompt. Each step only appends to it: the model's reply, then the outcome."""
    steps_taken: int = 0
    early_reply: Completion | None = None
    """A reply that arrived before its step began."""
    has_repeated: bool = False
    draft: Draft | None = None
    outcome: Outcome = field(default_factory=lambda: outcome("ran"))
    """All that a blind model is told of the last step."""

    @property
    def steps_left(self) -> int:
        return self.question.max_steps - self.steps_taken


class Analyst:
    """The manager's prompts, steps and memory. `adapter.Manager` calls `plan` and `take_step` from its loop."""

    def __init__(
        self,
        workspace: Workspace,
        model: ChatModel,
        *,
        functions: Sequence[Function],
        members: Sequence[Member],
        instructions: str | None,
        structured: bool,
    ) -> None:
        self.model, self.functions = model, functions
        self.instructions, self.structured = instructions, structured
        self.log = workspace.log
        self._privacy = (workspace.start.team or Team()).privacy
        self.executor = KernelExecutor(
            workspace.kernel, workspace.log, workspace.sources, self._privacy.blind
        )
        self.history: list[Exchange] = []
        """The conversation's earlier questions."""
        self._workspace, self._members = workspace, members
        self.data = DataView(workspace.kernel, self._privacy)
        self._attempt: _Attempt

    @property
    def messages(self) -> Sequence[ChatTurn]:
        """The prompt of the current question, as it stands."""
        return self._attempt.messages

    def answer(self, question: Question, run_steps: Callable[[], object]) -> Draft:
        """Answer a question. `run_steps` takes steps until one gives an answer, or raises `QuestionOver`."""
        try:
            with self._workspace.question():
                self._begin(question)
                run_steps()
            assert self._attempt.draft
            draft = self._attempt.draft.model_copy(update={"steps": self.log.steps})
        except QuestionOver as reason:
            draft = self.log.failure(str(reason))
        for member in self._members:
            draft = member.amend(draft)
        if draft.status != "failed":
            caveats = list(dict.fromkeys([*draft.caveats, *self.log.caveats]))
            draft = draft.model_copy(update={"caveats": caveats})
        if not self._workspace.asked.preview:
            self.history.append(Exchange(question.text, draft))
        return draft

    def ask_ahead(self) -> None:
        """Make the next step's model call now. That step then uses the reply."""
        self._attempt.early_reply = self._ask_for_code()

    def plan(self) -> Completion | None:
        """Ask the model for a plan, and return its reply.

        Models often go straight on to code. Such a reply is kept for the next step, and None is returned.
        """
        if self._privacy.blind:
            return None
        attempt = self._attempt
        attempt.messages.append(user(prompt("plan", steps_left=attempt.steps_left)))
        self.executor.warm_up()
        reply = self.model.complete(attempt.messages, stop=[END_OF_CODE])
        plan, code = split_reply(reply.text, structured=False)
        if plan:
            self.log.progress("plan", plan)
        if code:
            attempt.early_reply = reply
            return None
        attempt.messages += [assistant(plan), user("Go on.")]
        return reply

    def take_step(self, checks: Sequence[Check] = ()) -> StepResult:
        """Ask the model for code, run it, and check the answer that it gives, if any."""
        attempt = self._attempt
        self._workspace.deadline.check()
        reply, attempt.early_reply = attempt.early_reply or self._ask_for_code(), None
        attempt.steps_taken += 1
        thought, code = split_reply(reply.text, self.structured)
        if reply.truncated or not code:
            said, result = (
                thought,
                self._skip(reply, _CUT_OFF if reply.truncated else _NO_CODE, output=thought),
            )
            feedback, attempt.outcome = result.error, outcome("cut_off" if reply.truncated else "no_code")
        else:
            said = join_reply(thought, code, self.structured)
            result = self._run(reply, self.data.restore(code), checks)
            remarks = [member.remark() for member in self._members]
            output = result.output and f"Output:\n{result.output}"
            feedback = "\n".join(filter(None, [output, *remarks, result.error]))
        attempt.messages += [assistant(said), user(self.hide(feedback or _NO_OUTPUT))]
        return result

    def hide(self, text: str) -> str:
        """Return text from the data as any model of the team may see it."""
        return self.data.hide(text, self._attempt.question.text)

    def out_of_steps(self) -> QuestionOver:
        limit = self._attempt.question.max_steps
        return QuestionOver(f"No checked answer within {limit} steps. Raise the limit with --max-steps.")

    def _begin(self, question: Question) -> None:
        """Write the question's first prompt."""
        self.executor.begin(question.text, self._workspace.asked.notes)
        functions = {function.name: function for function in self.functions}
        for member in self._members:
            functions |= {function.name: function for function in member.functions(functions.keys())}
        self._attempt = _Attempt(question, functions)
        opening = [member.briefing(question.text) for member in self._members]
        if question.variables:
            opening.append(f"These variables are defined: {', '.join(question.variables)}")
        if self._privacy.blind:
            # The gateway takes this message once, from a preview, and writes the rest of every prompt itself.
            texts = (
                [self.hide(self._system_prompt(question.text, [])), *opening]
                if self._workspace.asked.preview
                else []
            )
            self._attempt.messages.append(system("\n\n".join(filter(None, texts))))
            return
        self._attempt.messages += [
            system(self._system_prompt(question.text, list(functions.values()))),
            *summarise(self.history, self.hide),
            user(
                "\n\n".join([*map(self.hide, filter(None, opening)), f"Question: {question.text}"]),
                question.images,
            ),
        ]

    def _system_prompt(self, question: str, functions: Sequence[Function]) -> str:
        profile = self._workspace.kernel.profile
        # Small models copy the examples' table unless the real call is the last thing that they read.
        few = len(profile.listed) <= 3
        small = all(table.rows <= SQL_ROWS and not table.too_large for table in profile.listed)
        return prompt(
            "system",
            structured=self.structured,
            blind=self._privacy.blind,
            tools=[f"{f.name}({', '.join(f.parameters)}): {f.description}" for f in functions],
            instructions=self.instructions,
            can_ask=any(function.name == "ask_user" for function in functions),
            tables=self.data.description(question),
            loadable=[table.name for table in profile.listed] if few and small else [],
        )

    def _call(self, function: Function) -> Callable[..., object]:
        return (lambda task: function.call(self.hide(str(task)))) if function.is_agent else function.call

    def _ask_for_code(self) -> Completion:
        self._workspace.deadline.check()
        self.executor.warm_up()
        if self._privacy.blind and self._workspace.channel and not self._workspace.asked.preview:
            return completion(self._workspace.channel, self._attempt.outcome)
        if self.structured:
            return self.model.complete(self.messages, schema=REPLY_SCHEMA)
        return self.model.complete(self.messages, stop=[END_OF_CODE])

    def _run(self, reply: Completion, code: str, checks: Sequence[Check]) -> StepResult:
        attempt = self._attempt
        if self.executor.record.repeats(code):
            if attempt.has_repeated:
                raise QuestionOver(
                    "The model kept repeating a step, so it was stopped."
                    " Rephrase the question, or try another --model."
                )
            attempt.has_repeated, attempt.outcome = True, outcome("repeated")
            self.log.caveats.append("The model repeated a step before it reached this answer.")
            return self._skip(reply, _REPEATED, code=code)
        step, answer = self.executor.run(code, {name: self._call(f) for name, f in attempt.functions.items()})
        refusal = None
        try:
            refusal = self._refusal(answer, checks) if answer else None
        finally:
            self.log.add_step(step.model_copy(update={"error": refusal.text}) if refusal else step)
        attempt.outcome = step_outcome(step, self.executor.record.entries, refusal.code if refusal else None)
        error = f"Error:\n{step.error}" if step.error else refusal.text if refusal else None
        return StepResult(reply, code, step.output, error, None if error else answer)

    def _skip(self, reply: Completion, reason: str, code: str = "", output: str = "") -> StepResult:
        """Record a step in which nothing was run."""
        number = self.executor.next_number()
        self.log.add_step(Step(number=number, code=code, output=output, error=reason, ran=False))
        return StepResult(reply, code, error=reason)

    def _refusal(self, answer: QuillReport, checks: Sequence[Check]) -> _Refusal | None:
        """Put an answer through Quill's checks, the caller's and the members', and return why it fails."""
        attempt = self._attempt
        try:
            draft = self.executor.review(answer)
            for check in checks:
                check(answer)
        except Exception as reason:
            own = reason.refusals if isinstance(reason, AnswerRefusedError) else ()
            return _Refusal(own[0].code if own else "refused", f"Your answer was refused: {reason}")
        for member in self._members:
            if objection := member.objection(attempt.question.text, draft, attempt.steps_left):
                return _Refusal("refused", f"Your answer was refused: {objection}")
        if (
            self._privacy.blind
            and attempt.steps_left
            and has_first_empty_filter(self.executor.record.current)
        ):
            self.executor.record.allow_repeat()
            return _Refusal("empty_filter", "Your answer was sent back once, since a filter left no row.")
        attempt.draft = draft
        return None
