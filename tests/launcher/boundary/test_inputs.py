import gzip
import os
import socket
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

import launcher
from launcher import assets
from launcher.boundary.inputs import gather
from launcher.errors import UsageError
from launcher.runs.preflight import require_named_files
from tests.running import ask, defaults, table
from tests.scripted import ScriptedModel, code

CSV = "a,b\n1,2\n"


def names(*paths):
    return [file.name for file in gather(paths, ()).files]


def test_a_folder_exposes_its_tables_and_nothing_else(tmp_path):
    folder, outside = tmp_path / "d", table(tmp_path, "outside/secret.csv", CSV)
    for name, text in {
        "sales.csv": CSV,
        "2025/Käufe q1.TSV": CSV,
        "records.json": '[\n {"a": 1}]',
        "export.txt": "a;b\r\n1;2\r\n",
        ".env": "HF_TOKEN=dummy",
        ".hidden.csv": CSV,
        ".git/objects.csv": CSV,
        "~$open.xlsx": "lock",
        "id_rsa": "dummy",
        "key.json": '{\n "private_key": "dummy"\n}',
        "password.txt": "dummy\n",
        "Thumbs.db": "not a database",
        "venv/pyvenv.cfg": "",
        "venv/lib/iris.csv": CSV,
        "outputs/quill-0123456789abcdef/table.csv": CSV,
        "outputs/batch-0123abcd/journal.jsonl": CSV,
        "outputs/batch-0123abcd/.lock": "",
        "outputs/batch-0123abcd/summary.json": '[{"a": 1}]',
        "batch-20250131/own.csv": CSV,
        "renamed run/transcript.jsonl": "{}",
        "renamed run/audit.jsonl": "{}",
        "renamed replay/report.json": "{}",
        "renamed replay/analysis.ipynb": "{}",
        "renamed replay/table.csv": CSV,
    }.items():
        table(folder, name, text)
    (folder / "out.csv").symlink_to(outside)
    (folder / "away").symlink_to(outside.parent)
    (folder / "env.csv").symlink_to(".env")
    (folder / "shown.csv").symlink_to(".hidden.csv")
    (folder / "broken.csv").symlink_to("nowhere.csv")
    os.mkfifo(folder / "pipe.csv")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(folder / "s.db"))
        found = gather([folder], ())
    taken = ["2025/Käufe q1.TSV", "batch-20250131/own.csv", "export.txt", "records.json", "sales.csv"]
    assert sorted(file.name for file in found.files) == taken
    named = ["away", "broken.csv", "env.csv", "out.csv", "pipe.csv", "s.db", "shown.csv"]
    assert (sorted(file.file for file in found.skipped), found.private) == (named, 7)


def test_a_first_row_may_be_long(tmp_path):
    table(tmp_path, "lines.json", f'{{"a": "{"x" * 20_000}"}}\n{{"a": "y"}}\n')
    table(tmp_path, "wide.txt", ("name\t" * 4000 + "\n") * 2)
    table(tmp_path, "settings.json", f'{{"a": "{"x" * 20_000}"}}\n')
    assert names(tmp_path) == ["lines.json", "wide.txt"]


def test_a_gzipped_file_must_look_like_a_table_too(tmp_path):
    for name, text in {"key.json": '{\n "private_key": "dummy"\n}', "records.json": '[{"a": 1}]'}.items():
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    assert names(tmp_path) == ["records.json.gz"]
    (tmp_path / "cut.txt.gz").write_bytes(gzip.compress(CSV.encode())[:-9])
    with pytest.raises(UsageError, match=r"cut\.txt\.gz is damaged"):
        names(tmp_path)


def test_links_that_are_not_followed_are_named(tmp_path):
    folder, outside = tmp_path / "d", table(tmp_path, "outside/2025.csv", CSV)
    folder.mkdir()
    (folder / "last year").symlink_to(outside.parent)
    with pytest.raises(UsageError, match="Not read: last year"):
        names(folder)
    table(folder, "now/t.csv", CSV)
    for name, target in {"latest": "now", "out.csv": outside, "loop.csv": "loop.csv", ".x": outside}.items():
        (folder / name).symlink_to(target)
    assert [file.file for file in gather([folder], ()).skipped] == ["last year", "loop.csv", "out.csv"]


