"""Write an SBOM, an sbx kit descriptor or a Hugging Face Space."""

import argparse
from pathlib import Path
from typing import Any

from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.errors import UsageError
from launcher.terminal.console import emit


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=("sbom", "kit", "space"), help="sbom and kit go to standard output")
    parser.add_argument("folder", nargs="?", metavar="DIR", help="where to write the Space")
    parser.add_argument("--push", metavar="REPO", help="also upload it, as OWNER/NAME")
    parser.add_argument("--public", action="store_true", help="with --push (default: private)")


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    if args.what != "space" and (args.folder or args.push or args.public):
        raise UsageError(f"`export {args.what}` only prints. To keep it: export {args.what} > FILE")
    {"sbom": _sbom, "kit": _kit, "space": _space}[args.what](args, options)
    return 0


def _sbom(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from launcher.export.sbom import sbom
    from launcher.terminal.progress import Display

    with Display(args) as display:
        text = sbom(resolve(Options(**options)), display)
    emit(text)


def _kit(_: argparse.Namespace, options: dict[str, Any]) -> None:
    from launcher.export.kit import descriptor
    from launcher.image.source import REPOSITORIES

    settings = resolve(Options(**options))
    image = settings.image or REPOSITORIES[settings.target]
    emit(descriptor(settings.gateway, settings.limits, image).rstrip("\n"))


def _space(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from launcher.export.space import space_files, write

    if not args.folder:
        raise UsageError("Name a folder for the Space: quill-sandbox export space DIR")
    if args.public and not args.push:
        raise UsageError("--public applies only with --push OWNER/NAME.")
    files = space_files(options)
    variables = resolve(Options(**options), can_ask=True).variables
    write(files, Path(args.folder).expanduser())
    emit(f"Wrote the Space to {args.folder}. Its README.md names the secrets that it needs.")
    if args.push:
        from launcher.export.hub import push

        push(files, args.push, args.public, variables, emit)
