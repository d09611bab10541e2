"""One sandbox's life: load the data, then answer what the launcher asks until it hangs up."""

import os
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING

from quill.agent.lean import import_smolagents
from quill.channel import Channel, QuestionOver
from quill.contract.limits import MB
from quill.contract.messages import Ask, Done, FileChunk, Ready, Replay, Start
from quill.contract.report import Draft
from quill.workspace import Workspace, current

if TYPE_CHECKING:
    from quill.agent.manager import Manager


def serve(channel: Channel) -> None:
    start = channel.receive()
    assert isinstance(start, Start)
    with Workspace(start, channel) as workspace:
        current.set(workspace)
        if start.team:
            import_smolagents()
        if workspace.team.telemetry != "off":
            from quill.telemetry import instrument

            instrument(channel, with_text=workspace.team.telemetry == "content")
        manager = _assemble() if start.team else None
        channel.send(Ready(profile=workspace.kernel.profile))
        while True:
            draft = _answer(workspace, manager, channel.receive())
            for name in (*draft.chart_paths, *draft.table_paths):
                _send_file(channel, workspace.outputs / name)
            channel.send(Done(draft=draft))


def _assemble() -> "Manager":
    """A derived image may name its own function, which calls `build_quill`, in QUILL_TEAM."""
    manager: Manager = pkgutil.resolve_name(os.environ.get("QUILL_TEAM", "quill:build_quill"))()
    return manager


def _answer(workspace: Workspace, manager: "Manager | None", order: object) -> Draft:
    try:
        if isinstance(order, Replay):
            from quill.replay import replay

            return replay(workspace, order)
        assert isinstance(order, Ask) and manager
        return manager.run(order.question, reset=False)
    except QuestionOver as reason:
        return workspace.failure(str(reason))


def _send_file(channel: Channel, path: Path) -> None:
    """A file that the code has since removed or replaced is left out, and the launcher says so."""
    if path.is_symlink() or not path.is_file():
        return
    with path.open("rb") as file:
        while data := file.read(MB):
            channel.send(FileChunk(name=path.name, data=data))
