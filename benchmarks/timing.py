"""What the benchmarks share: a stopwatch, and the ways to run Quill that they time."""

import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

from launcher import assets

SCRIPT = assets.ROOT / "quill-sandbox"
BARE_IMPORTS = (sys.executable, "-c", "import pydantic, docker")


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
    print()


def run(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def answered(ask, question, **options):
    report = ask(question, **options)
    assert report.status == "answered", report.error
    return report
