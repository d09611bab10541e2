import io
import sqlite3
import zipfile
from contextlib import closing
from datetime import date

import duckdb
import pandas as pd
import pyreadstat
import pytest
from arro3.io import write_ipc, write_ipc_stream

from quill.tables import TableError
from quill.tables.describe import describe

CSV = "shop,amount\nA,1\nB,20\n"
SURVEY = pd.DataFrame(
    {
        "sex": [1.0, 2.0, 2.0, None],
        "age": [34.0, 99.0, 51.0, 28.0],
        "weight": [0.1, 1.25, 2.0, 1.0],
        "zip": ["02134", "", "90210", "10001"],
        "seen": [date(2024, 1, 5), date(2024, 2, 6), None, date(2024, 3, 7)],
    }
)
LABELS = {"sex": "Sex of respondent", "age": "Age in years"}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def listing(catalog):
    assert catalog.profile.errors == []
    return {table.name: table.rows for table in catalog.profile.listed}


def failure(catalog):
    [error] = catalog.profile.errors
    assert catalog.profile.tables == []
    return error.message


@pytest.mark.parametrize("suffix", ["sav", "zsav", "dta"])
def test_variable_and_value_labels_are_kept(load, tmp_path, suffix):
    write = pyreadstat.write_dta if suffix == "dta" else pyreadstat.write_sav
    options = {"compress": True} if suffix == "zsav" else {}
    values = {"sex": {1: "Male", 2: "Female"}, "age": {99: "Refused"}}
    write(SURVEY, tmp_path / f"s.{suffix}", "Wave 3", LABELS, variable_value_labels=values, **options)
    catalog = load({f"s.{suffix}": None})
    [table] = catalog.profile.tables
    assert [column.name for column in table.columns][:4] == ["sex", "sex_code", "age", "age_label"]
    assert table.head == [
        ["Male", 1, 34, None, 0.1, "02134", "2024-01-05"],
        ["Female", 2, 99, "Refused", 1.25, None, "2024-02-06"],
        ["Female", 2, 51, None, 2.0, "90210", None],
        [None, None, 28, None, 1.0, "10001", "2024-03-07"],
    ]
    assert table.context == ["Wave 3"]
    assert '"sex" text: labelled "Sex of respondent"' in describe(catalog.profile)
    assert [caveat.columns for caveat in table.caveats] == [["age"]]


def test_the_codes_that_spss_declares_missing_are_missing(load, tmp_path):
    pyreadstat.write_sav(SURVEY, tmp_path / "s.sav", missing_ranges={"age": [99]})
    [table] = load({"s.sav": None}).profile.tables
    assert (table.columns[1].missing, table.columns[1].high) == (1, 51)
    assert '"age": "99" read as missing' in table.caveats[0].text


@pytest.mark.parametrize("suffix", ["xpt", "sas7bdat", "por"])
def test_sas_and_portable_files(load, tmp_path, suffix):
    write = {
        "xpt": pyreadstat.write_xport,
        "sas7bdat": pyreadstat.write_sas7bdat,
        "por": pyreadstat.write_por,
    }
    write[suffix](SURVEY[["sex", "age"]], tmp_path / f"s.{suffix}", column_labels=[*LABELS.values()])
    [table] = load({f"s.{suffix}": None}).profile.tables
    assert table.head == [[1, 34], [2, 99], [2, 51], [None, 28]]
    assert table.columns[1].label == "Age in years"


def test_a_file_read_in_chunks_is_typed_by_all_of_them(load, tmp_path, monkeypatch):
    monkeypatch.setattr("quill.tables.formats.statistical._CELL_BYTES", 60_000_000)
    frame = pd.DataFrame({"v": [1.0] * 6 + [2.5], "d": [None] * 6 + [date(2024, 1, 5)]})
    pyreadstat.write_sav(frame, tmp_path / "s.sav", variable_value_labels={"v": {1: "one"}})
    [table] = load({"s.sav": None}).profile.tables
    assert table.head[-2:] == [[1.0, "one", None], [2.5, None, "2024-01-05"]]


