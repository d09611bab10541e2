"""A group-by on 10M and 50M rows, against one bare DuckDB query and chart in the same container."""

import time

import launcher
from benchmarks import analyst, tables
from benchmarks.containers import python_in
from benchmarks.timing import answered, timed
from tests.scripted import ScriptedModel, code

BARE = """
import duckdb, matplotlib.pyplot as plt
db = duckdb.connect(config={"threads": 1})
totals = db.sql("SELECT region, sum(revenue) AS r FROM '/data/sales.csv' GROUP BY 1").df()
totals.plot.bar(x="region", y="r")
plt.savefig("/outputs/chart.png")
"""
PEAK = """
from io import open
print([line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")][0])
"""


def rows(image, folder):
    """Yield a title, Quill's figure, the one to compare with, the unit and the target ratio."""
    ten = tables.sales(folder, 10_000_000)
    bare = timed(python_in, image, BARE, [ten])
    first, second, peak = _converse(ten, folder)
    yield "10M rows, against bare DuckDB", first, bare, "s", 4
    yield "A second question on them", second, bare, "s", 0.25
    fifty = _converse(tables.sales(folder, 50_000_000), folder)
    yield "50M rows, against 10M: time", fifty[0], first, "s", None
    yield "50M rows, against 10M: the kernel's peak memory", fifty[2], peak, "MB", 1


def _converse(data, folder):
    """Return the seconds of a first and a second question, and the peak resident megabytes."""
    seconds = []
    began = time.perf_counter()
    with (
        ScriptedModel(analyst.quill(large=True)) as model,
        launcher.Sandbox(data, base_url=model.url, out=folder / "outputs") as sandbox,
    ):
        for _ in range(2):
            answered(sandbox.ask, analyst.QUESTION)
            seconds.append(time.perf_counter() - began)
            began = time.perf_counter()
        model.replies = [code(PEAK), code("final_answer(len(sql('FROM sales LIMIT 1')))")]
        peak = int(sandbox.ask("How much memory?").steps[0].output)
    return *seconds, peak / 1024
