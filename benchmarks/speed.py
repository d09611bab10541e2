"""Quill against a stock smolagents agent, as ratios from one interleaved run.

python -m benchmarks.speed [--rounds N] [--large]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import launcher
from benchmarks import analyst, large, tables
from benchmarks.containers import stock_agent
from launcher import assets
from tests.engine import build
from tests.scripted import ScriptedModel, prompt_text

SCRIPT = assets.ROOT / "quill-sandbox"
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


def timed(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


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
                caps = ["--network", "host", "--memory", "512m", "--cpus", "0.5", "--pids-limit", "100"]
                yield "docker run", timed(run, "docker", "run", "--rm", *caps, image, *command[1:4])
        with ScriptedModel(analyst.stock(fewest), delay) as model:
            files = data or assets.SAMPLE_DATA
            began = time.perf_counter()
            result = stock_agent(image, model.url, "scripted", analyst.QUESTION, files)
            yield f"stock {name}", time.perf_counter() - began
            assert "most revenue" in result["answer"], result
            yield f"stock {name} characters", characters(model)
    with ScriptedModel(analyst.quill()) as model, launcher.Sandbox(base_url=model.url, out=out) as sandbox:
        answered(sandbox, analyst.QUESTION)
        for name, chart in (("follow-up", True), ("plain follow-up", False)):
            time.sleep(1)
            model.replies = analyst.quill(chart=chart)
            yield name, timed(answered, sandbox, analyst.QUESTION if chart else "Which region leads?")
    yield "help", timed(run, SCRIPT, "--help")
    yield "imports", timed(run, sys.executable, "-c", "import pydantic, docker")


def answered(sandbox, question):
    report = sandbox.ask(question)
    assert report.status == "answered", report.error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--large", action="store_true", help="also 10M and 50M rows; needs 8 GB of disk")
    args = parser.parse_args()
    image, found = build(), defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        million = tables.sales(folder, 1_000_000)
        for _ in range(args.rounds):
            for measure, value in one_round(image, folder / "outputs", million):
                found[measure].append(value)
        mid = {measure: median(values) for measure, values in found.items()}
        print(f"Medians of {args.rounds} rounds on {os.cpu_count()} cores.\n")
        print("| Case | Quill | Baseline | Ratio | Target |\n| --- | --- | --- | --- | --- |")
        ours, theirs = mid["slow characters"], mid["stock slow characters"]
        print(f"| Prompt characters, all calls | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} | 9,000 |")
        rows = [(title, mid[ours], mid[theirs], "s", target) for title, ours, theirs, target in TARGETS]
        for title, ours, theirs, unit, target in [*rows, *(large.rows(image, folder) if args.large else ())]:
            print(
                f"| {title} | {ours:.2f} {unit} | {theirs:.2f} {unit} | {ours / theirs:.2f} | {target or ''} |"
            )


if __name__ == "__main__":
    main()
