"""The sandbox's main loop: load the data, then answer each question until the launcher hangs up."""

import gc
import os
import pkgutil
import queue
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from quill.channel import Channel, QuestionOver
from quill.contract.limits import MB
from quill.contract.messages import (
    Ask,
    Describe,
    Done,
    FileChunk,
    Ready,
    Replay,
    Reset,
    Resume,
    Start,
    Team,
    ToSandbox,
)
from quill.contract.report import Draft
from quill.kernel.preloading import is_worthwhile, preloading
from quill.leftovers import Snapshot
from quill.workspace import Workspace

if TYPE_CHECKING:
    from quill.agent.analyst import Analyst

_IDLE_SECONDS = 0.3
_ADAPTER = "quill.agent.adapter"


def serve(channel: Channel) -> None:
    start = channel.receive()
    assert isinstance(start, Start)
    with Workspace(start, channel) as workspace:
        team = _load_team(workspace, channel)
        with preloading([_ADAPTER] * is_worthwhile(start), start.limits.cpus, window=0.25):
            profile = workspace.kernel.profile
        channel.send(Ready(profile=profile))
        snapshot = Snapshot(start.scratch, start.outputs)
        _converse(workspace, channel, *team)
    while _is_default_team(start.team) and snapshot.restore():
        with Workspace(start, channel, profile) as workspace:
            team = _load_team(workspace, channel)
            channel.send(Done(draft=Draft(status="answered", findings=["Reset."])))
            gc.collect()
            _converse(workspace, channel, *team)
    channel.send(Done(draft=Draft(status="failed", error="This sandbox can't be reset.")))
    channel.receive()


def _converse(
    workspace: Workspace, channel: Channel, analyst: "Analyst | None", answer: Callable[[str], Draft] | None
) -> None:
    """Carry out the launcher's tasks until it asks for a reset."""
    while not isinstance(message := _next_message(channel, analyst), Reset):
        if isinstance(message, Replay):
            draft = _replay(workspace, message)
        elif isinstance(message, Describe):
            assert analyst
            draft = Draft(status="answered", findings=[analyst.data.description("")])
        elif isinstance(message, Resume):
            from quill.resume import resume

            assert analyst
            draft = resume(workspace, analyst, message)
        else:
            assert isinstance(message, Ask) and answer
            workspace.asked = message
            draft = answer(message.question)
        for name in (*draft.chart_paths, *draft.table_paths):
            _send_file(channel, workspace.outputs / name)
        channel.send(Done(draft=draft))


def _is_default_team(options: Team | None) -> bool:
    """A tracer or a derived image's own team may keep state in this process, which no reset would reach."""
    return bool(options and options.telemetry == "off" and not os.environ.get("QUILL_TEAM"))


def _next_message(channel: Channel, analyst: "Analyst | None") -> ToSandbox:
    """If no question is waiting, use the time to import what the first one will need."""
    try:
        return channel.receive(timeout=_IDLE_SECONDS)
    except queue.Empty:
        if analyst:
            analyst.executor.warm_up()
            import_module(_ADAPTER)
        return channel.receive()


def _load_team(
    workspace: Workspace, channel: Channel
) -> tuple["Analyst", Callable[[str], Draft]] | tuple[None, None]:
    """Return the analyst, and the function that answers a question. They are imported while the tables load."""
    if not (options := workspace.start.team):
        return None, None
    from quill.assembly import DefaultTeam, build_quill, current_workspace

    current_workspace.set(workspace)
    if _is_default_team(options):
        team = DefaultTeam(workspace, options)
        return team.analyst, team.answer
    if options.telemetry != "off":
        from quill.telemetry import instrument

        instrument(channel, with_text=options.telemetry == "content")
    # A trace needs every model call inside smolagents' loop, and a derived image builds its own manager.
    own_builder = os.environ.get("QUILL_TEAM")
    manager = pkgutil.resolve_name(own_builder)() if own_builder else build_quill()
    return manager.analyst, partial(manager.run, reset=False)


def _replay(workspace: Workspace, message: Replay) -> Draft:
    from quill.replay import replay  # It imports the checks, which a question loads while the model thinks.

    try:
        return replay(workspace, message)
    except QuestionOver as reason:
        return workspace.log.failure(str(reason))


def _send_file(channel: Channel, path: Path) -> None:
    """Send an output file. One that the code has removed or replaced is left out, and the launcher says so."""
    if path.is_symlink() or not path.is_file():
        return
    with path.open("rb") as file:
        while data := file.read(MB):
            channel.send(FileChunk(name=path.name, data=data))
