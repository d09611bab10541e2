"""Run one of the launcher's own scripts in a real sandbox, in the team's place, to see what holds there."""

import json
from collections.abc import Callable
from typing import Any

from launcher.boundary.channel import Channel, after
from launcher.boundary.container import ContainerSpec, SandboxSettings, start_container
from launcher.boundary.inputs import Inputs
from launcher.boundary.text import one_line, shorten
from launcher.errors import UnavailableError
from launcher.events import Event, EventHandler
from quill.contract.wire import MAX_LINE

_SECONDS = 120
# It waits to be disconnected, since a backend may still be copying the data in.
_MAIN = "import json, sys\nprint(json.dumps(probe(**json.loads(input()))), flush=True)\nsys.stdin.read()"


def run_probe(
    source: str,
    settings: SandboxSettings,
    inputs: Inputs,
    on_event: EventHandler,
    arguments: Callable[[list[str], str], dict[str, Any]] = lambda files, outputs: {},
) -> Any:
    """Return what `probe` in `source` returns. `arguments` is told where the inputs and outputs are inside."""
    command = ("-P", "-c", f"{source}\n{_MAIN}")
    spec = ContainerSpec(settings, inputs, lambda text: on_event(Event("status", one_line(text))), command)
    with start_container(spec) as container, Channel(container).deadline(after(_SECONDS)):
        given, reply = arguments(list(map(container.path_of, inputs.files)), container.outputs), bytearray()
        try:
            container.send(json.dumps(given).encode() + b"\n")
            while b"\n" not in reply and len(reply) < MAX_LINE and (data := container.receive()):
                reply += data
            return json.loads(reply)
        except (OSError, ValueError):
            reason = shorten(one_line(container.exit_reason()), 500) or "Check --image and --runtime."
            raise UnavailableError(f"The sandbox did not answer. {reason}") from None
