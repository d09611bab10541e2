"""`OUT/notes.md`: the person's own definitions, which go to the model with every question."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from launcher import atomic
from launcher.boundary.inputs import NOTES
from launcher.boundary.text import clean, one_line
from launcher.errors import UsageError

MOST_CHARACTERS = 20_000


def read_notes(out: Path) -> str:
    """Return the notes, or nothing if there are none."""
    return _checked(_read(out / NOTES), out / NOTES)


def _read(path: Path) -> str:
    # An output folder may come from anyone, and a link could lead to any of this machine's files.
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise UsageError(f"{path} is a link or a folder. Put the notes' text in a file of that name.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MOST_CHARACTERS + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeError:
        raise UsageError(f"{path} is not in UTF-8. Save it again in that encoding.") from None
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror}.") from error


def write_notes(out: Path, text: str) -> None:
    path = out / NOTES
    text = _checked(text + "\n", path)
    with _writing(path):
        atomic.write(path, f"{text}\n".encode())


def add_note(out: Path, text: str) -> None:
    """Add a line to the notes, unless it is there already. The rest of the file is left as it is."""
    if not (note := one_line(text)):
        raise UsageError("Say what to remember, such as: /remember Revenue excludes refunds.")
    notes = _read(path := out / NOTES)
    if f"- {note}" not in notes.splitlines():
        line = ("\n" if notes and not notes.endswith("\n") else "") + f"- {note}\n"
        _checked(notes + line, path)
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        with _writing(path), os.fdopen(os.open(path, flags, 0o666), "w", encoding="utf-8") as file:
            file.write(line)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise UsageError(f"{path} can't be written: {error.strerror}.") from error


def _checked(text: str, path: Path) -> str:
    if len(text) > MOST_CHARACTERS:
        raise UsageError(
            f"{path} can hold {MOST_CHARACTERS:,} characters, since it goes with every question."
            " Shorten it, and pass long text with --docs."
        )
    return clean(text).strip()
