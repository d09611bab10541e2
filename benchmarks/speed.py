"""Quill against a stock smolagents agent, as ratios from one interleaved run.

python -m benchmarks.speed [--rounds N] [--large]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import launcher
from benchmarks import analyst, large, tables
from benchmarks.containers import docker_run
from benchmarks.timing import BARE_IMPORTS, SCRIPT, answered, medians, print_table, run, timed
from launcher import assets
from tests.engine import build
from tests.scripted import ScriptedModel, prompt_text

SLOW = 2.0
TARGETS = [
    ("Cold question, model takes 2 s a call", "slow", "stock slow", 0.7),
    ("The same, each in its fewest calls", "fewest", "stock fewest", 0.6),
    ("Cold question, instant model", "instant", "stock instant", 1.2),
    ("The same through plain docker run", "docker run", "stock instant", None),
    ("1M rows, model takes 2 s a call", "million", "stock million", 0.75),
    ("Follow-up with a chart, instant model", "follow-up", "stock instant", 0.2),
    ("Follow-up with no chart, instant model", "plain follow-up", "stock instant", None),
    ("The same question again", "again", "imports", 3),
    ("--help", "help", "imports", 2),
]


def characters(model):
    return sum(len(prompt_text(body)) for body in model.requests)


def one_round(image, out, million):
    """Yield each measurement's name and value. Every Quill run is followed by the baseline's."""
    for name, delay, fewest, data in (
        ("slow", SLOW, False, []),
        ("fewest", SLOW, True, []),
        ("instant", 0, False, []),
        ("million", SLOW, False, [million]),
    ):
        with ScriptedModel(analyst.quill(fewest, large=bool(data)), delay) as model:
            command = [SCRIPT, analyst.QUESTION, "--base-url", model.url, "--out", out]
            command += [flag for file in data for flag in ("--data", file)]
            yield name, timed(run, *command, "--fresh")
            yield f"{name} characters", characters(model)
            if name == "instant":
                yield "again", timed(run, *command)
                yield "docker run", timed(docker_run, [], image, *command[1:4])
        seconds, model = analyst.time_stock(image, data or assets.SAMPLE_DATA, delay, fewest)
        yield f"stock {name}", seconds
        yield f"stock {name} characters", characters(model)
    with ScriptedModel(analyst.quill()) as model, launcher.Sandbox(base_url=model.url, out=out) as sandbox:
        answered(sandbox.ask, analyst.QUESTION)
        for name, chart in (("follow-up", True), ("plain follow-up", False)):
            time.sleep(1)
            model.replies = analyst.quill(chart=chart)
            yield name, timed(answered, sandbox.ask, analyst.QUESTION if chart else "Which region leads?")
    yield "help", timed(run, SCRIPT, "--help")
    yield "imports", timed(run, *BARE_IMPORTS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--large", action="store_true", help="also 10M and 50M rows; needs 8 GB of disk")
    args, image = parser.parse_args(), build()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        million = tables.sales(folder, 1_000_000)
        mid = medians(args.rounds, lambda: one_round(image, folder / "outputs", million))
        cases = [(title, mid[ours], mid[theirs], "s", target) for title, ours, theirs, target in TARGETS]
        cases += large.rows(image, folder) if args.large else ()
    ours, theirs = mid["slow characters"], mid["stock slow characters"]
    rows = [
        ["Prompt characters, all calls", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}", "9,000"]
    ]
    for title, ours, theirs, unit, target in cases:
        rows.append(
            [title, f"{ours:.2f} {unit}", f"{theirs:.2f} {unit}", f"{ours / theirs:.2f}", target or ""]
        )
    print(f"Medians of {args.rounds} rounds on {os.cpu_count()} cores.\n")
    print_table(["Case", "Quill", "Baseline", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
