"""A question over a year of daily files in three families, against the same rows in one file.

python -m benchmarks.folders [--backend process] [--rounds N]
"""

import argparse
import random
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.timing import medians, print_table, run, timed
from tests.scripted import ScriptedModel, code

FAMILIES = {"sales": (366, "revenue"), "refunds": (317, "refunded"), "visits": (317, "minutes")}
QUESTION = "What was the revenue in 2024?"
ANSWER = """
total = sql("SELECT sum(revenue) AS r FROM sales WHERE year(day) = 2024")["r"][0]
final_answer(f"It was {total:,.2f}.")"""


def write(folder, rows):
    """Write 1,000 files of `rows` rows under `daily`, and all of those rows as `sales.csv`."""
    rng = random.Random(1)
    (folder / "daily").mkdir()
    with (folder / "sales.csv").open("w") as whole:
        whole.write("day,shop,units,revenue\n")
        for family, (days, measure) in FAMILIES.items():
            for day in (date(2024, 1, 1) + timedelta(n) for n in range(days)):
                lines = "".join(
                    f"{day:%d/%m/%Y},Shop {rng.randrange(40)},{rng.randrange(1, 30)},{rng.uniform(5, 900):.2f}\n"
                    for _ in range(rows)
                )
                (folder / f"daily/{family}_{day}.csv").write_text(f"day,shop,units,{measure}\n{lines}")
                whole.write(lines)


def measure(folder, backend):
    for name in ("daily", "sales.csv"):
        with ScriptedModel([code(ANSWER)]) as model:
            options = ["--base-url", model.url, "--backend", backend, "--out", folder / "outputs", "--fresh"]
            yield (
                name,
                timed(run, sys.executable, "-m", "launcher", "--data", folder / name, *options, QUESTION),
            )
            yield f"{name} calls", len(model.requests)
            yield f"{name} prompt", len(model.prompt(0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="docker")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    lines = []
    for rows in (20, 1000):
        with tempfile.TemporaryDirectory() as name:
            write(Path(name), rows)
            found = medians(arguments.rounds, lambda name=name: measure(Path(name), arguments.backend))
        many, one = found["daily"], found["sales.csv"]
        times = [f"{many:.1f} s", f"{one:.1f} s", f"{many / one:.2f}"]
        lines.append([f"{rows:,}", *times, f"{found['daily calls']:.0f}", f"{found['daily prompt']:,.0f}"])
    print_table(
        ["Rows a file", "1,000 files", "One file", "Ratio", "Model calls", "Prompt characters"], lines
    )


if __name__ == "__main__":
    main()
