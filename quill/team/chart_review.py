"""Shows an answer's charts to a vision model, once. A faulty chart gets one redraw, or else a caveat."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from quill.agent.member import Member
from quill.agent.model import ChatModel, ModelUnavailableError, user
from quill.agent.templates import prompt
from quill.contract.limits import CHART_SIDE
from quill.contract.report import Draft, Step
from quill.workspace import QuestionLog

NAME = "chart_reviewer"
_MOST_CHARTS = 6
_SIDE = 1024
_FAULT_CHARACTERS = 300
_FINE = re.compile(r"\W*(?:ok(?:ay)?|fine|good|none|no\W*$|no (?:\w+ )?(?:issue|problem|fault|chart))", re.I)


@dataclass(frozen=True)
class _Review:
    """An answer as it was reviewed: its draft, the bytes of its files, and the fault of each faulty chart."""

    draft: Draft
    files: dict[str, bytes]
    faults: dict[str, str]


class ChartReview(Member):
    def __init__(self, model: ChatModel, outputs: Path, log: QuestionLog, hide: Callable[[str], str]) -> None:
        self._model, self._outputs, self._log, self._hide = model, outputs, log, hide
        self._review: _Review | None = None

    def objection(self, question: str, draft: Draft, steps_left: int) -> str | None:
        if self._review or not draft.chart_paths:
            return None
        files = {name: self._read(name) for name in (*draft.chart_paths, *draft.table_paths)}
        self._review = _Review(draft, files, self._faults(question, draft, files))
        if not (self._review.faults and steps_left):
            return None
        listed = " ".join(f"{name}: {fault}" for name, fault in self._review.faults.items())
        return f"{listed}\nDraw it again, save it under the same name, and give your answer again."

    def amend(self, draft: Draft) -> Draft:
        """Restore the reviewed answer if its redraw failed, and add a caveat for each fault that remains."""
        review, self._review = self._review, None
        if review is None:
            return draft
        if draft.status == "failed":
            draft = review.draft.model_copy(update={"steps": draft.steps})
            for name, data in review.files.items():
                path = self._outputs / name
                path.unlink(missing_ok=True)
                with path.open("xb") as file:
                    file.write(data)
        unchanged = {self._read(name): name for name in draft.chart_paths}
        self._log.caveats += [
            f"The chart review found a fault in {unchanged[review.files[name]]}: {fault}"
            for name, fault in review.faults.items()
            if review.files[name] in unchanged
        ]
        return draft

    def _faults(self, question: str, draft: Draft, files: dict[str, bytes]) -> dict[str, str]:
        names = draft.chart_paths[:_MOST_CHARTS]
        if len(names) < len(draft.chart_paths):
            self._log.caveats.append(f"Only the first {_MOST_CHARTS} charts were reviewed.")
        text = prompt(
            "chart_review", names=names, question=question, findings=[*map(self._hide, draft.findings)]
        )
        code = f"Look at {', '.join(names)}"
        self._log.progress("code", code, 1, NAME)
        try:
            message = user(text, [_picture(files[name]) for name in names])
            if not (verdict := self._model.complete([message]).text.strip()):
                raise OSError("The vision model gave an empty reply.")
        except (ModelUnavailableError, OSError, Image.DecompressionBombError) as why:
            self._log.add_step(Step(number=1, agent=NAME, code=code, error=str(why)))
            self._log.caveats.append(f"The charts were not reviewed (see --vision-model). {why}")
            return {}
        self._log.add_step(Step(number=1, agent=NAME, code=code, output=verdict))
        return faults_in(verdict, names)

    def _read(self, name: str) -> bytes:
        path = self._outputs / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def faults_in(verdict: str, names: list[str]) -> dict[str, str]:
    """Return each chart's fault from the model's verdict. A complaint that names no chart applies to all."""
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
