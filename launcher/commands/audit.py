"""Start a sandbox, and report what really holds in it."""

import argparse
from typing import Any


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It needs no model. Pass the options of a real run. The exit status is 1 if a check fails."
    )


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.audit.checks import present
    from launcher.audit.sandbox import audit
    from launcher.config.options import Options
    from launcher.config.settings import resolve
    from launcher.terminal.progress import Display

    settings = resolve(Options(**options))
    with Display(args) as display:
        checks = audit(settings, display)
    return present(checks, args.json, backend=settings.backend)
