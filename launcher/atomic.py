"""Files that are whole or absent."""

import os
from pathlib import Path


def write(path: Path, data: bytes) -> None:
    """Replace `path` in one move. A link there is replaced, never followed; a failure changes nothing."""
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
