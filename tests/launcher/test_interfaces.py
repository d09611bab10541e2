"""One question with two charts, through each way in."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import launcher
from launcher import assets
from tests.running import ROOT, docker_run, table
from tests.scripted import ScriptedModel, code

pytestmark = pytest.mark.engine

QUESTION = "Chart revenue by region and by month."
TWO_CHARTS = code("""
df = load_dataset("sales")
regions = df.groupby("region")["revenue"].sum()
regions.plot.bar()
first = save_chart()
df.groupby("month")["revenue"].sum().plot()
final_answer(QuillReport(findings=[f"{regions.idxmax()} leads with {regions.max():,}."], chart_paths=[first, save_chart()]))
""")  # noqa: E501
OWN = "month,region,revenue\n2025-01,NA,1200\n2025-02,NA,300\n2025-02,EU,700\n"
SOMEONE = 4321


@pytest.fixture
def model():
    with ScriptedModel(lambda _: TWO_CHARTS) as model:
        yield model


@pytest.fixture
def sales(tmp_path):
    return table(tmp_path, "data/sales.csv", OWN)


def check(out, owner):
    (folder,) = out.iterdir()
    report = json.loads((folder / "report.json").read_text())
    assert report["findings"] == ["NA leads with 1,500."]
    assert len({(folder / chart).read_bytes() for chart in report["chart_paths"]}) == 2
    made = {"report.md", "report.html", "analysis.py", "analysis.ipynb", "audit.jsonl", "transcript.jsonl"}
    assert made < {path.name for path in folder.iterdir()}
    assert {path.stat().st_uid for path in (folder, *folder.iterdir())} == {owner}


def test_the_script(tmp_path, model, sales, image):
    if Path(sys.prefix) != ROOT / ".venv":
        pytest.skip("the script would make its own venv; tests/run has made it")
    subprocess.run(
        [ROOT / "quill-sandbox", QUESTION, "--data", sales, "--base-url", model.url], cwd=tmp_path, check=True
    )
    check(tmp_path / "outputs", os.getuid())


def test_python_with_a_private_file(tmp_path, model, sales, image):
    sales.chmod(0o600)
    before = sales.stat()
    launcher.ask(QUESTION, data=[sales], base_url=model.url, out=tmp_path / "out")
    check(tmp_path / "out", os.getuid())
    assert (sales.stat().st_mode, sales.stat().st_ctime_ns) == (before.st_mode, before.st_ctime_ns)


def test_plain_docker_run_as_oneself(tmp_path, model, sales, image):
    user = os.getuid() or SOMEONE
    out = tmp_path / "out"
    out.mkdir()
    os.chown(out, user, -1)
    mounts = ["-v", f"{sales.parent}:/data:ro", "-v", f"{out}:/outputs"]
    refused = docker_run(image, QUESTION, "--base-url", model.url, flags=mounts)
    assert (refused.returncode, model.requests) == (2, [])
    assert '--user "$(id -u):$(id -g)"' in refused.stderr
    done = docker_run(image, QUESTION, "--base-url", model.url, flags=[*mounts, "--user", f"{user}:{user}"])
    assert done.returncode == 0, done.stderr
    check(out, user)


def test_plain_docker_run_with_nothing_mounted_prints_the_samples_report(model, image):
    rows = [line.split(",") for line in assets.SAMPLE_DATA[0].read_text().splitlines()]
    total = sum(int(row[rows[0].index("revenue")]) for row in rows if row[1] == "NA")
    done = docker_run(image, QUESTION, flags=["-e", f"QUILL_BASE_URL={model.url}"])
    assert done.returncode == 0, done.stderr
    assert f"NA leads with {total:,}." in done.stdout
    assert "sample data" in done.stdout


def test_an_empty_data_mount_is_not_replaced_by_the_sample(tmp_path, model, image):
    tmp_path.chmod(0o755)
    done = docker_run(image, QUESTION, "--base-url", model.url, flags=["-v", f"{tmp_path}:/data:ro"])
    assert (done.returncode, model.requests) == (2, [])
    assert "holds no file" in done.stderr


def test_a_local_model_in_the_image_points_to_base_url(image):
    done = docker_run(image, QUESTION, "--model", "local:some/model")
    assert done.returncode == 2
    assert "--base-url" in done.stderr
