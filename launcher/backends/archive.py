"""Inputs as a tar stream, for a sandbox that can't be given the files themselves."""

import posixpath
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from quill.contract.limits import MB


def archive(files: Mapping[str, Path], folder: str = "") -> Iterator[bytes]:
    """Yield a tar stream whose entries are root's and read-only, so that the sandbox can't change them."""
    if folder:
        entry = tarfile.TarInfo(folder)
        entry.type, entry.mode = tarfile.DIRTYPE, 0o755
        yield entry.tobuf()
    for name, path in files.items():
        entry = tarfile.TarInfo(posixpath.join(folder, name))
        status = path.stat()
        entry.size, entry.mtime, entry.mode = status.st_size, int(status.st_mtime), 0o444
        yield entry.tobuf()
        with path.open("rb") as file:
            for offset in range(0, entry.size, MB):
                yield file.read(min(MB, entry.size - offset))
        if padding := -entry.size % tarfile.BLOCKSIZE:
            yield bytes(padding)
    yield bytes(2 * tarfile.BLOCKSIZE)
