"""Serve the web page."""

import argparse
import math
import sys
from typing import Any

from launcher.errors import UsageError


def arguments(parser: argparse.ArgumentParser) -> None:
    page = parser.add_argument_group("page")
    page.add_argument("--port", type=int, default=7860, metavar="N", help="0 for any (default: 7860)")
    page.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="to listen on; any but loopback needs QUILL_UI_PASSWORD (default: 127.0.0.1)",
    )
    page.add_argument("--max-sandboxes", type=int, default=4, metavar="N", help="at once (default: 4)")
    page.add_argument("--max-upload", type=int, default=500, metavar="MB", help="a visitor (default: 500)")
    page.add_argument(
        "--idle", type=float, default=30, metavar="MINUTES", help="until a visitor is removed (default: 30)"
    )
    parser.epilog = "--data is offered in place of the sample. Run folders are kept only if --out is given."


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher import extras
    from launcher.ui.access.address import listening
    from launcher.ui.visits.folder import uploads_folder
    from launcher.ui.visits.terms import Terms
    from launcher.ui.visits.visitors import Visitors

    for name in ("max_sandboxes", "max_upload", "idle"):
        if not 0 < getattr(args, name) < math.inf:
            raise UsageError(f"--{name.replace('_', '-')} must be more than 0, not {getattr(args, name)}.")
    terms = Terms.of(options, args.max_sandboxes, args.max_upload, args.idle)
    with (
        listening(args.host, args.port, terms.settings.variables) as address,
        uploads_folder() as folder,
        Visitors(terms, folder) as visitors,
    ):
        extras.require("ui")
        if terms.settings.backend == "process":
            from launcher.ui.visits.isolation import prove_isolation

            prove_isolation(terms, folder)
        if terms.no_model:
            print(terms.no_model, file=sys.stderr)
        from launcher.ui.server import serve

        serve(visitors, address, lambda: print(f"Quill is at {address.url}  (Ctrl-C ends it)", flush=True))
    return 0
