"""The command line as a person uses it."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

import launcher
from tests.running import ask, cli, command, defaults, environment, table
from tests.scripted import ScriptedModel, code
from tests.sites import respond
from tests.team import call, delegate

TOTAL = code('total = load_dataset("t").x.sum()\nfinal_answer(f"The total is {total}.")')


@pytest.fixture
def data(tmp_path):
    return table(tmp_path, "t.csv", "x\n1\n2\n")


def test_the_result_goes_to_stdout_and_plain_progress_to_stderr(tmp_path, data):
    with ScriptedModel([TOTAL]) as model:
        done = cli(tmp_path, "--data", data, "Total?", QUILL_BASE_URL=model.url)
    assert done.returncode == 0
    assert "The total is 3." in done.stdout
    assert str(tmp_path / "outputs") in done.stdout
    assert "Step 1" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_a_terminal_shows_live_progress_and_no_escape_of_the_models(tmp_path, data):
    ours, theirs = pty.openpty()
    with ScriptedModel([code("# \x1b]0;title\x07\n1"), TOTAL], delay=0.3) as model:
        arguments = command("Total?", "--data", data, "--base-url", model.url)
        with subprocess.Popen(
            arguments, cwd=tmp_path, env=environment(TERM="xterm"), stderr=theirs
        ) as process:
            os.close(theirs)
            shown = b""
            with pytest.raises(OSError):
                while True:
                    shown += os.read(ours, 4096)
    assert process.returncode == 0
    assert b"Asking the model" in shown
    assert b" tokens)" in shown
    assert b"load_dataset" in shown
    assert b"\x1b]0" not in shown


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [
        (["Total?"], 3, "three ways"),
        (["Total?", "--data", "gone.csv"], 2, "gone.csv does not exist"),
        (["two", "words"], 2, "--help"),
        (["  "], 2, "empty"),
        (["profle"], 2, "Did you mean `profile`"),
        (["Total?", "--base-url", "ftp://a.test"], 2, "must start with http"),
        (["Total?", "--base-url", "http://127.0.0.1:1", "--out", "t.csv/x"], 2, "--out"),
        (["Total?", "--base-url", "http://127.0.0.1:1", "--backend", "docker"], 3, "Start Docker"),
        (["Total?", "--data", "gon\udce9.csv"], 2, "does not exist"),
        (["Total?", "--out", "caf\udce9"], 2, "UTF-8"),
        (["Total?", "--instructions", "caf\udce9"], 2, "UTF-8"),
        (["replay", "."], 2, "report.json"),
    ],
)
def test_errors_say_what_to_do(tmp_path, data, arguments, status, advice):
    done = cli(tmp_path, *arguments, "--json", DOCKER_HOST="unix:///nowhere.sock")
    assert done.returncode == status
    assert advice in done.stderr
    assert json.loads(done.stdout)["status"] == "failed"


def test_a_spent_credit_is_exit_3_with_its_logs_kept(tmp_path, data):
    with ScriptedModel([respond({}, 402)]) as model:
        done = cli(tmp_path, "Total?", "--data", data, "--base-url", model.url, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], len(model.requests)) == (3, "failed", 1)
    assert (tmp_path / report["run_dir"] / "audit.jsonl").read_text()


def test_an_unreadable_file_is_named_before_any_model_call(tmp_path, data):
    broken = table(tmp_path, "broken.xlsx", "PK\x03\x04 cut short")
    with ScriptedModel() as model:
        done = cli(tmp_path, "Total?", "--data", data, "--data", broken, "--base-url", model.url)
    assert (done.returncode, model.requests) == (2, [])
    assert "broken.xlsx" in done.stderr


def test_profile_shows_the_good_files_beside_the_bad(tmp_path, data):
    done = cli(tmp_path, "--data", data, "profile", table(tmp_path, "empty.csv", ""), "--json", "--head", 1)
    profile = json.loads(done.stdout)
    assert done.returncode == 2
    assert [(t["name"], t["rows"], t["head"]) for t in profile["tables"]] == [("t", 2, [[1]])]
    assert [error["file"] for error in profile["errors"]] == ["empty.csv"]


def test_chat_reads_a_pipe_and_keeps_its_variables(tmp_path, data):
    with ScriptedModel([TOTAL, code('final_answer(f"Twice that is {total * 2}.")')]) as model:
        done = cli(
            tmp_path, "chat", "--data", data, "--base-url", model.url, "--json", stdin="Total?\n\nTwice?\n"
        )
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["findings"], second["findings"]) == (["The total is 3."], ["Twice that is 6."])
    assert "The total is 3." in model.prompt()
    shown = cli(tmp_path, "show", second["run_dir"]).stdout
    assert "total * 2" in shown
    assert "manager" in shown
    assert shown.count("Twice that is 6") == 1


def test_a_question_imports_no_feature_and_none_of_the_teams_packages(tmp_path, data):
    script = "import sys, launcher.cli; launcher.cli.main(['--data', 't.csv', 'Total?']); print(*sys.modules)"
    with ScriptedModel([TOTAL]) as model:
        output = subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment(QUILL_BASE_URL=model.url), text=True
        )
    assert "The total is 3." in output
    loaded = set(output.splitlines()[-1].split())
    assert not loaded & {"pandas", "smolagents", "duckdb", "numpy", "starlette", "mcp", "docx", "xlsxwriter"}
    features = {"ui", "batch", "runner", "evals", "export", "audit", "mcp", "databases", "frames", "traces"}
    features |= {"local_model", "kubernetes", "e2b"}
    assert [name for name in loaded if name.startswith("launcher.") and features & set(name.split("."))] == []


def test_only_the_machines_own_user_is_told_that_a_named_file_exists(tmp_path, data):
    question = f"Total of {table(tmp_path, 'other.csv', 'x')}?"
    with pytest.raises(launcher.UsageError, match="was not passed"):
        ask(tmp_path, [TOTAL], question, data=data)
    assert ask(tmp_path, [TOTAL], question, data=data, visitor=True)[0].status == "answered"


def test_json_is_utf8_whatever_the_locale(tmp_path):
    done = cli(tmp_path, "Total?", "--data", "café.csv", "--json", PYTHONIOENCODING="ascii")
    assert "café.csv" in json.loads(done.stdout)["error"]


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-"])
def test_a_closed_stream_is_no_crash(tmp_path, closing):
    arguments = ["sh", "-c", f'"$@" {closing}', "sh", *command("chat", "--data", "gone.csv", "--json")]
    assert subprocess.run(arguments, cwd=tmp_path, env=environment(), capture_output=True).returncode == 2


@pytest.mark.parametrize("arguments", [["policy"], ["Total?", "--data", "gone.csv", "--json"]])
def test_a_full_disk_under_stdout_is_said_plainly(tmp_path, arguments):
    shell = ["sh", "-c", '"$@" >/dev/full', "sh", *command(*arguments)]
    done = subprocess.run(shell, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("No space left on device. Make room and try again.\n")


def test_chat_takes_a_line_in_another_encoding(tmp_path, data):
    with ScriptedModel([TOTAL]) as model:
        output = subprocess.check_output(
            command("chat", "--data", data, "--base-url", model.url),
            cwd=tmp_path,
            env=environment(PYTHONIOENCODING="utf-8:strict"),
            input=b"Total for the caf\xe9?\n",
        )
    assert b"The total is 3." in output


def test_chat_at_a_terminal_outlasts_a_servers_fault_and_ctrl_c_at_an_approval(tmp_path, data):
    ours, theirs = pty.openpty()
    replies = [respond({}, 402), delegate(), call("web_search", query="rates"), TOTAL]
    with ScriptedModel(replies) as model:
        arguments = command("chat", "--json", "--data", data, "--base-url", model.url, "--searxng", model.url)
        streams = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": theirs}
        with subprocess.Popen(arguments, cwd=tmp_path, env=environment(TERM="dumb"), **streams) as process:
            os.close(theirs)
            os.write(ours, b"First?\n")
            assert json.loads(process.stdout.readline())["status"] == "failed"
            os.write(ours, b"Second?\n")
            shown = b""
            while b"[y/N]" not in shown:
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            assert "Stopped" in json.loads(process.stdout.readline())["error"]
            os.write(ours, b"Total?\nexit\n")
            assert json.loads(process.stdout.readline())["findings"] == ["The total is 3."]
    os.close(ours)
    assert process.returncode == 0


def test_a_mended_file_is_read_again(tmp_path):
    data = table(tmp_path, "t.csv", "")
    with ScriptedModel([TOTAL]) as model, launcher.Sandbox(data, **defaults(tmp_path, model)) as sandbox:
        with pytest.raises(launcher.UsageError, match="empty"):
            sandbox.ask("Total?")
        data.write_text("x\n1\n2\n")
        assert sandbox.ask("Total?").findings == ["The total is 3."]
