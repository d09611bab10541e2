import subprocess
import sys
import time

import pytest

from quill.kernel.preloading import preloading
from tests.running import ask, table
from tests.scripted import code


@pytest.mark.parametrize(("cpus", "imported"), [(2, True), (0.5, False)])
def test_a_module_is_imported_only_if_a_cpu_is_idle(tmp_path, monkeypatch, cpus, imported):
    name = f"preloaded_{imported}"
    table(tmp_path, f"{name}.py", "")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr("quill.kernel.preloading._children_cpu_seconds", lambda: 0)
    with preloading([name], cpus, window=0.01) as thread:
        thread.join(30 if imported else 0.2)
    thread.join()
    assert (name in sys.modules) == imported


def test_a_childs_cpu_time_is_seen():
    from quill.kernel.preloading import _children_cpu_seconds

    before, deadline = _children_cpu_seconds(), time.monotonic() + 30
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as child:
        while _children_cpu_seconds() < before + 0.05 and time.monotonic() < deadline:
            time.sleep(0.02)
        child.kill()
    assert time.monotonic() < deadline


def test_a_table_loaded_by_a_second_process_gives_the_same_prompt_and_answer(tmp_path):
    data = table(tmp_path, "t.csv", "item,n\n" + "".join(f"item {n},{n}\n" for n in range(50_000)))
    step = code('df = load_dataset("t")\ndf.n.plot()\nfinal_answer(f"It is {df.n.sum()}.")')
    runs = [ask(tmp_path, [step], "Is item 777 there?", data=data, cpus=cpus, fresh=True) for cpus in (1, 2)]
    assert [report.findings for report, _ in runs] == [["It is 1249975000."]] * 2
    assert [len(report.chart_paths) for report, _ in runs] == [1, 1]
    assert runs[0][1].prompt() == runs[1][1].prompt()
