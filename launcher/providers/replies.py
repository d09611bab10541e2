"""The chat-completions dialect: what a reply or an error means. No I/O."""

import json
import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from policy.budget import estimate_tokens, prompt_tokens
from policy.http_messages import HttpResponse
from quill.contract.requests import Complete, Completion

REPLY_TOKENS = 4096
REASONING_TOKENS = 16384
OPTIONAL_FIELDS = ("max_tokens", "max_completion_tokens", "temperature", "stop", "response_format")
THINKS = "thinks"
"""A quirk of a model, beside the names of the fields that it refuses."""

_ADVICE = {
    400: "Check --model. If the prompt is too long for it, pass fewer tables or use a longer context.",
    401: "Check {key}: it is missing, wrong or expired.",
    402: "The account's credit is spent. Add credit, or use --base-url or --model local:ID.",
    403: "Check that {key} may call this model (on Hugging Face, the Inference Providers permission).",
    404: "Check --model, and --base-url, which usually ends in /v1.",
    413: "The prompt is too large for this server. Pass fewer tables.",
    429: "The rate limit or quota is reached. Try again later, or with fewer --jobs.",
}


def refused_fields(reply: HttpResponse, sent: dict[str, Any]) -> set[str]:
    """The optional fields that an error names."""
    words = re.findall(r"\w+", _error_text(reply.body).lower()) if reply.status in (400, 422) else []
    return {name for name in OPTIONAL_FIELDS if name in sent and name in words}


def read_reply(reply: HttpResponse, request: Complete) -> tuple[Completion, bool] | None:
    """Return the completion and whether the model reasons aloud, or None if the reply holds no completion."""
    try:
        body = json.loads(reply.body)
        choice, usage = body["choices"][0], body.get("usage") or {}
        message = choice["message"]
        raw = message.get("content") or ""
        if isinstance(raw, list):
            raw = "".join(part["text"] for part in raw if part["type"] == "text")
        # JSON can spell half a surrogate pair, which the channel can't carry.
        raw = raw.encode(errors="replace").decode()
        reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "")
        completion = Completion(
            text=visible_text(raw, request.stop),
            input_tokens=_count(usage.get("prompt_tokens")) or prompt_tokens(request),
            output_tokens=_count(usage.get("completion_tokens")) or estimate_tokens(raw + reasoning),
            truncated=choice.get("finish_reason") == "length",
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return (completion, bool(reasoning) or visible_text(raw, []) != raw) if reply.ok else None


def _count(value: object) -> int:
    return max(value, 0) if isinstance(value, int) else 0


def visible_text(text: str, stops: list[str]) -> str:
    """Drop leading reasoning, then cut at the first stop text, since not every server does."""
    if text.lstrip().startswith("<think>"):
        text = text.partition("</think>")[2].lstrip()
    # Some chat templates put the opening tag in the prompt.
    elif closing := re.search(r"^</think>$", text, re.MULTILINE):
        text = text[closing.end() :].lstrip()
    for stop in filter(None, stops):
        text = text.partition(stop)[0]
    return text


def explain(reply: HttpResponse, host: str, model: str, key: str) -> str:
    """Say what a reply that holds no completion means, and what to do."""
    if reply.ok:
        return f"{host} sent something that is not a chat completion. Check --base-url, or try again later."
    if reply.status < 400:
        return f"{host} answered {reply.status}, a redirect. Set --base-url to the final address."
    other = (
        _ADVICE[400] if reply.status < 500 else "The server has a fault. Try again later, or change --model."
    )
    advice = _ADVICE.get(reply.status, other).format(key=key)
    said = "".join(c for c in " ".join(_error_text(reply.body)[:300].split()) if c.isprintable())
    return f"{host} answered {reply.status} for {model}" + (f' ("{said}")' if said else "") + f". {advice}"


def _error_text(body: bytes) -> str:
    try:
        error = json.loads(body)
    except (ValueError, RecursionError):
        return body[:2000].decode(errors="replace")
    for key in ("error", "detail", "message"):
        error = error.get(key, error) if isinstance(error, dict) else error
    return str(error)[:2000]


def retry_after(reply: HttpResponse) -> float | None:
    """Retry-After is whole seconds or a date."""
    value = reply.headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
