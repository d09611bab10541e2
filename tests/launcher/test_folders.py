"""Folders and file formats, from the user's side."""

import json
import sqlite3
import zipfile
from contextlib import closing

import duckdb
import pandas as pd
import pyreadstat
import pytest
from arro3.io import write_ipc

import launcher
from benchmarks import folders
from launcher import UsageError
from quill.contract.folders import MOST_FILES
from tests.browsing import Person, serving
from tests.running import ask, cli, defaults, docker_run, table
from tests.scripted import ScriptedModel, code

TOTAL = code("final_answer(f\"It is {load_dataset('takings')['amount'].sum()}.\")")
TABLES = ("zipped", "spss", "stata", "sas", "ducks", "lite_big", "arrow")
EVERY_FORMAT = code(f'final_answer(f"It is {{sum(load_dataset(n).iloc[:, 0].sum() for n in {TABLES})}}.")')


@pytest.fixture
def folder(tmp_path):
    for name, text in {
        "jan.csv": "shop,amount\nA,100\nB,20\n",
        "feb.csv": "shop,amount\nA,3\n",
        "README.md": "Amounts are in zloty.\n",
        "memo_Okafor.log": "Till 7 was 45 short.\n",
        "plan_Lindqvist.dwg": "\0drawing",
        "empty.csv": "",
        ".env": "KEY=dummy-1",
        "passwords.txt": "dummy-2",
    }.items():
        table(tmp_path, f"takings/{name}", text)
    return tmp_path / "takings"


@pytest.fixture
def formats(tmp_path):
    """Seven tables, whose first columns add up to 1234567."""
    (folder := tmp_path / "formats").mkdir()
    with zipfile.ZipFile(folder / "mail.zip", "w") as archive:
        archive.writestr("in/zipped.csv", "z,k\n1000000,a\n")
    pyreadstat.write_sav(pd.DataFrame({"a": [200000]}), folder / "spss.sav")
    pyreadstat.write_dta(pd.DataFrame({"b": [30000]}), folder / "stata.dta")
    pyreadstat.write_sas7bdat(pd.DataFrame({"c": [4000]}), folder / "sas.sas7bdat")
    with duckdb.connect(folder / "ducks.duckdb") as db:
        db.execute("CREATE TABLE t AS SELECT 500 AS d")
    with closing(sqlite3.connect(folder / "lite.db")) as db:
        db.executescript("create table t as select 6 e; create view big as select e * 10 f from t")
    write_ipc(duckdb.sql("SELECT 7 AS g"), folder / "arrow.feather")
    return folder


def test_every_file_of_a_folder_is_accounted_for(tmp_path, folder):
    report, model = ask(tmp_path, [TOTAL], data=folder)
    prompt, caveats = model.prompt(), " ".join(report.caveats)
    shown = cli(tmp_path, "profile", "--data", folder).stdout
    assert report.findings == ["It is 123."]
    assert "Amounts are in zloty." in prompt and "Document: README.md" in shown
    assert "Table takings:" in prompt and "Table jan" not in prompt
    for text in (prompt, caveats, shown):
        assert all(name in text for name in ("memo_Okafor.log", "plan_Lindqvist.dwg", "empty.csv"))
        assert "2 private files" in text or "2 hidden or private files" in text
        assert not any(word in text for word in (".env", "passwords", "dummy", "Till"))


def test_text_is_read_as_data_and_replays(tmp_path, folder):
    source = "short = int(read_text('memo_Okafor.log').split()[3])\nfinal_answer(f'It was {short} short.')"
    report, model = ask(tmp_path, [code(source)], data=folder)
    assert [figure.kind for figure in report.figures[0]] == ["computed"]
    assert "memo_Okafor" not in " ".join(report.caveats)
    assert launcher.replay(report.run_dir, **defaults(tmp_path, model)).replay == "confirmed"


@pytest.mark.full
def test_a_family_named_for_its_folder_replays_on_another_folder(tmp_path, folder):
    report, model = ask(tmp_path, [TOTAL], data=folder)
    for name in ("mar", "apr"):
        table(tmp_path, f"spring/{name}.csv", f"shop,amount\n{name},4000\n")
    assert (
        "8000"
        in launcher.replay(report.run_dir, tmp_path / "spring", **defaults(tmp_path, model)).findings[0]
    )


