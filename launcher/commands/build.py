"""Build the image, if it is missing or stale."""

import argparse

from launcher import assets
from launcher.config.options import Options
from launcher.errors import UsageError
from launcher.events import Event
from launcher.image.engine import connect
from launcher.image.ensure import ensure_image
from launcher.terminal.console import emit
from launcher.terminal.progress import Display


def run(args: argparse.Namespace, options: Options) -> int:

    if assets.IN_IMAGE:
        raise UsageError("This is the image. To build it, run ./quill-sandbox build on the host.")
    target = "browser" if args.browse else "sandbox"
    with Display(args) as display, connect() as client:
        image = ensure_image(client, lambda text: display(Event("status", text)), target, bool(args.fresh))
    emit(image)
    return 0
