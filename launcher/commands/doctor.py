"""Check the set-up."""

import argparse

from launcher.audit.checks import present
from launcher.audit.doctor import diagnose
from launcher.config.options import Options
from launcher.config.settings import resolve


def run(args: argparse.Namespace, options: Options) -> int:
    settings = resolve(options)
    return present(diagnose(settings, args.call_model), args.json, backend=settings.backend)
