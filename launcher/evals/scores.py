"""An evaluation's result, and the gate's decision on it. No I/O."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, get_args

from launcher.evals.grading import Result
from launcher.evals.judge import Verdict
from launcher.runner.outcome import Outcome
from quill.contract.base import Frozen

_Z = 1.959964


class Row(Outcome):
    """One question's run, graded."""

    question: str
    tags: list[str]
    result: Result
    reason: str
    judge: Verdict | None = None


class Score(Frozen):
    questions: int
    results: dict[Result, int]
    task_success_rate: float
    interval: tuple[float, float]
    """Wilson's, at 95%."""
    mean_steps: float
    mean_tokens: float
    mean_seconds: float
    tokens: int
    """The whole team's. The judge's are apart."""
    judge_tokens: int
    judge_passed: int | None
    """The right answers that the judge passed too."""
    quality: dict[str, float] | None
    """The judge's mean scores over the reports that it saw, each from 0 to 2."""


class Comparison(Frozen):
    """Over the questions that both results have."""

    created: str
    before: Score
    after: Score
    gained: list[str]
    lost: list[str]


class Evaluation(Frozen):
    format: Literal[1] = 1
    created: str
    model: str
    judge_model: str | None
    passed: bool
    objections: list[str]
    score: Score
    by_tag: dict[str, Score]
    comparison: Comparison | None
    rows: list[Row]


@dataclass(frozen=True)
class Gate:
    min_success: float
    max_mean_tokens: int | None = None
    budget: int | None = None

    def objections(self, score: Score) -> list[str]:
        found, least = [], f"below {self.min_success:.1%}"
        if score.task_success_rate < self.min_success:
            found.append(f"Task success is {score.task_success_rate:.1%}, {least}.")
        elif (
            score.judge_passed is not None
            and (share := score.judge_passed / score.questions) < self.min_success
        ):
            found.append(f"{share:.1%} are both right and passed by the judge, {least}.")
        if self.max_mean_tokens and score.mean_tokens > self.max_mean_tokens:
            found.append(
                f"A run took {score.mean_tokens:,.0f} tokens, over the budget of {self.max_mean_tokens:,}."
            )
        if self.budget and (spent := score.tokens + score.judge_tokens) > self.budget:
            found.append(f"It took {spent:,} tokens in all, over the budget of {self.budget:,}.")
        return found


def wilson(right: int, total: int) -> tuple[float, float]:
    middle = right + _Z**2 / 2
    spread = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    return max(0, (middle - spread) / (total + _Z**2)), min(1, (middle + spread) / (total + _Z**2))


def score_of(rows: Sequence[Row], judged: bool = False) -> Score:
    """Sum up the graded runs. Every question is in the divisor, so a crash is a miss."""
    results = Counter(row.result for row in rows)
    verdicts = [row.judge for row in rows if row.judge]
    passed = sum(bool(row.result == "right" and row.judge and row.judge.passed) for row in rows)
    ran = [row for row in rows if row.run_dir] or rows
    criteria = ("coverage", "grounding", "citations")
    return Score(
        questions=len(rows),
        results={result: results[result] for result in get_args(Result)},
        task_success_rate=results["right"] / len(rows),
        interval=wilson(results["right"], len(rows)),
        mean_steps=fmean(row.steps for row in ran),
        mean_tokens=fmean(row.tokens for row in ran),
        mean_seconds=fmean(row.seconds for row in ran),
        tokens=sum(row.tokens for row in rows),
        judge_tokens=sum(verdict.tokens for verdict in verdicts),
        judge_passed=passed if judged else None,
        quality={name: fmean(getattr(v, name) for v in verdicts) for name in criteria} if verdicts else None,
    )


def by_tag(rows: Sequence[Row], judged: bool) -> dict[str, Score]:
    tags = sorted({tag for row in rows for tag in row.tags})
    return {tag: score_of([row for row in rows if tag in row.tags], judged) for tag in tags}


def compare(earlier: Evaluation, rows: Sequence[Row]) -> Comparison | None:
    before = {(row.id, row.question): row for row in earlier.rows}
    pairs = [(before[row.id, row.question], row) for row in rows if (row.id, row.question) in before]
    if not pairs:
        return None
    return Comparison(
        created=earlier.created,
        before=score_of([old for old, _ in pairs]),
        after=score_of([new for _, new in pairs]),
        gained=[new.id for old, new in pairs if new.result == "right" != old.result],
        lost=[new.id for old, new in pairs if old.result == "right" != new.result],
    )
