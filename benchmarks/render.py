"""Time what the launcher does with a large answer: 20 charts and ten tables of 100,000 rows."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from launcher.boundary.outputs import OutputCollector
from launcher.render import word
from launcher.render.files import write_report
from quill.contract.messages import FileChunk
from quill.contract.report import Report
from quill.kernel.charts import figures
from quill.kernel.tools.saving import Tables

ROWS = 100_000


@contextmanager
def timed(what: str) -> Iterator[None]:
    began = time.process_time()
    yield
    print(f"{time.process_time() - began:6.2f} s of CPU  {what}")


def collect(sandbox: Path, names: list[str], folder: Path) -> None:
    collector = OutputCollector(folder)
    for name in names:
        collector.add(FileChunk(name=name, data=(sandbox / name).read_bytes()))
    collector.finish(names)


def main(sandbox: Path, folder: Path) -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "order_id": range(ROWS),
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 365, ROWS), "D"),
            "region": rng.choice(["North America", "Europe", "Côte d'Ivoire"], ROWS),
            "units": rng.integers(1, 50, ROWS),
            "margin": rng.random(ROWS),
            "profit": rng.normal(100, 200, ROWS).round(2),
        }
    )
    figures.setup()
    saved, drawn, charts = Tables(sandbox), figures.Charts(sandbox), []
    for _ in range(20):
        plt.plot(rng.normal(size=200).cumsum())
        charts.append(drawn.save_chart())
    tables = [saved.save_table(table, f"table_{number}") for number in range(10)]
    report = Report(
        status="answered", question="Q", findings=["**A**"], run_dir=str(folder), chart_paths=charts
    )
    with timed("vetting the charts and CSV files"):
        collect(sandbox, charts + tables, folder)
    with timed("writing the report's forms"):
        write_report(report.model_copy(update={"table_paths": tables}), folder)
    with timed("export docx"):
        word.write(report.model_copy(update={"table_paths": tables}))
    saved.begin()
    workbook = saved.save_table(table, "table.xlsx")
    with timed("one such table as xlsx, and the report's forms"):
        collect(sandbox, [workbook], folder)
        write_report(report.model_copy(update={"table_paths": [workbook]}), folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as inside, tempfile.TemporaryDirectory() as outside:
        main(Path(inside), Path(outside))
