"""Takes the sandbox's files off the channel, and writes those that the answer names."""

from collections.abc import Collection
from pathlib import Path

from launcher import atomic
from launcher.boundary import png, spreadsheet
from launcher.errors import QuillError
from launcher.presentation.column_formats import Hints
from quill.contract import names
from quill.contract.limits import MB, OUTPUT_BYTES, OUTPUT_FILES
from quill.contract.messages import FileChunk


class OutputCollector:
    """One question's files. They stay in memory until checked, so no unchecked byte reaches the disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, bytearray] = {}
        self._bytes = 0

    def add(self, chunk: FileChunk) -> None:
        if chunk.name != next(reversed(self._files), None):
            self._open(chunk.name)
        self._bytes += len(chunk.data)
        _check_size(self._bytes)
        self._files[chunk.name] += chunk.data

    def finish(self, keep: Collection[str], hints: Hints | None = None) -> None:
        """Write every file in `keep`, or none of them."""
        checked: dict[str, bytes] = {}
        for name in dict.fromkeys(keep):
            checked[name] = self._rewritten(name, hints)
            _check_size(sum(map(len, checked.values())))
        written: list[Path] = []
        try:
            for name, data in checked.items():
                atomic.write(self._folder / name, data)
                written.append(self._folder / name)
        except OSError as error:
            for path in written:
                path.unlink()
            raise QuillError(
                f"Could not write to {self._folder}: {error.strerror}. Make room, or choose another --out."
            ) from error

    def _open(self, name: str) -> None:
        if not names.is_safe(name):
            raise _refused(name, "only .png, .csv and .xlsx files with plain names may leave the sandbox")
        if names.clash_key(name) in map(names.clash_key, self._files):
            raise _refused(name, "a file of that name was already sent")
        if len(self._files) == OUTPUT_FILES:
            raise QuillError(
                f"The outputs passed the limit of {OUTPUT_FILES} files. Ask for fewer at a time."
            )
        self._files[name] = bytearray()

    def _rewritten(self, name: str, hints: Hints | None) -> bytes:
        if name not in self._files:
            raise _refused(name, "the answer names it, but the sandbox never sent it")
        data = bytes(self._files.pop(name))
        try:
            if name.endswith(".xlsx"):
                from launcher.boundary import workbook  # Most answers have none, and never load XlsxWriter.

                return workbook.rewrite(data, hints)
            return png.rewrite(data) if name.endswith(".png") else spreadsheet.rewrite(data)
        except ValueError as error:
            raise _refused(name, str(error)) from error


def _check_size(size: int) -> None:
    if size > OUTPUT_BYTES:
        raise QuillError(f"The outputs passed the limit of {OUTPUT_BYTES // MB} MB. Ask for smaller tables.")


def _refused(name: str, reason: str) -> QuillError:
    return QuillError(f"The output {name[:80]!a} was refused: {reason}. Ask again.")
