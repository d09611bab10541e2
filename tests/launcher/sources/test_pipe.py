import gzip
import io
import json
import sys

import pytest

import launcher
from tests.running import cli
from tests.scripted import ScriptedModel, code

TOTAL = code("""final_answer(f"It is {load_dataset('stdin')['n'].sum()}.")""")


def pipe(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize(
    "content",
    [
        b"[k];n\na;1\nb;2\n",
        b' [{"n": 1}, {"n": 2}]',
        b'{"n": 1}\n{"n": 2}\n',
        gzip.compress(b'{"n": [1, 2]}'),
    ],
    ids=["csv", "json", "json lines", "gzipped json"],
)
def test_the_format_is_told_from_the_content(content, load, monkeypatch):
    pipe(monkeypatch, content)
    assert load("-").load_dataset("stdin")["n"].tolist() == [1, 2]


def test_an_empty_or_oversized_pipe_is_refused(load, monkeypatch):
    for content, reason in ((b"", "empty"), (b"1\n" * 600_000, "--max-copy")):
        pipe(monkeypatch, content)
        with pytest.raises(launcher.UsageError, match=reason):
            load("-", max_copy=1)


def test_piped_data_is_answered_and_replayed(tmp_path, copies):
    with ScriptedModel([TOTAL]) as model:
        done = cli(tmp_path, "--data", "-", "--base-url", model.url, "Total?", stdin="k,n\na,1\nb,2\n")
    assert "It is 3." in done.stdout
    [report] = tmp_path.glob("outputs/*/report.json")
    replayed = cli(tmp_path, "replay", report.parent, "--data", "-", "--json", stdin="k,n\na,50\nb,73\n")
    assert "123" in json.loads(replayed.stdout)["findings"][0]
    assert not list(copies.iterdir())


def test_chat_with_no_terminal_cannot_take_both_data_and_questions_from_the_pipe(tmp_path):
    done = cli(tmp_path, "chat", "--data", "-", stdin="k,n\na,1\n")
    assert done.returncode == 2 and "standard input" in done.stderr
