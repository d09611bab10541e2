"""An evaluation as plain text."""

from collections.abc import Iterator

from launcher.boundary.text import one_line, shorten
from launcher.evals.scores import Comparison, Evaluation, Score


def evaluation_text(evaluation: Evaluation) -> str:
    score = evaluation.score
    low, high = score.interval
    lines = [
        *_misses(evaluation),
        *_table([*evaluation.by_tag.items(), ("all", score)]),
        "",
        f"Task success: {score.task_success_rate:.1%} (95% interval {low:.1%} to {high:.1%}),"
        f" with {one_line(evaluation.model)}",
        _quality(score),
        *(_change(evaluation.comparison) if evaluation.comparison else ()),
        "PASS" if evaluation.passed else f"FAIL: {one_line(' '.join(evaluation.objections))}",
    ]
    return "\n".join(lines)


def _misses(evaluation: Evaluation) -> list[str]:
    lines = []
    for row in evaluation.rows:
        if row.result != "right" and row.status != "skipped":
            said = f"; got: {row.findings[0]}" if row.findings else ""
            lines.append(f"{row.id}: {row.result}: {row.reason}{said}")
        elif row.judge and not row.judge.passed:
            lines.append(f"{row.id}: right, but failed by the judge: {row.judge.reason}")
    return [*(shorten(one_line(line), 200) for line in lines), ""] if lines else []


def _table(scores: list[tuple[str, Score]]) -> Iterator[str]:
    cells = [["", "asked", *scores[0][1].results, "steps", "tokens", "seconds"]]
    for name, score in scores:
        means = f"{score.mean_steps:.1f}", f"{score.mean_tokens:,.0f}", f"{score.mean_seconds:.1f}"
        cells.append([one_line(name), str(score.questions), *map(str, score.results.values()), *means])
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *figures in cells:
        yield "  ".join([name.ljust(first), *map(str.rjust, figures, widths)])


def _quality(score: Score) -> str:
    if score.quality is None:
        return "Report quality: not judged" + (" (--judge-model)" if score.judge_passed is None else "")
    means = ", ".join(f"{name} {mean:.2f}" for name, mean in score.quality.items())
    return f"Report quality, out of 2: {means}; {score.judge_passed} right and passed by the judge"


def _change(comparison: Comparison) -> Iterator[str]:
    before, after = comparison.before, comparison.after
    yield (
        f"Since {one_line(comparison.created)}, on {after.questions} shared questions:"
        f" success {before.task_success_rate:.1%} to {after.task_success_rate:.1%},"
        f" tokens {before.mean_tokens:,.0f} to {after.mean_tokens:,.0f},"
        f" seconds {before.mean_seconds:.1f} to {after.mean_seconds:.1f}"
    )
    for word, names in (("Now right", comparison.gained), ("No longer right", comparison.lost)):
        if names:
            yield f"{word}: {one_line(', '.join(names))}"
