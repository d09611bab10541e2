"""The code in a model's reply."""

import ast
import json
import re
import textwrap

END_OF_CODE = "\n```\n"
"""Stopping here saves the explanation, and the imagined output, that models add after their code."""

_BLOCK = re.compile(
    r"```[ \t]*(?:python3?|py)?[ \t]*\r?\n(.*?)(?:^[ \t]*```|```\s*\Z|\Z)", re.DOTALL | re.MULTILINE | re.I
)
_THOUGHT_CHARACTERS = 600


def split_reply(text: str, structured: bool) -> tuple[str, str]:
    """What the model said first, and its code; the code is empty if there is none."""
    if structured:
        try:
            fields = json.loads(text)
            thought, code = str(fields.get("thought", "")), str(fields["code"])
        except (ValueError, KeyError, AttributeError):
            return split_reply(text, structured=False)
        return thought[:_THOUGHT_CHARACTERS], split_reply(code, structured=False)[1] or code.strip()
    if _is_code(bare := text.strip()):
        return "", bare
    block = _BLOCK.search(text)
    thought = text[: block.start()] if block else text
    return thought.strip()[:_THOUGHT_CHARACTERS], textwrap.dedent(block[1]).strip() if block else ""


def _is_code(text: str) -> bool:
    """Small models leave out the fence. A word or a number is valid Python too, but calls nothing."""
    try:
        return any(isinstance(node, ast.Call) for node in ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
