"""A vision model looks once at an answer's charts. A fault gets one redraw, or else a caveat."""

import io
import re
from dataclasses import dataclass

from PIL import Image
from smolagents import ChatMessage, MessageRole, Model

from quill.agent.manager import Manager
from quill.agent.model import ModelUnavailableError
from quill.agent.templates import prompt
from quill.contract.limits import CHART_SIDE
from quill.contract.report import Draft, Step
from quill.workspace import Workspace

NAME = "chart_reviewer"
_MOST_CHARTS = 6
_SIDE = 1024
_FAULT_CHARACTERS = 300
_FINE = re.compile(r"\W*(?:ok(?:ay)?|fine|good|none|no\W*$|no (?:\w+ )?(?:issue|problem|fault|chart))", re.I)


@dataclass(frozen=True)
class _Look:
    draft: Draft
    files: dict[str, bytes]
    faults: dict[str, str]


class ChartReview:
    def __init__(self, workspace: Workspace, model: Model) -> None:
        self._workspace, self._model = workspace, model
        self._look: _Look | None = None

    def check(self, *_: object, agent: Manager) -> bool:
        """The last of the final-answer checks, so that only an answer that would stand is paid for."""
        if self._look or not agent.draft.chart_paths:
            return True
        names = [*agent.draft.chart_paths, *agent.draft.table_paths]
        files = {name: self._read(name) for name in names}
        self._look = _Look(agent.draft, files, self._faults(str(agent.task), agent.draft, files))
        if self._look.faults and agent.step_number < agent.max_steps:
            listed = " ".join(f"{name}: {fault}" for name, fault in self._look.faults.items())
            raise ValueError(
                f"{listed}\nDraw it again, save it under the same name, and give your answer again."
            )
        return True

    def amend(self, draft: Draft) -> Draft:
        """A redraw that fails must not cost the answer that had already passed its checks."""
        look, self._look = self._look, None
        if look is None:
            return draft
        if draft.status == "failed":
            draft = look.draft.model_copy(update={"steps": draft.steps})
            for name, data in look.files.items():
                path = self._workspace.outputs / name
                path.unlink(missing_ok=True)
                with path.open("xb") as file:
                    file.write(data)
        standing = {self._read(name): name for name in draft.chart_paths}
        self._workspace.caveats += [
            f"The chart review found a fault in {standing[look.files[name]]}: {fault}"
            for name, fault in look.faults.items()
            if look.files[name] in standing
        ]
        return draft

    def _faults(self, question: str, draft: Draft, files: dict[str, bytes]) -> dict[str, str]:
        names = draft.chart_paths[:_MOST_CHARTS]
        if len(names) < len(draft.chart_paths):
            self._workspace.caveats.append(f"Only the first {_MOST_CHARTS} charts were reviewed.")
        text = prompt("chart_review", names=names, question=question, findings=draft.findings)
        code = f"Look at {', '.join(names)}"
        self._workspace.tell("code", code, 1, NAME)
        try:
            images = [{"type": "image", "image": _picture(files[name])} for name in names]
            message = ChatMessage(MessageRole.USER, [{"type": "text", "text": text}, *images])
            if not (verdict := (self._model.generate([message]).content or "").strip()):
                raise OSError("The vision model gave an empty reply.")
        except (ModelUnavailableError, OSError, Image.DecompressionBombError) as why:
            self._workspace.note(Step(number=1, agent=NAME, code=code, error=str(why)))
            self._workspace.caveats.append(f"The charts were not reviewed (see --vision-model). {why}")
            return {}
        self._workspace.note(Step(number=1, agent=NAME, code=code, output=verdict))
        return faults_in(verdict, names)

    def _read(self, name: str) -> bytes:
        path = self._workspace.outputs / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def faults_in(verdict: str, names: list[str]) -> dict[str, str]:
    """A complaint that names no chart is held against them all."""
    lines = (re.search(rf"(?<![\w-]){re.escape(name)}[\s:*`–—-]*(.+)", verdict) for name in names)
    said = {name: line[1] for name, line in zip(names, lines, strict=True) if line}
    return {
        name: " ".join(fault.split())[:_FAULT_CHARACTERS]
        for name, fault in (said or dict.fromkeys(names, verdict)).items()
        if not _FINE.match(fault)
    }


def _picture(png: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(png), formats=["PNG"])
    if max(picture.size) > CHART_SIDE:
        raise OSError("A chart is too large.")
    picture.thumbnail((_SIDE, _SIDE))
    return picture
