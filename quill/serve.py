"""The sandbox's main loop: load the data, then answer each question until the launcher hangs up."""

import os
import pkgutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from quill.channel import Channel, QuestionOver
from quill.contract.limits import MB
from quill.contract.messages import Ask, Done, FileChunk, Ready, Replay, Start, Team
from quill.contract.report import Draft
from quill.workspace import Workspace


def serve(channel: Channel) -> None:
    start = channel.receive()
    assert isinstance(start, Start)
    with Workspace(start, channel) as workspace:
        answer = _load_team(workspace, channel, start.team) if start.team else None
        channel.send(Ready(profile=workspace.kernel.profile))
        while True:
            message = channel.receive()
            if isinstance(message, Replay):
                draft = _replay(workspace, message)
            else:
                assert isinstance(message, Ask) and answer
                draft = answer(message.question)
            for name in (*draft.chart_paths, *draft.table_paths):
                _send_file(channel, workspace.outputs / name)
            channel.send(Done(draft=draft))


def _load_team(workspace: Workspace, channel: Channel, options: Team) -> Callable[[str], Draft]:
    """Return the function that answers a question. It is imported while the kernel loads the tables."""
    from quill.assembly import DefaultTeam, build_quill, current_workspace

    current_workspace.set(workspace)
    own_builder = os.environ.get("QUILL_TEAM")
    if options.telemetry != "off":
        from quill.telemetry import instrument

        instrument(channel, with_text=options.telemetry == "content")
    elif not own_builder:
        return DefaultTeam(workspace, options).answer
    # A trace needs every model call inside smolagents' loop, and a derived image builds its own manager.
    manager = pkgutil.resolve_name(own_builder)() if own_builder else build_quill()
    return partial(manager.run, reset=False)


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
