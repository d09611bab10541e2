"""Questions a minute by number of jobs, with a scripted model: `python -m benchmarks.throughput`."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.timing import print_table
from launcher import assets
from tests.running import command, environment, table
from tests.scripted import ScriptedModel, code

REPLY = code("final_answer(f\"Revenue was {load_dataset('sales').revenue.sum()}.\")")
SATURATED = 85


def measure(model, backend, jobs, questions, flags=(), copies=1):
    """Return the seconds taken, and how busy the machine's cores were, in percent.

    The questions take turns among `copies` of the table.
    """
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(copies):
            table(Path(folder), f"{copy}/sales.csv", (assets.ROOT / "data/sales.csv").read_text())
        lines = (
            json.dumps({"question": f"Total revenue? ({'i' * n})", "data": f"{n % copies}/sales.csv"})
            for n in range(1, questions + 1)
        )
        Path(folder, "set.jsonl").write_text("\n".join(lines))
        words = "batch", "set.jsonl", "--jobs", jobs, "--base-url", model.url, "--backend", backend, "--quiet"
        psutil.cpu_percent()
        began = time.monotonic()
        subprocess.run(
            command(*words, *flags), cwd=folder, env=environment(), check=True, stdout=subprocess.DEVNULL
        )
        return time.monotonic() - began, psutil.cpu_percent()


def cpu_seconds(seconds, busy, questions):
    """The whole machine's for each question, so the engine's share is counted."""
    return seconds * os.cpu_count() * busy / 100 / questions


def kept_against_apart(caps, questions=20):
    """Yield a question's CPU seconds when all have the same file, and when each needs a new sandbox."""
    with ScriptedModel(lambda _: REPLY, delay=0.5) as model:
        for name, copies in (("batch", 1), ("batch apart", questions)):
            yield name, cpu_seconds(*measure(model, "docker", 2, questions, caps.flags, copies), questions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--rounds", type=int, default=3, help="questions for each job")
    parser.add_argument("--delay", type=float, default=2, help="seconds for a model call")
    parser.add_argument("--backend", default="docker")
    args = parser.parse_args()
    cores, rows = os.cpu_count(), []
    with ScriptedModel(lambda _: REPLY, delay=args.delay) as model:
        measure(model, args.backend, 1, 1)
        print(f"{cores} cores, {psutil.cpu_percent(1):.0f}% busy with other work; {args.delay:g} s a call\n")
        for jobs in args.jobs:
            questions = jobs * args.rounds
            seconds, busy = measure(model, args.backend, jobs, questions)
            limit = "The cores" if busy >= SATURATED else "Each job's waits"
            cpu = cpu_seconds(seconds, busy, questions)
            rows.append([jobs, f"{60 * questions / seconds:.1f}", f"{busy:.0f}%", f"{cpu:.1f}", limit])
    print_table(["Jobs", "Questions a minute", "Cores busy", "CPU seconds a question", "Limited by"], rows)


if __name__ == "__main__":
    main()