def test_the_profile_and_the_report_tell_of_a_link_that_was_not_followed(tmp_path):
    folder = table(tmp_path, "d/t.csv", CSV).parent
    (folder / "away").symlink_to(table(tmp_path, "outside/u.csv", CSV).parent)
    assert [skip.file for skip in launcher.profile(folder, backend="process").skipped] == ["away"]
    report, _ = ask(tmp_path, [code("final_answer(f'It has {len(load_dataset(\"t\"))} row.')")], data=folder)
    assert report.status == "answered"
    assert report.caveats[-1].startswith("Not read: away.")


def test_a_link_that_came_later_is_told_of_by_a_replay_and_by_the_same_question(tmp_path):
    folder = table(tmp_path, "d/t.csv", CSV).parent
    answer = code("final_answer(f'It has {len(load_dataset(\"t\"))} row.')")
    with ScriptedModel([answer] * 2) as model:
        options = defaults(tmp_path, model) | {"data": folder}
        before = launcher.ask("How many rows?", **options)
        (folder / "away").symlink_to(table(tmp_path, "outside/u.csv", CSV).parent)
        after = launcher.ask("How many rows?", **options)
    for report in (after, *(launcher.replay(run.run_dir, **options) for run in (before, after))):
        assert [caveat[:15] for caveat in report.caveats] == ["Not read: away."]


def test_a_transcript_of_the_users_own_does_not_hide_its_folder(tmp_path):
    table(tmp_path, "calls/transcript.jsonl", '{"a": 1}')
    table(tmp_path, "calls/costs.csv", CSV)
    assert names(tmp_path) == ["calls/costs.csv", "calls/transcript.jsonl"]


def test_files_of_one_name_stay_apart_and_one_file_counts_once(tmp_path):
    paths = [table(tmp_path, f"{folder}/t.csv", CSV) for folder in ("a", "b", "c/a")]
    assert names(*paths, paths[0]) == ["a/t.csv", "b/t.csv", "2/a/t.csv"]


def test_a_databases_log_goes_with_it(tmp_path):
    database = sqlite3.connect(tmp_path / "shop.db")
    database.executescript("pragma journal_mode=wal; create table t(x); insert into t values (1);")
    assert names(tmp_path / "shop.db") == ["shop.db", "shop.db-wal"]
    database.close()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.csv", "does not exist"), (".env", "not in a format"), ("empty", "holds no file")],
)
def test_bad_paths_are_named(tmp_path, name, cause):
    table(tmp_path, ".env", "A=1")
    (tmp_path / "empty").mkdir()
    with pytest.raises(UsageError, match=cause) as refusal:
        names(tmp_path / name)
    assert name in str(refusal.value)


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("launcher.boundary.inputs.MOST_FILES", 5)
    for number in range(6):
        table(tmp_path, f"{number}.csv", CSV)
    with pytest.raises(UsageError, match="more than 5"):
        names(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("secrets.yaml", "a: b"),
        ("deploy.pem", "dummy"),
        ("prod.env", "A=1"),
        ("hf_token", "dummy"),
        ("secrets/db.txt", "dummy"),
        ("mcp.json", '{"headers": {"Authorization": "Bearer dummy-dummy-dummy"}}'),
        ("project-41f3.json", '{"type": "x", "private_key": "dummy"}'),
        ("notes.txt", "for the shop\nPassword: dummy\n"),
        ("app.log", "opening postgresql://me:dummy@localhost/shop\n"),
        ("old.bak", "-----BEGIN OPENSSH PRIVATE KEY-----\ndummy"),
        ("wide.txt", "API_KEY=dummy\r\n".encode("utf-16")),
    ],
)
def test_text_of_a_private_kind_is_only_counted(tmp_path, name, text):
    table(tmp_path, "t.csv", CSV)
    table(tmp_path, name, "").write_bytes(text.encode() if isinstance(text, str) else text)
    found = gather([tmp_path], ())
    assert ([file.name for file in found.files], found.skipped, found.private) == (["t.csv"], (), 1)


