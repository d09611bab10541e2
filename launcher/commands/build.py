"""Build the image, if it is missing or stale."""

import argparse
from typing import Any

from launcher import assets
from launcher.errors import UsageError
from launcher.events import Event
from launcher.terminal.console import emit
from launcher.terminal.progress import Display


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--browse builds the image with Chromium. --fresh builds even if nothing changed."


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.backends.engine import connect
    from launcher.image import ensure_image

    if assets.IN_IMAGE:
        raise UsageError("This is the image. To build it, run ./quill-sandbox build on the host.")
    target = "browser" if args.browse else "sandbox"
    with Display(args) as display, connect() as client:
        image = ensure_image(client, lambda text: display(Event("status", text)), target, bool(args.fresh))
    emit(image)
    return 0
