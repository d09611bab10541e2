"""The tools' arguments and results. The caller is a model, so a result holds no code, output or example row."""

from pydantic import BaseModel, ConfigDict, Field

from launcher.render.files import forwardable
from quill.contract.report import Report, Status


class _Arguments(BaseModel):
    # An argument that was ignored would give an answer about other data than the caller meant.
    model_config = ConfigDict(extra="forbid")


class ProfileArguments(_Arguments):
    data: str | list[str] = Field(default=[], description="Some of the served files or folders. Default: all")


class AskArguments(_Arguments):
    question: str
    data: str | list[str] = Field(
        default=[],
        description="Some of the served files or folders. Default: those of the conversation, or all",
    )
    follow_up: bool = Field(default=True, description="False starts a new conversation")
    resume: str = Field(default="", description="The run_dir of an earlier answer, to follow up on that one")


class GetReportArguments(_Arguments):
    run_dir: str = Field(default="", description="As `ask` gave it. Default: the latest answer")


class Description(BaseModel):
    description: str


class WithheldAnswer(BaseModel):
    """Whether there is an answer, and where. The policy lets no model see it."""

    status: Status
    run_dir: str
    notice: str = (
        "The policy requires blind mode, so the answer is withheld. The user can open report.html in run_dir."
    )

    @classmethod
    def of(cls, report: Report) -> "WithheldAnswer":
        return cls(status=report.status, run_dir=report.run_dir)


class Answer(BaseModel):
    """What `report.html` says, and where it is. Assumed figures are marked in the text."""

    model_config = ConfigDict(extra="allow")

    status: Status
    error: str | None
    findings: list[str]
    caveats: list[str]
    run_dir: str = Field(description="The folder that holds report.html, and the charts and tables")
    chart_paths: list[str]
    table_paths: list[str]

    @classmethod
    def of(cls, report: Report) -> "Answer":
        return cls(**forwardable(report), error=report.error, run_dir=report.run_dir)