def test_a_blind_model_gets_no_files_name_or_text(tmp_path, folder):
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("readme.txt", "Ask Haddad.")
    for name in ("Moreau", "Tanaka"):
        table(folder, f"bills/{name}.csv", "item,cost\ntea,1\n")
    report, model = ask(tmp_path, [TOTAL], data=folder, blind=True)
    sent = json.dumps(model.requests)
    assert report.findings == ["It is 123."] and "Table bills" in sent
    assert not any(word in sent for word in ("Okafor", "Lindqvist", "zloty", "Haddad", "Moreau", "jan"))
    assert "Not read: README.md, more.zip/readme.txt. A blind" in " ".join(report.caveats)


def test_an_archives_readme_can_be_cited_and_a_damaged_archive_gives_no_answer(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "mail.zip", "w") as archive:
        archive.writestr("takings.csv", "shop,amount\nA,5\n")
        archive.writestr("README.md", "Amounts are in zloty.\n")
    report, _ = ask(tmp_path, [TOTAL.replace("}.", "} zloty [1].")], data=path)
    assert report.sources[0].url.startswith("docs/mail.zip/README.md")
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(UsageError, match=r"mail\.zip: the archive is damaged"):
        ask(tmp_path, [TOTAL], data=[path, table(tmp_path, "takings.csv", "amount\n1\n")])


def test_among_many_tables_the_one_with_the_questions_value_is_described(tmp_path):
    for n in range(40):
        columns = ",".join(f"reading_{n}_{c}" for c in "abcdefgh")
        places = "".join(f"Cove {n}x{row} North{',5' * 8}\n" for row in range(20))
        table(
            tmp_path,
            f"d/t{n}.csv",
            f"place,{columns}\n{places}{'Pleasure Bay' if n == 37 else 'Pier'}{',1' * 8}\n",
        )
    steps = [code("print(find_tables('pleasure'))"), code("final_answer(len(load_dataset('t37')))")]
    _, model = ask(tmp_path, steps, "How high is it at Pleasure Bay beach?", data=tmp_path / "d")
    assert "Table t37:" in model.prompt(0) and "find_tables" in model.prompt(0)
    assert len(model.prompt(0)) < 8000
    assert "t37 matches in the values" in model.last_turn(1)


@pytest.mark.engine
def test_every_format_answers(tmp_path, formats):
    assert ask(tmp_path, [EVERY_FORMAT], data=formats, backend="docker")[0].findings == ["It is 1234567."]


@pytest.mark.full
def test_every_format_answers_through_the_command_and_plain_docker_run(tmp_path, formats, image):
    with ScriptedModel([EVERY_FORMAT] * 2) as model:
        arguments = ("--base-url", model.url, "Add them up.")
        assert "1234567" in cli(tmp_path, "--data", formats, *arguments).stdout
        assert "1234567" in docker_run(image, *arguments, flags=["-v", f"{formats}:/data:ro"]).stdout


@pytest.mark.full
def test_every_format_answers_through_the_page(tmp_path, formats, browser):
    with (
        ScriptedModel([EVERY_FORMAT]) as model,
        serving(tmp_path, "--base-url", model.url) as page,
        browser.new_context() as context,
    ):
        person = Person(context, page.url, None)
        person.upload(*formats.iterdir())
        person.reading()
        assert "1234567" in person.ask("Add them up.").locator("main").inner_text()


@pytest.mark.full
def test_a_folder_may_have_as_many_files_as_the_limit(tmp_path):
    for n in range(MOST_FILES):
        table(tmp_path, f"{'long_' * 20}/takings/takings_{n}.csv", f"shop,amount\nS{n},1\n")
    assert ask(tmp_path, [TOTAL], data=tmp_path / ("long_" * 20))[0].findings == [f"It is {MOST_FILES}."]


def test_a_thousand_daily_files_take_one_call_and_a_short_prompt(tmp_path):
    folders.write(tmp_path, rows=2)
    report, model = ask(tmp_path, [code(folders.ANSWER)], folders.QUESTION, data=tmp_path / "daily")
    total = sum(pd.read_csv(path)["revenue"].sum() for path in tmp_path.glob("daily/sales*"))
    assert report.findings == [f"It was {total:,.2f}."]
    assert len(model.requests) == 1 and len(model.prompt()) < 8000
    assert [table.name for table in report.tables] == ["refunds", "sales", "visits"]
