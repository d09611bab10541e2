"""The text of the manager's conversation: reading the model's replies, and summarising earlier questions."""

import ast
import json
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from quill.agent.model import Schema, assistant, user
from quill.contract.report import Draft
from quill.contract.requests import ChatTurn

END_OF_CODE = "\n```\n"
"""Stopping here saves the explanation, and the imagined output, that models add after their code."""
REPLY_SCHEMA: Schema = {
    "type": "object",
    "properties": {"thought": {"type": "string"}, "code": {"type": "string"}},
    "required": ["thought", "code"],
    "additionalProperties": False,
}
"""The form of a reply under `--structured`."""

_CODE_BLOCK = re.compile(
    r"```[ \t]*(?:python3?|py)?[ \t]*\r?\n(.*?)(?:^[ \t]*```|```\s*\Z|\Z)", re.DOTALL | re.MULTILINE | re.I
)
_THOUGHT_CHARACTERS = 600
_QUESTIONS_REMEMBERED = 12
_QUESTIONS_WITH_CODE = 3
_CODE_CHARACTERS = 1500
_SUMMARY_CHARACTERS = 600


def split_reply(text: str, structured: bool) -> tuple[str, str]:
    """Split a reply into the thought before its code, and the code, which is empty if there is none."""
    if structured:
        try:
            fields = json.loads(text)
            thought, code = str(fields.get("thought", "")), str(fields["code"])
        except (ValueError, KeyError, AttributeError):
            return split_reply(text, structured=False)
        return thought[:_THOUGHT_CHARACTERS], split_reply(code, structured=False)[1] or code.strip()
    if _is_code(bare := text.strip()):
        return "", bare
    block = _CODE_BLOCK.search(text)
    thought = text[: block.start()] if block else text
    return thought.strip()[:_THOUGHT_CHARACTERS], textwrap.dedent(block[1]).strip() if block else ""


def join_reply(thought: str, code: str, structured: bool) -> str:
    """Write a reply in the form that the prompt asks for, so that the history shows the model that form."""
    if structured:
        return json.dumps({"thought": thought, "code": code})
    return f"{thought}\n```python\n{code}\n```".strip()


def _is_code(text: str) -> bool:
    """Recognise code that a small model left unfenced. A lone word is valid Python too, but calls nothing."""
    try:
        return any(isinstance(node, ast.Call) for node in ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


@dataclass(frozen=True)
class Exchange:
    """An earlier question and its result."""

    question: str
    draft: Draft
    remark: str = ""
    """What the model should know of it since."""


def summarise(exchanges: Sequence[Exchange], hide: Callable[[str], str] = str) -> Iterator[ChatTurn]:
    """Yield the earlier questions and their answers, cut short so that the prompt stays bounded.

    The latest few keep their code, which names the variables that a follow-up can use. `hide` masks the
    contact details in answers and code.
    """
    for exchange in exchanges[-_QUESTIONS_REMEMBERED:-_QUESTIONS_WITH_CODE]:
        yield user(f"Earlier question: {exchange.question[:_SUMMARY_CHARACTERS]}\n{hide(_outcome(exchange))}")
    for exchange in exchanges[-_QUESTIONS_WITH_CODE:]:
        yield user(f"Question: {exchange.question[:_SUMMARY_CHARACTERS]}")
        if code := _working_code(exchange.draft):
            yield assistant(join_reply("", hide(code), structured=False))
        yield user(hide(_outcome(exchange)))


def _working_code(draft: Draft) -> str:
    own = {step.number for step in draft.steps if step.agent == "manager"}
    code = "\n".join(step.code for step in draft.script if step.number in own and not step.error)
    return code if len(code) <= _CODE_CHARACTERS else code[:_CODE_CHARACTERS].rpartition("\n")[0] + "\n..."


def _outcome(exchange: Exchange) -> str:
    if exchange.draft.status == "failed":
        return "It was not answered, and variables may have been lost."
    calls = (call for step in exchange.draft.steps for call in step.tool_results)
    lines = [f"The user replied: {call.result}" for call in calls if call.tool == "ask_user"]
    lines.append(f"Answered: {' '.join(exchange.draft.findings)}")
    return "\n".join([*(line[:_SUMMARY_CHARACTERS] for line in lines), exchange.remark]).strip()
