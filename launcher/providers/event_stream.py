"""Server-sent events, which both model servers and MCP servers answer with."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

DONE = "[DONE]"


def is_event_stream(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").startswith("text/event-stream")


def json_events(chunks: Iterator[bytes]) -> Iterator[Any]:
    """Yield each event's JSON as it arrives, and `DONE` if it comes. An empty or garbled event is passed over."""
    import httpx2  # Slow to import; the gateway loads it while the sandbox starts.

    headers = {"Content-Type": "text/event-stream"}
    stream = httpx2.Response(200, headers=headers, content=chunks, request=httpx2.Request("POST", "/"))
    for event in httpx2.EventSource(stream, max_event_size=None):
        if event.data == DONE:
            yield DONE
            return
        with suppress(ValueError, RecursionError):
            yield event.json()
