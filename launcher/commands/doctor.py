"""Check the set-up."""

import argparse
from typing import Any


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The model is not called. The exit status is 1 if a check fails."


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.audit.checks import present
    from launcher.audit.setup import diagnose
    from launcher.config.options import Options
    from launcher.config.settings import resolve

    settings = resolve(Options(**options))
    return present(diagnose(settings), args.json, backend=settings.backend)