@pytest.mark.parametrize("write", [write_ipc, write_ipc_stream])
def test_arrow(load, tmp_path, write):
    rows = duckdb.sql("SELECT range AS n, 'x' || n AS name, DATE '2024-01-05' AS day FROM range(3)")
    write(rows, tmp_path / "t.feather", compression="zstd")
    assert load({"t.feather": None}).profile.tables[0].head[2] == [2, "x2", "2024-01-05"]


@pytest.mark.parametrize("suffix", ["sav", "dta", "feather", "duckdb", "zip"])
def test_a_file_that_is_cut_short_gives_no_table(load, tmp_path, suffix):
    path, frame = tmp_path / f"t.{suffix}", pd.DataFrame({"n": [n * 1.5 for n in range(5000)]})
    if suffix == "duckdb":
        with duckdb.connect(path) as db:
            db.execute("CREATE TABLE t AS FROM frame")
    elif suffix == "zip":
        path.write_bytes(zipped({"a.csv": CSV, "b.csv": frame.to_csv()}))
    elif suffix == "feather":
        write_ipc(duckdb.sql("FROM frame"), path)
    else:
        getattr(pyreadstat, f"write_{suffix}")(frame, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut short" in failure(load({path.name: None}, scanned=True))


def test_a_duckdb_file_gives_its_tables_views_and_comments(load, tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as db:
        db.execute(
            """CREATE TABLE sales AS SELECT 9007199254740993 AS cents; CREATE SCHEMA old; CREATE TABLE old.t (x INT);
            CREATE VIEW total AS SELECT sum(cents) AS cents FROM sales; COMMENT ON COLUMN sales.cents IS 'Net';
            CREATE VIEW endless AS FROM range(10000000000); CREATE TABLE gone (x INT); CREATE VIEW broken AS FROM gone;
            DROP TABLE gone"""
        )
    catalog = load({"shop.duckdb": None})
    assert listing(catalog) == {"shop_sales": 1, "shop_old_t": 0, "shop_total": 1}
    assert str(catalog.sql("SELECT cents::VARCHAR FROM shop_total").iloc[0, 0]) == "9007199254740993"
    assert catalog.profile.tables[0].columns[0].label == "Net"
    assert [skip.file for skip in catalog.profile.skipped] == [
        f"the view {v} in shop.duckdb" for v in ("broken", "endless")
    ]


def test_sqlite_views_are_tables_and_one_that_fails_is_named(load, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript(
            """create table sales(v); insert into sales values (1), (5);
            create view big as select * from sales where v > 2;
            create view broken as select * from gone;
            create view endless as with recursive r(n) as (select 1 union all select n + 1 from r) select n from r"""
        )
    catalog = load({"shop.db": None})
    assert listing(catalog) == {"shop": 2, "shop_big": 1}
    assert [skip.message[:8] for skip in catalog.profile.skipped] == ["It fails", "It takes"]


def test_an_archive_is_read_as_a_folder_is(load, tmp_path):
    members = {
        "2024/jan.csv": CSV,
        "2024/feb.csv": CSV.replace("20", "30"),
        "../../escape.csv": "k\nx\n",
        "notes.log": "Opened at nine.\n",
        "copy.csv": "x,y\n1,2\n",
        "inner.zip": zipped({"a.csv": CSV}),
        "logo.png": b"\x89PNG\0",
        ".git/a.csv": CSV,
        ".git/b.csv": CSV,
        "id_rsa": "dummy",
        "__MACOSX/._jan.csv": b"\0",
    }
    catalog = load({"a/b/Exports.zip": zipped(members), "copy.csv": members["copy.csv"]})
    assert listing(catalog) == {"Exports": 4, "escape": 1, "copy": 1}
    profile = catalog.profile
    assert [skip.file.rpartition("/")[2] for skip in profile.skipped] == ["copy.csv", "inner.zip", "logo.png"]
    assert (profile.private, catalog.read_text(catalog.text_named("notes.log"))) == (2, "Opened at nine.\n")
    assert list(tmp_path.rglob("escape.csv")) == []


def test_archives_past_a_limit_or_damaged_give_no_table(load, monkeypatch):
    assert "zip bomb" in failure(load({"t.zip": zipped({"a.csv": CSV, "b.csv": "0\n" * 17_000_000})}))
    damaged = bytearray(zipped({"a.csv": CSV, "b.csv": CSV * 9}))
    damaged[damaged.index(b"b.csv") + 9] ^= 1
    assert "damaged" in failure(load({"t.zip": bytes(damaged)}))
    locked = bytearray(zipped({"a.csv": CSV}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    assert "password" in failure(load({"t.zip": bytes(locked)}))
    monkeypatch.setattr("quill.tables.archives.MAX_UNPACKED", 1000)
    assert "unpacks to over" in failure(load({"t.zip": zipped({"a.csv": CSV * 200})}))
    monkeypatch.setattr("quill.tables.archives.MOST_FILES", 2)
    assert "holds 3 files" in failure(load({"t.zip": zipped({f"{n}.csv": CSV for n in range(3)})}))


def test_each_file_of_a_folder_is_a_table_a_text_a_document_or_named(load):
    files = {
        "README.txt": "Units\nEuros\n",
        "minutes.txt": "Hello, and welcome.\nThis folder, as you see, has data.\n",
        "reply.json": '{"status": "ok", "rows": [{"name": "y"}]}',
        "states.txt": "Maine\nNew Hampshire\nVermont\n",
        "flat.json": '{"a": 1}',
        "orbit.tle": "1 25544U 98067A\n",
        "cut.json": '{"rows": [{"a"',
        "empty.csv": "",
    }
    catalog = load(files, scanned=True)
    profile = catalog.profile
    assert listing(catalog).keys() == {"reply", "states"}
    assert profile.documents == ["README.txt"]
    assert profile.texts == ["minutes.txt", "states.txt", "flat.json", "orbit.tle"]
    assert [skip.file for skip in profile.skipped] == ["cut.json", "empty.csv"]
    assert catalog.read_text(catalog.text_named("orbit")) == files["orbit.tle"]
    with pytest.raises(TableError, match=r'read_text\("orbit.tle"\)'):
        catalog.load_dataset("orbit")
    with pytest.raises(TableError, match="no file"):
        catalog.text_named("/etc/passwd")


def test_the_search_finds_names_columns_titles_and_values(load):
    files = {f"other{n}.csv": f"id,measure{'x' * n}\n1,2\n" for n in range(8)}
    files |= {
        "fraud reports.csv": "kind,n\nloan,1\n",
        "t1.csv": "ticker,closePrice\nAB,1.5\n",
        "t2.csv": "Rainfall by district\n\ndistrict,mm,days\nEast,4,1\nWest,7,2\n",
        "t3.csv": "beach,count\nPleasure Bay,5\nOther Beach,6\n",
        "pay/Oslo.csv": "staff,pay\nAl,5\n",
        "pay/Lima.csv": "staff,pay\nBo,6\n",
        "minutes.log": "The vote on zoning failed.\n",
    }
    catalog = load(files)
    for query, best in {
        "Fraud": "fraud_reports ",
        "closing price": "t1 ",
        "rainfall": "t2 ",
        "pleasure bay": "t3 ",
        "lima": 'pay matches in its part "Lima"',
        "zoning": 'read_text("minutes.log")',
        "'); DROP (": "Nothing matches",
    }.items():
        assert catalog.find_tables(query).startswith(best)
    assert '"count" integer' in catalog.find_tables("pleasure bay")
    assert "Other Beach" not in catalog.find_tables("pleasure bay")


@pytest.mark.parametrize(
    "query", ["SHOW TABLES", "show all tables", "FROM information_schema.tables", "FROM duckdb_tables()"]
)
def test_no_internal_table_is_listed(load, query):
    assert "quill_result" not in load({"t.csv": CSV}).sql(query).to_csv()
