"""`OUT/notes.md`: the person's own definitions, which go to the model with every question."""

from pathlib import Path

from launcher import atomic
from launcher.boundary.text import clean, one_line
from launcher.errors import UsageError

NOTES = "notes.md"
MOST_CHARACTERS = 20_000


def read_notes(out: Path) -> str:
    """Return the notes, or nothing if there are none."""
    path = out / NOTES
    # An output folder may come from anyone, and a link could lead to any of this machine's files.
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise UsageError(f"{path} is a link or a folder. Put the notes' text in a file of that name.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            return _checked(file.read(MOST_CHARACTERS + 1), path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeError:
        raise UsageError(f"{path} is not in UTF-8. Save it again in that encoding.") from None
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror}.") from error


def write_notes(out: Path, text: str) -> None:
    path = out / NOTES
    text = _checked(text + "\n", path)
    try:
        out.mkdir(parents=True, exist_ok=True)
        atomic.write(path, f"{text}\n".encode())
    except OSError as error:
        raise UsageError(f"{path} can't be written: {error.strerror}.") from error


def add_note(out: Path, text: str) -> None:
    """Add a line to the notes, unless it is there already."""
    if not (note := one_line(text)):
        raise UsageError("Say what to remember, such as: /remember Revenue excludes refunds.")
    notes = read_notes(out)
    if f"- {note}" not in notes.splitlines():
        write_notes(out, f"{notes}\n- {note}")


def _checked(text: str, path: Path) -> str:
    if len(text) > MOST_CHARACTERS:
        raise UsageError(
            f"{path} can hold {MOST_CHARACTERS:,} characters, since it goes with every question."
            " Shorten it, and pass long text with --docs."
        )
    return clean(text).strip()
