"""Reads a model server's error: what it objects to, how long it asks to wait, and what to tell the user."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from launcher.providers.replies import MALFORMED
from policy.http_messages import HttpResponse

# A relay such as Bedrock or OpenRouter may name a field as the provider behind it does.
_FIELD_NAMES = {
    "max_tokens": r"max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "temperature": r"temperature",
    "stop": r"stop([_ ]?sequences?)?",
    "response_format": r"response_format|json_schema|response_?schema",
    "stream_options": r"stream(ing|_options)?|include_usage",
    "stream": r"stream(ing)?",
}
_TOO_LARGE = re.compile(
    r"too (large|long)|context[ _](length|window|size|limit)|fewer max_tokens"
    r"|max\w*tokens.*(less than|<=|at most|maximum|exceed|range)",
    re.IGNORECASE,
)
_WAIT = re.compile(r"(?:try again in|retry in|retry after) ((?:[\d.]+ ?(?:ms|[hms]))+)", re.IGNORECASE)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_MESSAGE_KEYS = ("error", "errors", "detail", "message", "msg", "loc", "param", "metadata", "raw")
_ADVICE = {
    400: "Check --model. If the prompt is too long for it, pass fewer tables or use a longer context.",
    401: "Check {key}: it is missing, wrong or expired.",
    402: "The account's credit is spent. Add credit, or use --base-url or --model local:ID.",
    403: "Check that {key} may call this model (on Hugging Face, the Inference Providers permission).",
    404: "Check --model, and --base-url, which usually ends in /v1.",
    413: "The prompt is too large for this server. Pass fewer tables.",
    429: "The rate limit or quota is reached. Try again later, or with fewer --jobs.",
    500: "The server has a fault. Try again later, or change --model.",
}


@dataclass(frozen=True)
class Failure:
    """A response that holds no completion."""

    status: int
    """For an error inside a 200, the status that the error itself gives."""
    words: str
    """What the provider said."""
    wait_seconds: float | None

    @property
    def transient(self) -> bool:
        return 200 <= self.status < 300 or self.status in (408, 429) or self.status >= 500

    @property
    def too_large(self) -> bool:
        """Whether a lower cap on the reply could help: servers count the cap against their limits."""
        return self.status in (400, 402, 413, 422, 429) and bool(_TOO_LARGE.search(self.words))

    def refused_fields(self, sent: dict[str, Any]) -> set[str]:
        """Return those of the request's optional fields that the error names."""
        words = self.words if self.status in (400, 422) else ""
        return {f for f, name in _FIELD_NAMES.items() if f in sent and re.search(rf"(?i)\b({name})\b", words)}

    def explain(self, host: str, model: str, key: str) -> str:
        """Say what happened, in the provider's words, and what to do."""
        if self.status < 300:
            return (
                f"{host} sent something that is not a chat completion. Check --base-url, or try again later."
            )
        if self.status < 400:
            return f"{host} answered {self.status}, a redirect. Set --base-url to the final address."
        advice = _ADVICE.get(self.status, _ADVICE[400 if self.status < 500 else 500]).format(key=key)
        said = f' ("{quotable(self.words)}")' if self.words.strip() else ""
        return f"{host} answered {self.status} for {model}{said}. {advice}"


def read_failure(response: HttpResponse) -> Failure:
    status, words = response.status, response.body[:2000].decode(errors="replace")
    with suppress(*MALFORMED):
        body = json.loads(response.body)
        if response.ok:
            body = body.get("error") or body["choices"][0]["error"]
            code = str(body.get("code") if isinstance(body, dict) else "")
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
        words = ": ".join(dict.fromkeys(_messages(body)))[:2000] or words
    if b"insufficient_quota" in response.body and status == 429:
        status = 402
    return Failure(status, words, _wait_seconds(response, words))


def quotable(words: str) -> str:
    """Return a server's words as one short line that is safe to print."""
    return "".join(filter(str.isprintable, " ".join(words.split())))[:300]


def _messages(error: object) -> list[str]:
    """Collect an error's messages at any depth. Other fields are left out: some repeat the request."""
    if isinstance(error, dict):
        return _messages([error[key] for key in _MESSAGE_KEYS if key in error])
    if isinstance(error, list):
        return [message for part in error for message in _messages(part)]
    if isinstance(error, str) and error.startswith("{"):
        with suppress(ValueError):
            return _messages(json.loads(error))
    return [error] if isinstance(error, str) and error else []


def _wait_seconds(response: HttpResponse, words: str) -> float | None:
    """Return the wait that Retry-After asks for, as seconds or a date, or that the message does."""
    value = response.headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    if date := parsedate_tz(value):
        return max(0.0, mktime_tz(date) - time.time())
    if said := _WAIT.search(words):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[hms])", said[1].lower())
        return sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return None
