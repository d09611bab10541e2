"""The stock agent on the golden set, graded as `quill-sandbox eval` grades Quill.

python -m benchmarks.accuracy BASE_URL MODEL [--tag holdout] [--first N] [--max-steps N]
"""

import argparse
import sys
from collections import Counter

from benchmarks.containers import LIMITS, stock_agent
from launcher import assets
from launcher.evals.cases import load_cases
from launcher.evals.grading import grade
from tests.engine import build


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base_url")
    parser.add_argument("model")
    parser.add_argument("--tag", default="holdout")
    parser.add_argument("--first", type=int, help="only this many of the questions")
    parser.add_argument("--max-steps", type=int, default=LIMITS.max_steps)
    args = parser.parse_args()
    image, results, tokens = build(), Counter(), 0
    cases = load_cases(tags=[args.tag])[: args.first]
    for case in cases:
        files = case.data or assets.SAMPLE_DATA
        run = stock_agent(image, args.base_url, args.model, case.question, files, args.max_steps)
        if not run["calls"]:
            sys.exit(f"The model could not be reached: {run['error']}")
        result = grade(case, [run.get("answer", "")]).result
        results[result] += 1
        tokens += run["tokens"]
        print(case.id, result, f"{run['calls']} calls", f"{run['tokens']} tokens", file=sys.stderr)
    print(f"{len(cases)} questions: {dict(results)}; {tokens / len(cases):,.0f} tokens a question")


if __name__ == "__main__":
    main()
