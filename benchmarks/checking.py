"""What recording and judging add to a step, in CPU time: `python -m benchmarks.checking`."""

import ast
import linecache
import tempfile
import time
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from benchmarks.timing import print_table
from launcher import assets
from quill.checks.judge.record import Record
from quill.checks.judge.review import review
from quill.checks.recording.recorder import Recorder
from quill.checks.trace import Trace
from quill.contract.report import Step
from quill.contract.tables import InputFile
from quill.kernel.charts import figures
from quill.kernel.tools import answers
from quill.kernel.tools.data import DataTools
from quill.tables import Catalog

SAY = '\nfinal_answer(f"{by.idxmax()} leads with {by.max():,.0f}, {by.max() / by.sum():.1%} of the total.")'
GROUP = 'df = load_dataset("sales")\nby = df[df.units > 30].groupby("region").revenue.sum()'
STEPS = {
    "Filter and group": GROUP,
    "The same, with a chart": f"{GROUP}\nby.plot.bar()\nsave_chart()",
    "`merge`": 'm = load_dataset("sales").merge(load_dataset("regions"))\nby = m.groupby("manager").revenue.sum()',
    "SQL join": 'by = sql("SELECT manager, sum(revenue) r FROM sales JOIN regions USING (region) GROUP BY 1")'
    '.set_index("manager").r',
}


def catalog_of(copies, folder):
    header, *lines = (assets.ROOT / "data/sales.csv").read_text().splitlines(keepends=True)
    (folder / "sales.csv").write_text(header + "".join(lines) * copies)
    (folder / "regions.csv").write_text("region,manager\nNA,Ada\nEMEA,Bo\nAPAC,Cy\n")
    files = [InputFile(name=path.name, path=str(path)) for path in folder.glob("*.csv")]
    return Catalog.load(files, folder / "scratch", {}, memory=2 << 30, threads=1)


def seconds(code, catalog, charts, checked):
    given = []
    namespace = {
        "save_chart": charts.save_chart,
        "final_answer": lambda text: given.append(answers.report(text)),
    }
    recorder = Recorder(namespace)
    unwatched = SimpleNamespace(guarding=False, saw_data=lambda *_: None)
    recorder.provide(DataTools(catalog, recorder if checked else unwatched, namespace).names())
    linecache.cache["<step 1>"] = (len(code), None, code.splitlines(keepends=True), "<step 1>")
    charts.begin()
    began = time.process_time()
    tree = ast.parse(code)
    if checked:
        recorder.begin(1)
        recorder.prepare(tree)
    exec(compile(tree, "<step 1>", "exec"), namespace)
    if checked:
        trace, answer = recorder.finish("", given[0], None)
        record = Record()
        record.begin("Which leads?")
        record.add(Step(number=1, code=code), Trace.model_validate_json(trace.model_dump_json()))
        assert not review(answer, record, profile=catalog.profile, charts={}, retrieved=[]).refusals
    return time.process_time() - began


def main():
    figures.setup()
    rows = []
    for copies in (1, 10_000):
        with tempfile.TemporaryDirectory() as folder, catalog_of(copies, Path(folder)) as catalog:
            charts = figures.Charts(Path(folder))
            for name, code in STEPS.items():
                runs = [[seconds(code + SAY, catalog, charts, on) for on in (False, True)] for _ in range(11)]
                bare, added = median(off for off, _ in runs), median(on - off for off, on in runs)
                figure = [f"{bare * 1e3:.0f} ms", f"{added * 1e3:.1f} ms", f"{added / bare:.0%}"]
                rows.append([name, f"{108 * copies:,}", *figure])
    print_table(["Step", "Rows", "The code alone", "Checking", "Added"], rows)


if __name__ == "__main__":
    main()
