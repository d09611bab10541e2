"""Start a sandbox, and report what really holds in it."""

import argparse

from launcher.audit.checks import present
from launcher.audit.sandbox import audit
from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.terminal.progress import Display


def run(args: argparse.Namespace, options: Options) -> int:

    settings = resolve(options)
    with Display(args) as display:
        checks = audit(settings, display)
    return present(checks, args.json, backend=settings.backend)
