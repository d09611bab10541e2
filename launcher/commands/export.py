"""Write a Word report, an SBOM, an sbx kit descriptor or a Hugging Face Space."""

import argparse
from pathlib import Path

from launcher.boundary.text import clean
from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.errors import UsageError
from launcher.export.kit import descriptor
from launcher.export.sbom import sbom
from launcher.export.space import space_files, write
from launcher.image.source import REPOSITORIES
from launcher.runs.store import load_report
from launcher.terminal.console import emit
from launcher.terminal.progress import Display


def run(args: argparse.Namespace, options: Options) -> int:
    if args.what == "docx":
        return _docx(args)
    if args.what != "space" and (args.folder or args.push or args.public):
        raise UsageError(f"`export {args.what}` only prints. To keep it: export {args.what} > FILE")
    {"sbom": _sbom, "kit": _kit, "space": _space}[args.what](args, options)
    return 0


def _docx(args: argparse.Namespace) -> int:
    from launcher.render import word  # Its library is slow to import.

    if not args.folder or args.push or args.public:
        raise UsageError("Name a run folder, and nothing else: quill-sandbox export docx RUN_DIR")
    emit(clean(str(word.write(load_report(Path(args.folder).expanduser())))))
    return 0


def _sbom(args: argparse.Namespace, options: Options) -> None:

    with Display(args) as display:
        text = sbom(resolve(options), display)
    emit(text)


def _kit(_: argparse.Namespace, options: Options) -> None:

    settings = resolve(options)
    image = settings.image or REPOSITORIES[settings.target]
    emit(descriptor(settings.gateway, settings.limits, image).rstrip("\n"))


def _space(args: argparse.Namespace, options: Options) -> None:

    if not args.folder:
        raise UsageError("Name a folder for the Space: quill-sandbox export space DIR")
    if args.public and not args.push:
        raise UsageError("--public applies only with --push OWNER/NAME.")
    files = space_files(options)
    variables = resolve(options, can_ask=True).variables
    write(files, Path(args.folder).expanduser())
    emit(f"Wrote the Space to {args.folder}. Its README.md names the secrets that it needs.")
    if args.push:
        from launcher.export.hub import push  # The Hub's client takes long to load.

        push(files, args.push, args.public, variables, emit)
