"""What is kept of a question's run. It is small, since a batch holds one for every question."""

from typing import Literal, Self

from quill.contract.base import Frozen
from quill.contract.report import Report, Tokens


class Outcome(Frozen):
    id: str
    status: Literal["answered", "unanswerable", "failed", "crashed", "skipped"]
    """`failed`: no checked answer within the limits. `crashed`: bad input, or no model or sandbox to use.
    `skipped`: the batch ended first."""
    error: str | None = None
    findings: list[str] = []
    chart_paths: list[str] = []
    run_dir: str = ""
    sample: bool = False
    usage: Tokens = Tokens.model_construct()
    steps: int = 0
    seconds: float = 0
    reused: bool = False
    """The answer was stored before this batch began, and cost it nothing."""

    @classmethod
    def of(cls, name: str, report: Report) -> Self:
        shared = report.model_dump(include=set(cls.model_fields) - {"usage", "steps"})
        usage = report.usage.model_dump(include=set(Tokens.model_fields))
        return cls.model_validate(shared | {"id": name, "usage": usage, "steps": len(report.steps)})

    @property
    def finished(self) -> bool:
        """Whether resuming leaves it alone."""
        return self.status not in ("crashed", "skipped")

    @property
    def tokens(self) -> int:
        return 0 if self.reused else self.usage.input_tokens + self.usage.output_tokens
