"""What the user is told of a file that can't be read, or that was left out."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from launcher import assets
from launcher.errors import UsageError
from quill.contract.folders import PRIVATE, suffix_of
from quill.contract.tables import ReadError

RUN_AS_USER = 'docker run --user "$(id -u):$(id -g)" -e HF_TOKEN -v "$PWD/data:/data:ro" -v "$PWD/outputs:/outputs" quill-sandbox "question"'  # noqa: E501
COPIES = "quill-copy-"
"""Starts the name of the temporary folder that holds a frame, a pipe or a database as files."""
_MOST_ALIKE = 50
_MOST_NAMED = 10


def denied(path: object, action: str) -> UsageError:
    advice = (
        f"Run the container as yourself:\n  {RUN_AS_USER}" if assets.IN_IMAGE else "Check its permissions."
    )
    return UsageError(f"Quill may not {action} {path}. {advice}")


@contextmanager
def reading_inputs() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise denied(error.filename, "read") from error
    except OSError as error:
        raise UsageError(f"{error.filename or 'An input'} can't be read: {error.strerror}.") from error


def refused(path: Path, kind: str, reason: str) -> UsageError:
    """Return the error for a file that the user named, and that can't be used."""
    if not path.exists():
        return UsageError(f"{path} does not exist. Check the path given to --{kind}.")
    if reason == PRIVATE:
        reason = "It is not in a format that --data takes: its name is that of keys or settings."
    return UsageError(f"{path} can't be used. {reason}")


def gone(path: Path, kind: str) -> UsageError:
    """Return the error for a stored run's file that no longer exists."""
    if any(part.startswith(COPIES) for part in path.parts):
        return UsageError(
            "The run read a database, a pipe or a frame, of which no copy is kept. Pass it again, with"
            " --data or data=."
        )
    return UsageError(f"The run read {path}, which is not there now. Pass all its files with --{kind}.")


def changed(path: str, kind: str, given: Sequence[str | Path]) -> UsageError:
    """Return the error for a stored run's file that has changed. `given` are the paths that the run was given."""
    flags = " ".join(f"--{kind} {shlex.quote(str(place))}" for place in given)
    return UsageError(f"{path} has changed since the run. To use it as it is now, add: {flags}")


def nothing_in(folder: Path, left_out: Sequence[ReadError]) -> UsageError:
    named = [file for file in left_out if file.message != PRIVATE]
    advice = ["Check the path in docker run's -v."] if assets.IN_IMAGE and not named else []
    notes = not_read(named, len(left_out) - len(named))
    return UsageError(" ".join([f"The folder {folder} holds no file that Quill reads.", *notes, *advice]))


def summarised(left_out: Iterable[ReadError]) -> list[ReadError]:
    """Return the files that may be named, with one entry for very many of a kind, such as photos."""
    kinds = defaultdict(list)
    for file in left_out:
        if file.message != PRIVATE:
            kinds[suffix_of(file.file), file.message].append(file)
    return [
        file
        for (suffix, reason), files in kinds.items()
        for file in (
            files
            if len(files) <= _MOST_ALIKE
            else [ReadError(file=f"{len(files):,} {suffix or 'other'} files", message=reason)]
        )
    ]


def not_read(skipped: Sequence[ReadError], private: int) -> list[str]:
    """Return the caveats that keep an answer from some of a folder from passing for one from all."""
    by_reason = defaultdict(list)
    for file in skipped:
        by_reason[file.message].append(file.file)
    caveats = []
    for reason, names in by_reason.items():
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        caveats.append(f"Not read: {', '.join(names[:_MOST_NAMED])}{more}. {reason}")
    if len(caveats) > _MOST_NAMED:
        caveats[_MOST_NAMED:] = ["More files were not read: `quill-sandbox profile` names them."]
    files = "file or folder was" if private == 1 else "files or folders were"
    return caveats + [f"{private:,} hidden or private {files} left out."] * bool(private)