def test_a_folder_of_documents_leaves_out_private_text_files_unless_they_are_named(tmp_path):
    data, folder = [table(tmp_path, "t.csv", CSV)], tmp_path / "handbook"
    for name in ("terms.txt", "password policy.md", "passwords.txt", "secrets/bank.txt"):
        table(folder, name, "Some words.\n")
    table(folder, "server.txt", "api_key = dummy\n")
    found = gather(data, [folder])
    assert ([file.name for file in found.of_kind("docs")], found.private) == (
        ["password policy.md", "terms.txt"],
        3,
    )
    assert [file.name for file in gather(data, [folder / "server.txt"]).of_kind("docs")] == ["server.txt"]


def test_every_other_file_is_passed_or_named_with_its_reason(tmp_path):
    passed = ["README", "data dictionary.docx", "key_figures.txt", "orbit.tle", "reply.json", "t.csv"]
    for name in [*passed, "contract.pdf", "clean.py", "LICENSE"]:
        table(tmp_path, name, "token: a word of a text\n")
    table(tmp_path, "guide.md", "Log in with\npassword=dummy\n")
    for name in ("map.gpkg", *(f"photos/{n}.jpg" for n in range(60))):
        table(tmp_path, name, "\0binary")
    found = gather([tmp_path], ())
    assert [file.name for file in found.files] == passed
    assert [file.name for file in found.of_kind("docs")] == passed[:2]
    reasons = {file.file: file.message for file in found.skipped}
    assert reasons.keys() == {"contract.pdf", "clean.py", "LICENSE", "guide.md", "map.gpkg", "60 .jpg files"}
    assert "--docs" in reasons["contract.pdf"]
    assert names(tmp_path / "clean.py", tmp_path / "contract.pdf") == ["clean.py", "contract.pdf"]
    assert "clean.py" not in [file.file for file in gather([tmp_path, tmp_path / "clean.py"], ()).skipped]


@pytest.mark.parametrize("name", ["../t.csv", "a/../../t.csv", "/t.csv", ".docs/t.csv", "t\n.csv"])
def test_no_input_can_be_given_a_name_outside_the_data_folder(tmp_path, name):
    (file,) = gather([table(tmp_path, "t.csv", CSV)], ()).files
    with pytest.raises(UsageError, match="No input can have the name"):
        replace(file, name=name)


def test_the_sample_is_marked_and_alone_has_its_corpus(tmp_path):
    for sample in (gather((), ()), gather(assets.SAMPLE_DATA[:1], ())):
        assert sample.sample
        assert sample.of_kind("docs")
    own = gather([table(tmp_path, "sales.csv", CSV)], ())
    assert not own.sample
    assert not own.of_kind("docs")


@pytest.mark.parametrize(
    "question", ["Sum sales.csv.", "What's in 'my costs.xlsx'?", "Open my costs.xlsx now"]
)
def test_the_sample_never_stands_in_for_a_file_that_the_question_names(tmp_path, monkeypatch, question):
    monkeypatch.chdir(tmp_path)
    paths = [table(tmp_path, name, CSV) for name in ("sales.csv", "my costs.xlsx")]
    with pytest.raises(UsageError, match="--data"):
        require_named_files(question, gather((), ()))
    require_named_files(question, gather(paths, ()))


def test_the_samples_own_files_may_be_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(tmp_path, "data/sales.csv", Path(assets.SAMPLE_DATA[0]).read_text())
    require_named_files("Compare data/sales.csv with customers.csv", gather((), ()))
    table(tmp_path, "data/sales.csv", CSV)
    with pytest.raises(UsageError):
        require_named_files("Compare data/sales.csv with customers.csv", gather((), ()))


def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path):
    inputs = gather([table(tmp_path, "t.csv", CSV)], ())
    table(tmp_path, "t.csv", CSV + "3,4\n")
    with pytest.raises(UsageError, match="changed"):
        inputs.check_unchanged()


def test_a_file_that_has_vanished_is_a_usage_error(tmp_path):
    inputs = gather([table(tmp_path, "t.csv", CSV)], ())
    (tmp_path / "t.csv").unlink()
    with pytest.raises(UsageError, match=r"t\.csv can't be read"):
        _ = inputs.hashes
    with pytest.raises(UsageError, match="was not passed"):
        require_named_files(f"Sum {table(tmp_path, 'u.csv', CSV)}", inputs)


def test_a_path_in_another_encoding_is_refused_by_name(tmp_path):
    table(tmp_path, os.fsdecode(b"caf\xe9.csv"), CSV)
    with pytest.raises(UsageError, match=r"not valid UTF-8: .*caf"):
        names(tmp_path)
