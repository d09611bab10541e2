"""Run a set of questions with known answers, and pass or fail on the result."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from launcher import atomic
from launcher.boundary.text import clean, escape_hidden
from launcher.commands.usage import positive_integer
from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.errors import UsageError
from launcher.evals.cases import load_cases
from launcher.evals.run import EvalConfig, evaluate
from launcher.evals.scores import Evaluation, Gate
from launcher.evals.table import evaluation_text
from launcher.runner.journal import open_journal
from launcher.runner.pool import RunnerConfig
from launcher.terminal.console import emit, emit_json


def run(args: argparse.Namespace, options: Options) -> int:

    settings = resolve(options)
    config = EvalConfig(
        cases=load_cases(args.sets, args.tag, args.id),
        plan=RunnerConfig(args.jobs, args.budget, options | {"fresh": True}),
        gate=_gate(args, settings.variables),
        gateway=settings.gateway,
        judge_model=args.judge_model or settings.variables.get("QUILL_JUDGE_MODEL_ID"),
        earlier=_earlier(args.compare) if args.compare else None,
    )
    if config.earlier and not {(r.id, r.question) for r in config.earlier.rows} & {
        (c.id, c.question) for c in config.cases
    }:
        raise UsageError(
            f"{args.compare} has none of these questions. Compare with a result of the same set."
        )
    if config.judge_model and settings.gateway.blind:
        raise UsageError(
            "A judge model would read the answers, so it can't be used when blind. Leave it out."
        )
    settings.check_model()
    identity = [[str(path.resolve()) for path in args.sets], args.tag, args.id, settings.gateway.models]
    with open_journal(settings.out, "eval", identity, args.restart or settings.fresh) as journal:
        evaluation, halt = evaluate(config, journal, args.quiet)
        as_json = escape_hidden(evaluation.model_dump_json(indent=2))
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


def _gate(args: argparse.Namespace, variables: Mapping[str, str]) -> Gate:

    rate = args.min_tsr or variables.get("QUILL_EVAL_MIN_TSR", "0.70")
    tokens = args.max_mean_tokens or variables.get("QUILL_EVAL_MAX_MEAN_TOKENS")
    try:
        if not 0 <= float(rate) <= 1:
            raise ValueError(rate)
        return Gate(float(rate), positive_integer(tokens) if tokens else None, args.budget)
    except ValueError as error:
        raise UsageError(f"--min-tsr (QUILL_EVAL_MIN_TSR) takes a rate from 0 to 1, not {rate!r}.") from error
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"--max-mean-tokens (QUILL_EVAL_MAX_MEAN_TOKENS) {error}.") from error


def _earlier(path: Path) -> Evaluation:

    try:
        return Evaluation.model_validate_json(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} is not a result of `eval`. Name the JSON file that one saved.") from error
