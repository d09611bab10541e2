"""Check a question, and the tables that it is asked of, before anything is paid for."""

import filecmp
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from launcher.boundary.inputs import Input, Inputs
from launcher.boundary.text import one_line
from launcher.errors import UsageError
from launcher.presentation.file_messages import not_read
from quill.contract.messages import Privacy
from quill.contract.tables import TABLE_SUFFIXES, DataProfile

MOST_QUESTION_CHARACTERS = 20_000
_FILE_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, TABLE_SUFFIXES))})(\.gz)?(?!\w)", re.IGNORECASE)


def checked_question(question: str) -> str:
    question = question.strip().encode(errors="replace").decode()
    if not question:
        raise UsageError('The question is empty. Try: quill-sandbox "Which region has the most revenue?"')
    if len(question) > MOST_QUESTION_CHARACTERS:
        raise UsageError(
            f"The question is over {MOST_QUESTION_CHARACTERS:,} characters. Pass tables with --data, and"
            " long text with --docs."
        )
    return question


def require_named_files(question: str, inputs: Inputs) -> None:
    """Refuse to let other data, the sample least of all, stand in for a file that the question names."""
    for named in _files_named(question):
        if not any(_stands_for(file, named, inputs.sample) for file in inputs.files):
            raise UsageError(f"The question names {named}, which was not passed. Add: --data '{named}'")


def require_tables(profile: DataProfile) -> None:
    """Refuse to go on if a file could not be read: an answer from the rest would pass for one from all."""
    if profile.errors or not (profile.tables or profile.texts):
        faults = [fault.message for fault in profile.errors] or not_read(profile.skipped, profile.private)
        lines = [one_line(fault) for fault in faults[:10]]
        advice = "Mend it, or leave it out." if profile.tables else "No table was read."
        raise UsageError("\n".join([*lines, advice]))


def _stands_for(file: Input, named: Path, sample: bool) -> bool:
    if not sample and Path(file.name).name == str(named):
        return True
    # An input may be removed once it is loaded.
    with suppress(OSError):
        return file.path.samefile(named) or (sample and filecmp.cmp(file.path, named, shallow=False))
    return False


def _files_named(question: str) -> Iterator[Path]:
    """Yield the existing files that it names. A name may hold spaces, so the longest run of words is tried first."""
    for suffix in _FILE_SUFFIX.finditer(question):
        text = question[max(0, suffix.end() - 255) : suffix.end()]
        starts = [0, *(gap.end() for gap in re.finditer(r"""[\s"'`(\[“‘,=]""", text))]
        names = (os.path.expanduser(text[start:]) for start in starts)  # noqa: PTH111
        if name := next(filter(os.path.isfile, names), None):
            yield Path(name)


def require_revealed_columns(privacy: Privacy, profile: DataProfile) -> None:
    """Refuse a name that is no column's, since it is probably mistyped."""
    columns = [(table.name, column.name) for table in profile.tables for column in table.columns]
    for name in privacy.reveal:
        one = Privacy(reveal=[name])
        if not (one.reveals() or any(one.reveals(*column) for column in columns)):
            known = list(dict.fromkeys(one_line(column) for _, column in columns))
            raise UsageError(
                f"--reveal names {name!r}, which is no column. Use `all` or one of:"
                f" {', '.join(known[:30])}{', …' * (len(known) > 30)}"
            )
