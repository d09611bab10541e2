"""The sandbox's main loop: load the data, then answer each question until the launcher hangs up."""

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
    Resume,
    Start,
    Team,
    ToSandbox,
)
from quill.contract.report import Draft
from quill.workspace import Workspace

if TYPE_CHECKING:
    from quill.agent.analyst import Analyst

_IDLE_SECONDS = 0.3


def serve(channel: Channel) -> None:
    start = channel.receive()
    assert isinstance(start, Start)
    with Workspace(start, channel) as workspace:
        analyst, answer = _load_team(workspace, channel, start.team) if start.team else (None, None)
        channel.send(Ready(profile=workspace.kernel.profile))
        while True:
            message = _next_message(channel, analyst)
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


def _next_message(channel: Channel, analyst: "Analyst | None") -> ToSandbox:
    """If no question is waiting, use the time to import what the first one will need."""
    try:
        return channel.receive(timeout=_IDLE_SECONDS)
    except queue.Empty:
        if analyst:
            analyst.executor.warm_up()
            import_module("quill.agent.adapter")
        return channel.receive()


def _load_team(
    workspace: Workspace, channel: Channel, options: Team
) -> tuple["Analyst", Callable[[str], Draft]]:
    """Return the analyst, and the function that answers a question. They are imported while the tables load."""
    from quill.assembly import DefaultTeam, build_quill, current_workspace

    current_workspace.set(workspace)
    own_builder = os.environ.get("QUILL_TEAM")
    if options.telemetry != "off":
        from quill.telemetry import instrument

        instrument(channel, with_text=options.telemetry == "content")
    elif not own_builder:
        team = DefaultTeam(workspace, options)
        return team.analyst, team.answer
    # A trace needs every model call inside smolagents' loop, and a derived image builds its own manager.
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
