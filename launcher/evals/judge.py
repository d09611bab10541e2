"""A second model's opinion of a report. It is asked through the gateway, under the same rules and log."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal
from weakref import WeakSet

from jinja2 import Template
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from launcher import atomic
from launcher.boundary.text import shorten
from launcher.errors import UnavailableError
from launcher.evals.cases import Case
from launcher.providers.gateway import open_gateway
from launcher.providers.throttle import Throttle
from launcher.runs import store
from policy.gateway import Session
from policy.options import GatewayOptions
from quill.contract.base import Frozen
from quill.contract.report import Report
from quill.contract.requests import ChatTurn, Complete, Completion, Refusal

_STEP_CHARACTERS = 2000
_Score = Annotated[int, Field(ge=0, le=2, strict=True)]


class _Reply(BaseModel):
    reason: str = Field(min_length=1)
    coverage: _Score
    grounding: _Score
    citations: _Score
    verdict: Annotated[Literal["pass", "fail"], BeforeValidator(lambda word: str(word).strip().lower())]


class Verdict(Frozen):
    reason: str
    coverage: int = 0
    grounding: int = 0
    citations: int = 0
    passed: bool = False
    tokens: int = 0


def read_verdict(text: str, tokens: int = 0) -> Verdict:
    """Parse the judge's reply. A pass needs the word and no score of 0. What can't be read is a failure."""
    try:
        reply = _Reply.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return Verdict(reason=f"The judge's verdict can't be read: {shorten(text, 200)}", tokens=tokens)
    scores = reply.model_dump(exclude={"reason", "verdict"})
    passed = reply.verdict == "pass" and all(scores.values())
    return Verdict(reason=reply.reason, passed=passed, tokens=tokens, **scores)


class Judge:
    def __init__(self, model: str, options: GatewayOptions, throttle: Throttle) -> None:
        self._model, self._throttle = model, throttle
        self._options = replace(options, models={"analyst": model}, web="off", mcp={}, collector=None)
        self._prompt = Template(Path(__file__).with_name("judge.j2").read_text("utf-8"))
        self._calls: WeakSet[Session] = WeakSet()

    def cancel(self) -> None:
        """End the calls that other threads are waiting on."""
        for call in list(self._calls):
            call.cancel()

    def __call__(self, case: Case, run_dir: Path) -> Verdict:
        """The verdict is kept with the report, so a resumed run does not pay for it again."""
        report = store.load_report(run_dir)
        prompt = self._prompt.render(material=_material(case, report))
        key = json.dumps([self._model, case.id, report.created, prompt])
        folder = run_dir / f"judge-{hashlib.sha256(key.encode()).hexdigest()[:8]}"
        with suppress(OSError, ValidationError):
            return Verdict.model_validate_json((folder / "verdict.json").read_bytes())
        reply = self._ask(prompt, folder)
        verdict = read_verdict(reply.text, reply.input_tokens + reply.output_tokens)
        atomic.write(folder / "verdict.json", verdict.model_dump_json(indent=2).encode())
        return verdict

    def _ask(self, prompt: str, log_dir: Path) -> Completion:
        log_dir.mkdir(exist_ok=True)
        with (
            open_gateway(self._options, throttle=self._throttle) as gateway,
            gateway.question(log_dir) as call,
        ):
            self._calls.add(call)
            reply = call.handle(Complete(agent="judge", messages=[ChatTurn(role="user", text=prompt)]))
        if isinstance(reply, Refusal):
            raise UnavailableError(f"The judge (--judge-model) can't be asked. {reply.message}")
        assert isinstance(reply, Completion)
        return reply


def _material(case: Case, report: Report) -> str:
    steps = [
        {"code": shorten(step.code, _STEP_CHARACTERS), "output": shorten(step.output, _STEP_CHARACTERS)}
        for step in report.script or report.steps
    ]
    shown = report.model_dump(include={"question", "status", "findings", "caveats", "sources", "chart_paths"})
    expected = case.expect.model_dump(exclude={"others"}, exclude_defaults=True)
    return json.dumps(shown | {"steps": steps, "expected": expected}, ensure_ascii=False, indent=1)
