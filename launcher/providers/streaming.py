"""Joins a streamed chat completion into the body that the server would have sent whole."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from launcher.providers.event_stream import DONE, is_event_stream, json_events
from launcher.providers.replies import MALFORMED, message_texts
from policy.errors import Failed

PROGRESS_SECONDS = 10


def read_body(notify: Callable[[str], None], headers: Mapping[str, str], chunks: Iterator[bytes]) -> bytes:
    """Read a model's response, streamed or not, and tell `notify` how a long one is getting on."""
    if not is_event_stream(headers):
        return b"".join(chunks)
    reply, told = _Reply(), time.monotonic()
    for event in json_events(chunks):
        if event is DONE:
            reply.finish_reason = reply.finish_reason or "stop"
            break
        try:
            if event.get("error") or any(choice.get("error") for choice in event.get("choices") or ()):
                return json.dumps(event).encode()
            reply.add(event)
        except MALFORMED:
            raise Failed("The model's reply was garbled.", transient=True) from None
        if time.monotonic() - told > PROGRESS_SECONDS:
            told = time.monotonic()
            notify(reply.progress())
    return json.dumps(reply.body()).encode()


class _Reply:
    def __init__(self) -> None:
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._tool_call = {"name": "", "arguments": ""}
        self._fields: dict[str, Any] = {}
        self.finish_reason: str | None = None

    def add(self, event: dict[str, Any]) -> None:
        self._fields |= {name: event[name] for name in ("usage", "system_fingerprint") if event.get(name)}
        for choice in (event.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            for name, text in message_texts(delta).items():
                self._texts[name].append(text)
            # Only the first tool call counts, since later ones rest on imagined results.
            for call in (delta.get("tool_calls") or [])[:1]:
                if not call.get("index"):
                    for part in self._tool_call:
                        self._tool_call[part] += (call.get("function") or {}).get(part) or ""

    def progress(self) -> str:
        doing, kind = ("writing", "content") if any(self._texts["content"]) else ("reasoning", "reasoning")
        length = sum(map(len, self._texts[kind]))
        return f"The model is {doing} ({length:,} characters so far)" if length else "Waiting for the model"

    def body(self) -> dict[str, Any]:
        # Half of a reply's code can still run, and would give a wrong answer.
        if not self.finish_reason:
            raise Failed("The model's reply broke off.", transient=True)
        message: dict[str, Any] = {name: "".join(parts) for name, parts in self._texts.items()}
        if any(self._tool_call.values()):
            message["tool_calls"] = [{"function": self._tool_call}]
        return {**self._fields, "choices": [{"message": message, "finish_reason": self.finish_reason}]}
