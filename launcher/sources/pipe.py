"""Standard input, as the table `stdin`."""

import re
import sys
import zlib
from contextlib import suppress
from functools import partial
from itertools import chain

from launcher.errors import UsageError
from launcher.sources.table_files import Writer
from quill.contract.limits import MB

_JSON = re.compile(rb"""(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*[\[{\]])""")


def copy_pipe(writer: Writer) -> None:
    if sys.stdin.isatty():
        raise UsageError("--data - reads a pipe, as in: cat sales.csv | quill-sandbox --data - QUESTION")
    blocks = iter(partial(sys.stdin.buffer.read, MB), b"")
    if not (first := next(blocks, b"")):
        raise UsageError("Standard input is empty. Check the command before the pipe; docker run needs -i.")
    writer.plain("stdin", _suffix(first), chain([first], blocks), "Pipe less")


def _suffix(start: bytes) -> str:
    """Choose the piped data's file suffix.

    The sandbox tells the binary formats by their content, but JSON from CSV by the name.
    """
    packing = ""
    with suppress(zlib.error):
        start, packing = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(start, 4096), ".gz"
    return (".json" if _JSON.match(start) else ".csv") + packing
