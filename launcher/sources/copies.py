"""Turns every source in the options into files, which are all that the rest of the launcher knows."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from launcher.config.options import Options
from launcher.errors import UsageError
from launcher.events import EventHandler
from launcher.presentation.file_messages import COPIES

PIPE = "-"
MOST_MEGABYTES = 2000
_ADDRESS = re.compile(r"\s*[\w+:.-]+://")


def is_address(source: object) -> bool:
    """Say whether a source is a URL. Only a string can be an address or the pipe. A `Path` is always a file."""
    return isinstance(source, str) and bool(_ADDRESS.match(source))


def is_pipe(source: object) -> bool:
    return isinstance(source, str) and source == PIPE


def listed(given: Any) -> list[Any]:
    """Return an option's values, whether it was given one, several or none."""
    several = isinstance(given, Sequence | Set | Iterator | ValuesView) and not isinstance(given, str)
    return list(given) if several else [] if given is None else [given]


@contextmanager
def as_files(options: Mapping[str, Any], on_event: EventHandler) -> Iterator[Options]:
    """Give the options with each frame, pipe and database replaced by copies, which last as long as the block."""
    # An iterator, such as a folder's `glob`, can be read only once.
    options = {name: listed(value) if name in ("data", "docs") else value for name, value in options.items()}
    sources = options.get("data", [])
    if any(map(is_address, options.get("docs", []))):
        raise UsageError("--docs takes files and folders, not an address. Save the document first.")
    if options.get("table") and not any(map(is_address, sources)):
        raise UsageError("--table chooses from a database. Name one with --data postgresql://… or mysql://…")
    if all(map(_is_file, sources)):
        yield cast(Options, options)
        return
    # A question about files, the usual case, loads none of the code that copies.
    from launcher.config.settings import resolve
    from launcher.sources.table_files import Writer

    files = [source for source in sources if _is_file(source)]
    settings = resolve(cast(Options, {**options, "data": files}), can_ask=True)
    with TemporaryDirectory(prefix=COPIES) as folder:
        writer = Writer(Path(folder), options.get("max_copy") or MOST_MEGABYTES, on_event)
        try:
            if addresses := list(dict.fromkeys(filter(is_address, sources))):
                from launcher.sources.databases.copying import copy_databases

                copy_databases(addresses, listed(options.get("table")), settings.gateway.policy_file, writer)
            if any(map(is_pipe, sources)):
                from launcher.sources.pipe import copy_pipe

                copy_pipe(writer)
            for name, frame in _frames(sources):
                from launcher.sources.frames import copy_frame

                copy_frame(name, frame, writer)
        except OSError as error:
            raise UsageError(
                f"The data could not be copied to {folder}: {error.strerror}. Make room, or set TMPDIR."
            ) from None
        yield cast(Options, {**options, "data": [*files, *writer.paths], "table": None})


def _is_file(source: object) -> bool:
    return isinstance(source, str | PathLike) and not (is_address(source) or is_pipe(source))


def _frames(sources: list[Any]) -> Iterator[tuple[object, object]]:
    for source in sources:
        if isinstance(source, Mapping):
            # With no data at all, the sample would answer in its place.
            if not source:
                raise UsageError('`data` holds no frames. Name one: data={"sales": df}')
            yield from source.items()
        elif not isinstance(source, str | PathLike):
            yield "data", source
