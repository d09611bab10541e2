"""A set of questions with their right answers: Quill's format, or DABench's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, FiniteFloat, NonNegativeInt, model_validator

from launcher import assets
from launcher.errors import UsageError
from launcher.runner.jobs import Job, read_jobs, require_distinct
from quill.contract.base import Frozen

GOLDEN = [assets.DATA_DIR / "golden" / name for name in ("questions.jsonl", "holdout.jsonl")]
HOLDOUT = "holdout"


class Expect(Frozen):
    """Everything given must hold."""

    numbers: list[FiniteFloat] = []
    shares: list[FiniteFloat] = []
    """Fractions, which may be stated as percentages."""
    label: list[str] = []
    """The name that answers the question, in each of its spellings."""
    others: list[str] = []
    """The names that it could be confused with."""
    charts: NonNegativeInt = 0
    parts: dict[str, str] = {}
    """Each stated as `@name[value]`."""
    unanswerable: bool = False

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        answer = self.numbers or self.shares or self.label or self.charts or self.parts
        if bool(answer) == self.unanswerable:
            raise ValueError("give numbers, shares, label, charts or parts, or else unanswerable")
        if not all(name.strip() for name in (*self.label, *self.others)):
            raise ValueError("a name is empty")
        return self


class Case(Job):
    tags: list[str] = []
    expect: Expect


class _DABench(BaseModel):
    id: int | str
    question: str
    constraints: str = ""
    format: str
    file_name: str
    level: str = ""
    concepts: list[str] = []
    answers: list[tuple[str, str]]


def load_cases(paths: Sequence[Path] = (), tags: Sequence[str] = (), ids: Sequence[str] = ()) -> list[Case]:
    """Read the cases with any of `tags` or `ids`, or all. The held-out part must be asked for by name."""
    if assets.IN_IMAGE and not paths:
        raise UsageError("The image does not hold the golden set. Run ./quill-sandbox eval, or name a set.")
    cases = [case for path in paths or GOLDEN for case in read_jobs(path, _case)]
    require_distinct(cases)
    known = sorted({tag for case in cases for tag in case.tags})
    if unknown := set(tags).difference(known):
        raise UsageError(f"No question has the tag {min(unknown)!r}. The tags are: {', '.join(known)}.")
    if unknown := set(ids).difference(case.id for case in cases):
        raise UsageError(f"No question has the id {min(unknown)!r}. The first is {cases[0].id!r}.")
    if not paths and HOLDOUT not in tags:
        cases = [case for case in cases if HOLDOUT not in case.tags or case.id in ids]
    return [case for case in cases if not (tags or ids) or case.id in ids or set(tags) & set(case.tags)]


def _case(fields: dict[str, Any]) -> Case:
    if "file_name" not in fields:
        return Case.model_validate(fields)
    given = _DABench.model_validate(fields)
    return Case(
        id=str(given.id),
        question=f"{given.question}\n{given.constraints}\nState the answer in this format: {given.format}",
        data=[f"tables/{given.file_name}"],
        tags=[tag for tag in (given.level, *given.concepts) if tag],
        expect=Expect(parts=dict(given.answers)),
    )
