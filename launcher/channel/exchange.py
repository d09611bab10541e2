"""One question's traffic on the channel: progress, requests for the gateway, and files."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from launcher.channel.link import BrokenError, Link
from launcher.channel.outputs import Collector
from launcher.channel.vetting import vetted
from launcher.errors import QuillError, UnavailableError
from launcher.events import Event, Watcher
from launcher.inputs import Inputs
from launcher.render.text import clean
from policy.gateway import Session
from quill.contract.limits import Limits
from quill.contract.messages import Ask, Done, FileChunk, Progress, Replay, Stop
from quill.contract.report import Draft
from quill.contract.requests import Complete, Request

STOPPED = "Stopped before there was an answer."
_GRACE_SECONDS = 5
_EVENT_CHARACTERS = 4000


def exchange(
    link: Link,
    order: Ask | Replay,
    gateway: Session | None,
    *,
    inputs: Inputs,
    limits: Limits,
    folder: Path,
    watch: Watcher,
    stop: threading.Event,
) -> Draft:
    """Return the vetted draft, with its files written to `folder`. With no gateway, nothing may leave."""
    began = time.monotonic()

    def overdue() -> bool:
        free = gateway.paused_seconds if gateway else 0
        return stop.is_set() or time.monotonic() - began - free > limits.timeout

    def interrupt() -> None:
        if gateway:
            gateway.cancel()
        link.send(Stop())

    draft, files = Draft(status="failed"), Collector(folder)
    try:
        with link.deadline(overdue, interrupt, _GRACE_SECONDS) as interrupted:
            link.send(order)
            draft = _converse(link, gateway, files, watch, overdue)
    except BrokenError as error:
        if not interrupted.is_set():
            raise UnavailableError(f"{error} Ask again; `quill-sandbox doctor` checks the set-up.") from None
    except BaseException:
        # The two sides are out of step, so this sandbox can't take another question.
        link.hang_up()
        raise
    if interrupted.is_set() or (gateway and gateway.fatal and gateway.fatal.cause == "stopped"):
        draft = _failed(draft, STOPPED if stop.is_set() else limits.out_of_time)
    elif gateway and gateway.fatal:
        draft = _failed(draft, gateway.fatal.message)
    try:
        draft = vetted(draft, inputs, gateway.retrieved if gateway else lambda _: False)
        files.finish([*draft.chart_paths, *draft.table_paths])
    except QuillError as error:
        draft = vetted(_failed(draft, str(error)), inputs, lambda _: False)
    return draft


def _converse(
    link: Link, gateway: Session | None, files: Collector, watch: Watcher, overdue: Callable[[], bool]
) -> Draft:
    def tokens() -> int:
        return gateway.usage.input_tokens + gateway.usage.output_tokens if gateway else 0

    for message in link.messages():
        if isinstance(message, Done):
            return message.draft
        if isinstance(message, Progress):
            text, agent = clean(message.text[:_EVENT_CHARACTERS]), clean(message.agent[:40])
            watch(Event(message.event, text, agent, message.step, tokens()))
        elif isinstance(message, FileChunk):
            files.add(message)
        elif gateway and isinstance(message, Request):
            if isinstance(message, Complete):
                watch(Event("thinking", agent=message.agent, tokens=tokens()))
            # The deadline's watch looks only now and then, and nothing may leave after a stop.
            if overdue():
                gateway.cancel()
            link.send(gateway.handle(message))
        else:
            break
    raise link.out_of_turn()


def _failed(draft: Draft, reason: str) -> Draft:
    return Draft(status="failed", error=reason, steps=draft.steps)
