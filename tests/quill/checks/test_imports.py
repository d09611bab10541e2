import subprocess
import sys


def test_the_judge_imports_neither_pandas_nor_the_kernels_half(pytestconfig):
    code = "import sys, quill.checks.judge.review; print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", code], cwd=pytestconfig.rootpath, text=True
    ).split()
    assert "quill.checks.judge.review" in modules
    assert not {"pandas", "numpy", "quill.checks.recording"} & set(modules)
