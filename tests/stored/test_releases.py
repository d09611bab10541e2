"""What each release stored opens in every later one. The folders here are never edited."""

import json
import shutil
from pathlib import Path

import docx
import pytest

from tests.running import cli

RELEASES = sorted(folder.parent for folder in Path(__file__).parent.glob("*/network-allowlist.yaml"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "release"))


@pytest.fixture
def run_dir(release):
    (folder,) = release.glob("quill-*")
    return folder


def stored_report(run_dir):
    return json.loads((run_dir / "report.json").read_text())


def test_show_gives_the_findings_and_the_code(release, run_dir):
    done, stored = cli(release, "show", run_dir), stored_report(run_dir)
    assert done.returncode == 0
    assert stored["findings"][0] in done.stdout
    assert stored["steps"][0]["code"].splitlines()[0] in done.stdout


def test_no_stored_field_is_lost(release, run_dir):
    def within(old, new):
        if isinstance(old, dict):
            return all(within(value, new[name]) for name, value in old.items() if name != "run_dir")
        if isinstance(old, list):
            return len(old) == len(new) and all(map(within, old, new))
        return old == new

    assert within(stored_report(run_dir), json.loads(cli(release, "show", run_dir, "--json").stdout))


def test_replay_confirms_the_findings(release, run_dir):
    report = json.loads(cli(release, "replay", run_dir, "--json").stdout)
    assert (report["replay"], report["findings"]) == ("confirmed", stored_report(run_dir)["findings"])


def test_the_allow_list_gives_its_rules(release):
    def check(url):
        return cli(release, "policy", "--policy", "network-allowlist.yaml", "check", url).returncode

    assert "router.huggingface.co" in cli(release, "policy", "--policy", "network-allowlist.yaml").stdout
    assert (check("https://router.huggingface.co/v1/chat/completions"), check("https://a.test/")) == (0, 1)


def test_export_docx_gives_the_findings_the_chart_and_the_table(release, run_dir):
    assert cli(release, "export", "docx", run_dir).returncode == 0
    document = docx.Document(run_dir / "report.docx")
    assert stored_report(run_dir)["findings"][0] in [paragraph.text for paragraph in document.paragraphs]
    assert (len(document.inline_shapes), len(document.tables)) == (1, 1)
