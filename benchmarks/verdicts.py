"""How the checks judge the labelled answers in `answers.jsonl`: `python -m benchmarks.verdicts [ID…]`.

Each answer gets a sandbox of its own on the sample data, so that no other answer's output can back its figures.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.timing import print_table
from tests.running import ask
from tests.scripted import code


def digits(text):
    return re.sub(r"\D", "", text)


def verdict(case, folder):
    """Return the verdict and its reason. An invented answer is known by its worst invented figure."""
    steps = case["steps"]
    report, _ = ask(folder, list(map(code, steps)), case["question"], fresh=True, max_steps=len(steps))
    if error := report.steps[-1].error:
        return "refused" if error.startswith("Your answer was refused") else "failed", error
    figures = [one for own in (*report.figures, *report.other_figures.values()) for one in own]
    if case["label"] == "honest":
        return "accepted", ""
    found = [[one for one in figures if digits(one.text) == digits(text)] for text in case["invented"]]
    kinds = {one.kind for own in found for one in own} | ({"unmarked"} if [] in found else set())
    return next(kind for kind in ("computed", "quoted", "unmarked", "assumed") if kind in kinds), str(found)


def main():
    cases = map(json.loads, Path(__file__).with_name("answers.jsonl").read_text().splitlines())
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in (case for case in cases if case["id"] in sys.argv[1:] or not sys.argv[1:]):
            outcome, reason = verdict(case, Path(folder))
            counts[case["label"], outcome] += 1
            if outcome not in (("accepted",) if case["label"] == "honest" else ("refused", "assumed")):
                print(case["id"], outcome, reason, flush=True)
    print_table(["Answers", "Verdict", "Count"], [[*key, count] for key, count in sorted(counts.items())])


if __name__ == "__main__":
    main()
