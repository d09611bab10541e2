"""Run a set of questions with known answers, and pass or fail on the result."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from launcher.batch.flags import add_runner_flags, positive
from launcher.errors import UsageError

if TYPE_CHECKING:
    from launcher.evals.scores import Evaluation, Gate


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sets",
        nargs="*",
        type=Path,
        metavar="SET.jsonl",
        help="Quill's format or DABench's (default: golden)",
    )
    add("--tag", action="append", default=[], help="only the questions with this tag; repeats")
    add("--id", action="append", default=[], help="only this question; repeats")
    add("--judge-model", metavar="ID", help="scores each report (QUILL_JUDGE_MODEL_ID)")
    add("--min-tsr", metavar="RATE", help="fail below this task success rate (QUILL_EVAL_MIN_TSR; 0.70)")
    add("--max-mean-tokens", metavar="N", help="fail above this many for a run (QUILL_EVAL_MAX_MEAN_TOKENS)")
    add("--compare", type=Path, metavar="RESULT.json", help="an earlier result")
    add_runner_flags(parser)


def run(args: argparse.Namespace, options: dict[str, Any]) -> int:
    from launcher import atomic
    from launcher.batch.journal import open_journal
    from launcher.batch.runner import Plan
    from launcher.config.options import Options
    from launcher.config.settings import resolve
    from launcher.evals.cases import load_cases
    from launcher.evals.run import Trial, evaluate
    from launcher.evals.table import evaluation_text
    from launcher.render.text import clean, spell_out
    from launcher.terminal.console import emit, emit_json

    settings = resolve(Options(**options))
    trial = Trial(
        cases=load_cases(args.sets, args.tag, args.id),
        plan=Plan(args.jobs, args.budget, options | {"fresh": True}),
        gate=_gate(args, settings.variables),
        gateway=settings.gateway,
        judge_model=args.judge_model or settings.variables.get("QUILL_JUDGE_MODEL_ID"),
        earlier=_earlier(args.compare) if args.compare else None,
    )
    if trial.earlier and not {(r.id, r.question) for r in trial.earlier.rows} & {
        (c.id, c.question) for c in trial.cases
    }:
        raise UsageError(
            f"{args.compare} has none of these questions. Compare with a result of the same set."
        )
    settings.check_model()
    identity = [[str(path.resolve()) for path in args.sets], args.tag, args.id, settings.gateway.models]
    with open_journal(settings.out, "eval", identity, args.restart or settings.fresh) as journal:
        evaluation, halt = evaluate(trial, journal, args.quiet)
        as_json = spell_out(evaluation.model_dump_json(indent=2))
        saved = journal.folder / f"result-{evaluation.created[:19].replace(':', '')}.json"
        atomic.write(saved, as_json.encode())
        if not halt:
            journal.discard()
    if args.json:
        emit_json(as_json)
    else:
        emit(evaluation_text(evaluation))
    if args.json and not evaluation.passed:
        print(clean(" ".join(evaluation.objections)), file=sys.stderr)
    if not args.quiet:
        print(
            f"Saved as {clean(str(saved))}" + ("\nRun it again to resume." if halt else ""), file=sys.stderr
        )
    return halt.exit_status if halt else 0 if evaluation.passed else 1


def _gate(args: argparse.Namespace, variables: Mapping[str, str]) -> "Gate":
    from launcher.evals.scores import Gate

    rate = args.min_tsr or variables.get("QUILL_EVAL_MIN_TSR", "0.70")
    tokens = args.max_mean_tokens or variables.get("QUILL_EVAL_MAX_MEAN_TOKENS")
    try:
        if not 0 <= float(rate) <= 1:
            raise ValueError(rate)
        return Gate(float(rate), positive(tokens) if tokens else None, args.budget)
    except ValueError as error:
        raise UsageError(f"--min-tsr (QUILL_EVAL_MIN_TSR) takes a rate from 0 to 1, not {rate!r}.") from error
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"--max-mean-tokens (QUILL_EVAL_MAX_MEAN_TOKENS) {error}.") from error


def _earlier(path: Path) -> "Evaluation":
    from launcher.evals.scores import Evaluation

    try:
        return Evaluation.model_validate_json(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} is not a result of `eval`. Name the JSON file that one saved.") from error
