"""The temporary folder that holds every visitor's files."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from launcher.errors import UnavailableError

_REMOVE_AT_EOF = "import shutil, sys; sys.stdin.buffer.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def uploads_folder() -> Iterator[Path]:
    """Make a temporary folder for uploads.

    Another process removes it once this one's pipe closes, so it goes even if the server is killed.
    """
    try:
        made = tempfile.TemporaryDirectory(prefix="quill-ui-", ignore_cleanup_errors=True)
    except OSError as error:
        raise UnavailableError("There is no folder for uploads. Set TMPDIR to one.") from error
    command = [sys.executable, "-I", "-S", "-c", _REMOVE_AT_EOF, made.name]
    with made, subprocess.Popen(command, stdin=subprocess.PIPE, env={}, start_new_session=True):
        yield Path(made.name).resolve()
