"""Finds the tool call in a sub-agent's reply, in any of the forms that models write it."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

_NAME_KEYS = ("tool", "name", "action", "function", "tool_name")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "action_input", "input", "tool_input")
_TRIES = 20
_UNPARSED = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, str]

    def __str__(self) -> str:
        return json.dumps({"tool": self.tool, **self.arguments}, ensure_ascii=False)


def find_call(reply: str, tools: Mapping[str, Sequence[str]]) -> Call | None:
    """Return the reply's first call, since later ones rest on imagined results. `tools` gives their parameters."""
    starts = re.finditer(rf"\{{|\b(?:{'|'.join(map(re.escape, tools))})\(", reply)
    for _, start in zip(range(_TRIES), starts, strict=False):
        text = reply[start.start() :]
        for name, given in _objects(text) if start[0] == "{" else _python(text):
            if isinstance(name, str) and name in tools:
                return Call(name, _named(given, tools[name]))
    return None


def _objects(text: str) -> Iterator[tuple[object, object]]:
    found = _object(text)
    name = next((found[key] for key in _NAME_KEYS if key in found), None)
    flat = {key: value for key, value in found.items() if key not in (*_NAME_KEYS, "thought")}
    yield name, next((found[key] for key in _ARGUMENT_KEYS if key in found), flat)
    yield from found.items()
    if name is None and "answer" in found:
        yield "final_answer", found["answer"]


def _object(text: str) -> dict[object, object]:
    with suppress(*_UNPARSED):
        return dict(json.JSONDecoder(strict=False).raw_decode(text)[0])
    for node in _expressions(text, "}"):
        with suppress(*_UNPARSED):
            return dict(ast.literal_eval(node))
    return {}


def _python(text: str) -> Iterator[tuple[object, object]]:
    for node in _expressions(text, ")"):
        if isinstance(node, ast.Call):
            with suppress(*_UNPARSED):
                keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in node.keywords}
                yield text.partition("(")[0], dict(enumerate(map(ast.literal_eval, node.args))) | keywords


def _expressions(text: str, closer: str) -> Iterator[ast.expr]:
    for _, end in zip(range(_TRIES), re.finditer(re.escape(closer), text), strict=False):
        with suppress(*_UNPARSED):
            yield ast.parse(text[: end.end()], mode="eval").body


def _named(given: object, parameters: Sequence[str]) -> dict[str, str]:
    """Match values to parameters. Those with no name, or a wrong one, fill the remaining parameters in order."""
    if isinstance(given, str):
        given = _object(given) or given
    values = given if isinstance(given, dict) else {0: given}
    texts = {key: _text(value) for key, value in values.items() if value is not None}
    spare = (text for key, text in texts.items() if key not in parameters)
    named = {name: texts[name] if name in texts else next(spare, "") for name in parameters}
    return {name: text for name, text in named.items() if text}


def _text(value: object) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text.encode(errors="replace").decode()
