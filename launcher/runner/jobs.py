"""A file of questions, one JSON object a line."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from launcher.errors import UsageError
from launcher.sources.copies import is_address
from quill.contract.base import Frozen
from quill.contract.read_options import ReadOptions

MOST_BYTES = 64 * 1024 * 1024


def _a_path(text: str) -> str:
    """A file of questions may come from anyone, so it chooses no server."""
    if is_address(text):
        raise ValueError("a line names files only; give a database with --data")
    return text


_Paths = Annotated[
    list[Annotated[str, Field(min_length=1), AfterValidator(_a_path)]],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


class Job(Frozen):
    id: str = Field(coerce_numbers_to_str=True, min_length=1, max_length=200)
    """The line's number, unless the line gives one."""
    question: str = Field(pattern=r"\S")
    data: _Paths = []
    docs: _Paths = []
    read_options: ReadOptions = {}
    """A line gives these as fields of its own, such as `"dates": "dmy"`."""

    @model_validator(mode="before")
    @classmethod
    def _group_read_options(cls, fields: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in fields.items() if name in ReadOptions.__annotations__}
        return {"read_options": given} | {name: value for name, value in fields.items() if name not in given}

    @property
    def paths(self) -> dict[str, list[str]]:
        return {name: paths for name, paths in (("data", self.data), ("docs", self.docs)) if paths}

    @property
    def options(self) -> dict[str, object]:
        """What the line says in place of the command line's options."""
        return {**self.paths, **{name: value for name, value in self.read_options.items() if value}}


J = TypeVar("J", bound=Job)


def read_jobs(path: Path, parse: Callable[[dict[str, Any]], J]) -> list[J]:
    """Read a file of questions.

    Every line is checked before any is paid for. A line's paths count from the file's folder.
    """
    jobs = []
    for number, line in enumerate(_text(path).split("\n"), start=1):
        if line.strip():
            job = _parsed(line, number, parse, f"{path}, line {number}")
            found = {name: [_beside(path, one) for one in paths] for name, paths in job.paths.items()}
            jobs.append(job.model_copy(update=found))
    if not jobs:
        raise UsageError(f'{path} holds no questions. Write one a line: {{"question": "…", "data": "a.csv"}}')
    require_distinct(jobs)
    return jobs


def require_distinct(jobs: Sequence[Job]) -> None:
    name, uses = Counter(job.id for job in jobs).most_common(1)[0]
    if uses > 1:
        raise UsageError(f"{uses} questions have the id {name!r}. Give each its own.")


def _beside(file: Path, path: str) -> str:
    return path if path.startswith("~") else str(file.absolute().parent / path)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise UsageError(f"{path} is over {MOST_BYTES >> 20} MB. Split it.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(
            f"{path} can't be read: {error.strerror}. Name a JSONL file of questions."
        ) from error
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _parsed(line: str, number: int, parse: Callable[[dict[str, Any]], J], place: str) -> J:
    try:
        return parse({"id": number} | json.loads(line))
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{place}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(f'{place} is not a JSON object such as {{"question": "…"}}.') from error
