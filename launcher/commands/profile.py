"""Show how the data is read."""

import argparse
import json
import shutil
import sys

from launcher.api import first_prompt, profile
from launcher.boundary.text import clean, one_line
from launcher.config.options import Options
from launcher.errors import UsageError
from launcher.render.terminal import profile_text
from launcher.terminal.console import emit, emit_json
from launcher.terminal.progress import Display

_MOST_ROWS = 10_000


def run(args: argparse.Namespace, options: Options) -> int:

    if not 0 <= args.head <= _MOST_ROWS:
        raise UsageError(f"--head takes 0 to {_MOST_ROWS:,} rows.")
    if args.prompt or args.question:
        with Display(args) as display:
            text = first_prompt(question=args.question, **display.hooks, **options)
        if args.json:
            emit_json(json.dumps({"prompt": text}))
        else:
            emit(clean(text))
        return 0
    with Display(args) as display:
        read = profile(head=args.head, on_event=display, **options)
    if args.json:
        emit_json(read.model_dump_json(indent=2))
        for error in read.errors:
            print(one_line(error.message), file=sys.stderr)
    else:
        emit(profile_text(read, shutil.get_terminal_size((120, 24)).columns))
    return 2 if read.errors or not (read.tables or read.texts) else 0
