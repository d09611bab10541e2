"""Reads a chat completion in any provider's shape: the answer, apart from the reasoning, and its cost."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from policy.budget import estimate_tokens, prompt_tokens
from policy.http_messages import HttpResponse
from quill.contract.requests import Complete, Completion

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading JSON of an unexpected shape can raise."""

_TAG_NAMES = ("think", "thinking", "thought", "reasoning", "seed:think")
_REASONING_MARKS = {
    **{f"<{name}>": f"</{name}>" for name in _TAG_NAMES},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_OPENING = re.compile(rf"^[ \t]*({'|'.join(map(re.escape, _REASONING_MARKS))})", re.MULTILINE)
_CLOSINGS = "|".join(map(re.escape, _REASONING_MARKS.values()))
_LONE_CLOSING = re.compile(rf"^(?:{_CLOSINGS})|(?:{_CLOSINGS})(?=```|[ \t]*$)", re.MULTILINE)
_CODE_TOOL = re.compile(r"python|code|exec", re.IGNORECASE)
_SHELL_DOCUMENT = re.compile(r"python3?[^\n]*<<-? *['\"]?(\w+)['\"]?\n(.*?)\n\1", re.DOTALL)
# Groq and Ollama answer a call to a tool that was not offered with an error, which quotes the call.
_GROQ_CALL = re.compile(r'\{\s*"name":\s*"([^"]*)",\s*"arguments":\s*(.*)\}\s*', re.DOTALL)
_OLLAMA_CALL = re.compile(r"error parsing tool call: raw='(.*)', err=.*", re.DOTALL)


@dataclass(frozen=True)
class ModelReply:
    completion: Completion
    reasons: bool
    """The model spends tokens on reasoning, shown or not."""
    refusal: str
    """Why the model or the provider's filter declined, if it did."""
    from_ollama: bool


def read_reply(response: HttpResponse, request: Complete) -> ModelReply | None:
    """Return what the model said, or None if the response holds no completion."""
    try:
        body = json.loads(response.body)
        choice = body["choices"][0] if response.ok and not body.get("error") else _quoted_call(body["error"])
        finish, texts = choice.get("finish_reason"), message_texts(choice["message"])
        if choice.get("error") or finish == "error":
            return None
        answer = _without_reasoning(texts["content"])
        reasons = bool(texts["reasoning"]) or answer != texts["content"]
        if "```" not in answer and (calls := choice["message"].get("tool_calls")):
            answer = f"{answer}\n{_tool_call_text(calls[0]['function'])}".lstrip()
        usage = body.get("usage") or {}
        spent = _count(usage, "prompt_tokens") or prompt_tokens(request)
        written = _count(usage, "completion_tokens") or estimate_tokens(answer + texts["reasoning"])
        # Gemini and xAI bill reasoning that only the total shows.
        unseen = _count(usage, "total_tokens") - spent - written if _count(usage, "prompt_tokens") else 0
        completion = Completion(
            text=_up_to_stop(answer, request.stop),
            input_tokens=spent,
            output_tokens=written + max(unseen, 0),
            truncated=finish in ("length", "model_length"),
        )
        reasons |= unseen > 0 or (completion.truncated and not answer.strip())
        reasons |= _count(usage.get("completion_tokens_details") or {}, "reasoning_tokens") > 0
    except MALFORMED:
        return None
    refusal = texts["refusal"] or (
        f"finish_reason: {finish}" if finish in ("content_filter", "refusal") else ""
    )
    return ModelReply(completion, reasons, refusal, body.get("system_fingerprint") == "fp_ollama")


def message_texts(message: dict[str, Any]) -> dict[str, str]:
    """Return the `content`, `reasoning` and `refusal` of a message, or of one streamed piece of it."""
    content = message.get("content") or ""
    reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "")
    if isinstance(content, list):
        reasoning += "".join(str(part.get("thinking", "")) for part in content)
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return {"content": "" + content, "reasoning": reasoning, "refusal": str(message.get("refusal") or "")}


def _count(usage: dict[str, Any], name: str) -> int:
    value = usage.get(name)
    return max(value, 0) if isinstance(value, int) else 0


def visible_text(text: str, stops: list[str]) -> str:
    """Return the answer in a model's raw text."""
    return _up_to_stop(_without_reasoning(text), stops)


def _without_reasoning(text: str) -> str:
    """Drop each block of reasoning that comes before the first code fence outside one."""
    while (opening := _OPENING.search(text)) and "```" not in text[: opening.start()]:
        text = text[opening.end() :].partition(_REASONING_MARKS[opening[1]])[2].lstrip()
    # Some chat templates put the opening mark in the prompt.
    if closing := _LONE_CLOSING.search(text):
        text = text[closing.end() :].lstrip()
    return text


def _up_to_stop(text: str, stops: list[str]) -> str:
    """Cut at the first stop text, since not every server does."""
    for stop in filter(None, stops):
        text = text.partition(stop)[0]
    # JSON can spell half a surrogate pair, which the channel can't carry.
    return text.encode(errors="replace").decode()


def _quoted_call(error: dict[str, Any]) -> dict[str, Any]:
    """Rebuild the tool call that an error quotes, or raise if it quotes none."""
    if groq := _GROQ_CALL.fullmatch(error.get("failed_generation", "")):
        name, arguments = groq.groups()
    elif ollama := _OLLAMA_CALL.fullmatch(error["message"]):
        name, arguments = "python", ollama[1]
    else:
        raise LookupError
    return {"message": {"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}}


def _tool_call_text(function: dict[str, Any]) -> str:
    """Write a tool call as the agents' prompts ask: code in a fence, and any other call as JSON."""
    name, arguments = function["name"], function["arguments"]
    with suppress(ValueError, TypeError):
        arguments = json.loads(arguments)
    code = arguments
    if isinstance(code, dict):
        code = code.get("code") or code.get("cmd") or next(iter(code.values()), None)
    if isinstance(code, list):
        code = code[-1]
    if not (_CODE_TOOL.search(name) and isinstance(code, str)):
        return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    document = _SHELL_DOCUMENT.match(code)
    return f"```python\n{document[2] if document else code}\n```"
