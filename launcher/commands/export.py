"""Write an SBOM, an sbx kit descriptor or a Hugging Face Space."""

import argparse
from typing import Any

from launcher.errors import UsageError
from launcher.export import space
from launcher.terminal.console import emit


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=("sbom", "kit", "space"), help="sbom and kit go to standard output")
    space.arguments(parser)


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher.config.options import Options
    from launcher.config.settings import resolve

    if args.what == "space":
        if not args.folder:
            raise UsageError("Name a folder for the Space: quill-sandbox export space DIR")
        return space.run(args, options)
    if args.folder or args.push or args.public:
        raise UsageError(f"`export {args.what}` only prints. To keep it: export {args.what} > FILE")
    settings = resolve(Options(**options))
    if args.what == "kit":
        from launcher.export.kit import descriptor
        from launcher.image.source import REPOSITORIES
        from policy.errors import PolicyError

        try:
            text = descriptor(
                settings.gateway, settings.limits, settings.image or REPOSITORIES[settings.target]
            )
        except PolicyError as error:
            raise UsageError(str(error)) from None
    else:
        from launcher.export.sbom import sbom
        from launcher.terminal.progress import Display

        with Display(args) as display:
            text = sbom(settings, display)
    emit(text.rstrip("\n"))
    return 0
