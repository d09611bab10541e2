"""Run a script in a real sandbox, in the team's place."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from launcher import backends
from launcher.backends.box import Box, Order
from launcher.channel.link import Link, after
from launcher.errors import UnavailableError
from launcher.render.text import one_line, shorten
from quill.contract.wire import MAX_LINE

_SECONDS = 120
# It waits to be hung up on, since a backend may still be copying the data in.
_MAIN = "import json, sys\nprint(json.dumps(look(**json.loads(input()))), flush=True)\nsys.stdin.read()"


def visit(
    backend: str, order: Order, script: str, arguments: Callable[[Box], dict[str, Any]] = lambda _: {}
) -> Any:
    """Return what the script's `look` returns. `script` is its source, so the image need not hold it."""
    order = replace(order, arguments=("-P", "-c", f"{script}\n{_MAIN}"))
    with backends.start(backend, order) as box, Link(box).deadline(after(_SECONDS)):
        reply = bytearray()
        try:
            box.send(json.dumps(arguments(box)).encode() + b"\n")
            while b"\n" not in reply and len(reply) < MAX_LINE and (data := box.receive()):
                reply += data
            return json.loads(reply)
        except (OSError, ValueError):
            reason = shorten(one_line(box.last_words()), 500) or "Check --image and --runtime."
            raise UnavailableError(f"The sandbox did not answer. {reason}") from None
