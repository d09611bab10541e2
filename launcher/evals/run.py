"""Answer a set's questions, grade the answers, and have the judge read them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from launcher.errors import QuillError
from launcher.evals.cases import Case
from launcher.evals.grading import grade
from launcher.evals.judge import Judge
from launcher.evals.scores import Evaluation, Gate, Row, by_tag, compare, score_of
from launcher.events import Event
from launcher.runner.journal import Journal
from launcher.runner.outcome import Outcome
from launcher.runner.pool import Runner, RunnerConfig
from launcher.runner.progress_bar import ProgressBar
from policy.options import GatewayOptions


@dataclass(frozen=True)
class EvalConfig:
    cases: Sequence[Case]
    plan: RunnerConfig
    gate: Gate
    gateway: GatewayOptions
    judge_model: str | None
    earlier: Evaluation | None


def evaluate(config: EvalConfig, journal: Journal, quiet: bool) -> tuple[Evaluation, QuillError | None]:
    """Return the result, and why it ended early if it did. One that ended early never passes."""
    cases = {case.id: case for case in config.cases}
    with ProgressBar(len(cases), lambda outcome: _row(cases[outcome.id], outcome).result, quiet) as bar:
        runner = Runner(config.plan, journal, bar.outcome, bar.event)
        rows = [_row(cases[outcome.id], outcome) for outcome in runner.run(config.cases)]
        if config.judge_model and not runner.halt:
            bar.event(Event("status", f"Asking the judge, {config.judge_model}"))
            rows = _judged(config, Judge(config.judge_model, config.gateway, runner.throttle), runner, rows)
    judged = bool(config.judge_model)
    score = score_of(rows, judged)
    objections = [str(runner.halt)] if runner.halt else config.gate.objections(score)
    evaluation = Evaluation(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        model=config.gateway.models["analyst"],
        judge_model=config.judge_model,
        passed=not objections,
        objections=objections,
        score=score,
        by_tag=by_tag(rows, judged),
        comparison=compare(config.earlier, rows) if config.earlier else None,
        rows=rows,
    )
    return evaluation, runner.halt


def _row(case: Case, outcome: Outcome) -> Row:
    graded = grade(case, outcome.findings, outcome.status, len(outcome.chart_paths))
    reason = graded.reason or outcome.error or ""
    return Row(**dict(outcome), question=case.question, tags=case.tags, result=graded.result, reason=reason)


def _judged(config: EvalConfig, judge: Judge, runner: Runner, rows: list[Row]) -> list[Row]:
    def with_verdict(case: Case, row: Row) -> Row:
        if row.status not in ("answered", "unanswerable") or runner.halt or runner.out_of_budget():
            return row
        try:
            verdict = judge(case, Path(row.run_dir))
        except QuillError as error:
            runner.halt = error
            return row
        runner.charge(verdict.tokens)
        return row.model_copy(update={"judge": verdict})

    pool = ThreadPoolExecutor(config.plan.jobs)
    try:
        return list(pool.map(with_verdict, config.cases, rows))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        judge.cancel()
