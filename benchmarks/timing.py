"""What the benchmarks share: a stopwatch, and the ways to run Quill that they time."""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

from launcher import assets

SCRIPT = assets.ROOT / "quill-sandbox"
BARE_IMPORTS = (sys.executable, "-c", "import pydantic, docker")


def arguments(description, caps, rounds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument("--caps", nargs="+", choices=list(caps), default=list(caps))
    return parser.parse_args()


def timed(action, *arguments, **options):
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def medians(rounds, one_round):
    """`one_round()` yields names and values."""
    found = defaultdict(list)
    for _ in range(rounds):
        for name, value in one_round():
            found[name].append(value)
    return {name: median(values) for name, values in found.items()}


def print_table(head, rows):
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def run(*command, stdin=""):
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def answered(ask, question, **options):
    report = ask(question, **options)
    assert report.status == "answered", report.error
    return report
