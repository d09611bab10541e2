"""A group-by on 10M rows against one bare DuckDB query and chart, and on 50M rows against 10M.

`benchmarks.speed` runs the first. `python -m benchmarks.large` runs the second, and needs 8 GB of disk.
"""

import tempfile
import time
from pathlib import Path

import launcher
from benchmarks import analyst, tables
from benchmarks.containers import CAPS, python_in
from benchmarks.timing import answered, print_table, timed
from tests.scripted import ScriptedModel, code

BARE = """
import sys, duckdb, matplotlib.pyplot as plt
db = duckdb.connect(config={"threads": sys.argv[1]})
totals = db.sql("SELECT region, sum(revenue) AS r FROM '/data/sales.csv' GROUP BY 1").df()
totals.plot.bar(x="region", y="r")
plt.savefig("/outputs/chart.png")
"""
PEAK = """
from io import open
print([line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")][0])
"""


def against_bare(image, caps, data, folder):
    yield "bare", timed(python_in, image, caps, BARE, [data], caps.threads)
    yield from zip(("large", "large again"), _converse(caps, data, folder), strict=False)


def _converse(caps, data, folder):
    """Return the seconds of a first and a second question, and the peak resident megabytes."""
    seconds = []
    began = time.perf_counter()
    with (
        ScriptedModel(analyst.quill(large=True)) as model,
        launcher.Sandbox(data, base_url=model.url, out=folder / "outputs", **caps._asdict()) as sandbox,
    ):
        for _ in range(2):
            answered(sandbox.ask, analyst.QUESTION)
            seconds.append(time.perf_counter() - began)
            began = time.perf_counter()
        model.replies = [code(PEAK), code("final_answer(len(sql('FROM sales LIMIT 1')))")]
        peak = int(sandbox.ask("How much memory?").steps[0].output)
    return *seconds, peak / 1024


def main():
    rows = []
    with tempfile.TemporaryDirectory() as name:
        for count in (10_000_000, 50_000_000):
            first, _, peak = _converse(CAPS["small"], tables.sales(Path(name), count), Path(name))
            rows.append([f"{count:,}", f"{first:.1f} s", f"{peak:.0f} MB"])
    print_table(["Rows, at the small caps", "First question", "The kernel's peak memory"], rows)


if __name__ == "__main__":
    main()
