"""Serve the web page."""

import argparse
import sys

from launcher import extras
from launcher.config.options import Options
from launcher.ui.access.address import listening
from launcher.ui.visits.folder import uploads_folder
from launcher.ui.visits.isolation import prove_isolation
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.visitors import Visitors


def run(args: argparse.Namespace, options: Options) -> int:
    extras.require("ui")
    config = PageConfig.of(options, args.max_sandboxes, args.max_upload, args.idle)
    with (
        listening(args.host, args.port, config.settings.variables, args.personal) as address,
        uploads_folder() as folder,
        Visitors(config, folder) as visitors,
    ):
        if config.settings.backend == "process":
            prove_isolation(config, folder)
        if config.no_model:
            print(config.no_model, file=sys.stderr)
        from launcher.ui.server import serve  # It needs the extra.

        serve(visitors, address, lambda: print(f"Quill is at {address.url}  (Ctrl-C ends it)", flush=True))
    return 0
