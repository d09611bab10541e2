"""The names under which a sandbox knows the user's files."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from launcher.errors import UsageError
from quill.contract.folders import suffix_of
from quill.contract.report import Report
from quill.contract.tables import TABLE_SUFFIXES


def safe_name(name: str) -> str:
    """Return a name that is fit for prompts, paths and JSON."""
    return "".join(c if c.isprintable() else "_" for c in name).lstrip(".")


def unique_names(files: Sequence[tuple[str, Path]]) -> list[str]:
    """Give each file a name of its own.

    Files of one name are told apart by their folders, and failing that by a number.
    """
    uses = Counter(name for name, _ in files)
    taken: dict[str, None] = {}
    for name, path in files:
        wanted = name if uses[name] == 1 else safe_name(f"{path.parent.name or '_'}/{name}")
        numbered = (f"{number}/{wanted}" if number > 1 else wanted for number in count(1))
        taken[next(candidate for candidate in numbered if candidate not in taken)] = None
    return list(taken)


def folder_of(name: str, path: Path) -> str:
    """Return the name of the folder that a file's name starts from. A family of files may be named for it."""
    return safe_name(path.parts[-name.count("/") - 2 :][0]).lstrip("/")


class ReplayName(NamedTuple):
    name: str
    folder: str
    held_no_table: bool
    """So it was found in a folder, or it would have stopped the run."""


def replay_names(
    files: Sequence[tuple[Path, str]], recorded: Mapping[Path, str], original: Report
) -> list[ReplayName]:
    """Return what a run's code knows each of `files` as. `recorded` has the run's own paths and names."""
    names = _stand_ins([recorded.get(path, name) for path, name in files], list(recorded.values()), original)
    no_table = set(recorded.values()) - {table.file for table in original.tables}
    folders = {path: folder_of(name, path) for path, name in recorded.items()}
    # A family may be named for its folder, so new files take the folder of the first one.
    first = next(iter(folders.values()), "")
    return [
        ReplayName(name, folders.get(path, first), name in no_table)
        for (path, _), name in zip(files, names, strict=True)
    ]


def resume_names(given: list[str], known: Sequence[str], turns: Sequence[Report]) -> list[str]:
    """Return what a conversation's code knows each of the `given` names as."""
    whole = turns[-1].model_copy(update={"script": [step for turn in turns for step in turn.script]})
    # With no one file to stand in, the person is told of the steps that then fail.
    with suppress(UsageError):
        return _stand_ins(given, known, whole)
    return given


def _stand_ins(given: Sequence[str], known: Sequence[str], original: Report) -> list[str]:
    """Let next month's file stand in for this month's: the one new file takes the name of the one that is gone."""
    words = set(re.findall(r"\w+", "\n".join(step.code for step in original.script).lower()))
    files = (table.file for table in original.tables if table.name.lower() in words)
    used = {re.sub(r"(?i)(?<=\.zip)/.*", "", file) for file in files}
    stems, old = set(map(_stem, given)), set(map(_stem, known))
    new = {_stem(name) for name in given if suffix_of(name) in TABLE_SUFFIXES} - old
    gone = [name for name in known if name in used and _stem(name) not in stems]
    if gone and not len(new) == len(gone) == 1:
        raise UsageError(
            f"The run read {', '.join(gone)}. Pass each with --data; if more than one has a new name, give"
            " them the old names."
        )
    return [_stem(gone[0]) + n.removeprefix(_stem(n)) if gone and _stem(n) in new else n for n in given]


def _stem(name: str) -> str:
    return name.removesuffix(".gz").rpartition(".")[0]
