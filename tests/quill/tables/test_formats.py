import gzip
import io
import json
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import date

import duckdb
import openpyxl
import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(out := io.BytesIO())
    return out.getvalue()


def archive(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return out.getvalue()


def test_a_workbook_keeps_its_own_types(read):
    rows = [[], [None, "day", "rate", "zip"], [None, date(2024, 2, 1), 1.234, "02134"]]
    assert read(workbook(rows), "t.xlsx", decimal="comma").head == [["2024-02-01", 1.234, "02134"]]


def test_the_header_option_holds_for_a_workbook(read):
    rows = [["Al", "Kiel"], ["Bo", "Oslo"]]
    assert read(workbook(rows), "t.xlsx", header="no").head == rows


def test_a_merged_label_is_repeated_and_a_merged_amount_is_not(read):
    rows = [[], [None, "team", "who", "budget"], [None, "A", "x", 10], [None, None, "y"], [None, "B", "z", 5]]
    data = workbook(rows, lambda sheet: [sheet.merge_cells(cells) for cells in ("B3:B4", "D3:D4")])
    assert read(data, "t.xlsx").head == [["A", "x", 10], ["A", "y", None], ["B", "z", 5]]


def test_error_cells_are_missing_and_unsaved_formulas_are_worked_out(read):
    table = read(workbook([["a", "b"], ["x", 1], ["y", "#DIV/0!"], ["z", "=B2*2"]]), "t.xlsx")
    assert table.head == [["x", 1], ["y", None], ["z", 2]]
    assert "no saved result" in table.notes[0] and "#DIV/0!" in table.notes[1]


def test_an_ods_workbook_is_read(read):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">'
        f"<table:table-row>{word('a')}{word('b')}</table:table-row><table:table-row>{word('x')}"
        '<table:table-cell office:value-type="float" office:value="2.5"/></table:table-row>'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    members = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<m/>"}
    assert read(archive(members | {"content.xml": content}), "t.ods").head == [["x", 2.5]]


def test_text_saved_as_xls_is_read_as_text(read):
    assert read("a\tb\nx\t1\n", "t.xls").head == [["x", 1]]


RECORDS = [{"id": 1, "who": {"zip": "02134"}}, {"id": 2, "who": {"zip": "10001"}, "late": 1.234}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", json.dumps(RECORDS, indent=1)),
        ("t.json", json.dumps({"page": 1, "items": RECORDS})),
        ("t.jsonl", "\n".join(map(json.dumps, RECORDS))),
        ("t.json", '{"id": [1, 2], "who.zip": ["02134", "10001"], "late": [null, 1.234]}'),
        ("t.json", '[["id", "who.zip", "late"], [1, "02134", null], [2, "10001", 1.234]]'),
    ],
)
def test_json_shapes_give_the_same_table(read, name, text):
    table = read(text, name)
    assert [column.name for column in table.columns] == ["id", "who.zip", "late"]
    assert table.head == [[1, "02134", None], [2, "10001", 1.234]]


def test_a_long_json_list_is_streamed(read):
    assert read(json.dumps([{"n": i, "t": "x" * 500} for i in range(5000)]), "t.json").rows == 5000


def test_thousands_of_long_texts_load_under_the_default_cap(load):
    rows = "".join(f"{i},{f'word{i:04}' * 2000}\n" for i in range(5000))
    profile = load({"t.csv": "id,text\n" + rows}).profile
    assert (profile.errors, [table.rows for table in profile.tables]) == ([], [5000])


def test_parquet_keeps_its_types(read, tmp_path):
    query = "SELECT 1::TINYINT a, '007' b, 1.50 c, [1, 2] d, DATE '2024-01-02' e"
    duckdb.connect().sql(query).write_parquet(str(tmp_path / "t1.parquet"))
    (tmp_path / "t1.parquet").rename(tmp_path / "t[1].parquet")
    assert read(None, "t[1].parquet").head == [[1, "007", 1.5, "[1,2]", "2024-01-02"]]


def test_sqlite_gives_every_table_with_its_log_and_is_left_untouched(load, tmp_path):
    (folder := tmp_path / "in").mkdir()
    with closing(sqlite3.connect(tmp_path / "live.db")) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE a(n, day); CREATE TABLE [b c](x);"
            "INSERT INTO a VALUES (1, '2024-01-02'), (2.5, NULL)"
        )
        for end in ("", "-wal"):
            shutil.copy(tmp_path / f"live.db{end}", folder / f"shop.db{end}")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    tables = load({"in/shop.db": None}).profile.tables
    assert {t.name: t.head for t in tables} == {"shop_a": [[1, "2024-01-02"], [2.5, None]], "shop_b_c": []}
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("cell", ["it’s", "µm", "Forlì", "Weiß"])
def test_a_short_file_from_excel_keeps_its_one_accent(read, cell):
    assert read(f"name,n\n{cell},1\n".encode("cp1252")).head == [[cell, 1]]


def test_the_encoding_option_is_obeyed(read):
    assert read("a,b\nŁ,1\n".encode("cp1250"), encoding="cp1250").head == [["Ł", 1]]


def test_a_letter_far_into_an_ascii_file_is_decoded(load):
    text = "city,n,m\n" + "London,1,2\n" * 120_000 + "Zürich München Köln,2,3\n"
    catalog = load({"t.csv": text.encode("cp1252")})
    assert catalog.sql("SELECT city FROM t WHERE n = 2").city[0] == "Zürich München Köln"


def test_names_are_distinct_identifiers(load):
    files = ["a/sales.csv", "b/sales.csv", "x.csv", "x.tsv", "Año 2024.csv", "2024.csv", "order.csv"]
    catalog = load(dict.fromkeys(files, "a,b\n1,2\n"))
    names = [table.name for table in catalog.profile.tables if table.file in files]
    assert names == ["sales_a", "sales_b", "x_csv", "x_tsv", "Año_2024", "t_2024", "order_"]
    assert all(len(catalog.sql(f"FROM {name}")) == 1 for name in names)


def far_cell(sheet):
    sheet["XFD1000000"] = 1


BAD = {
    "empty.csv": (lambda: b"", "empty"),
    "blank.csv": (lambda: b"\n,,\n", "empty"),
    "binary.csv": (lambda: random.Random(1).randbytes(5000), "binary"),
    "cut.csv": (lambda: 'a,b\n1,"unfinish', "cut short"),
    "ragged.csv": (lambda: "a,b\n" + "x,1\n" * 9 + "x,y,1\n" * 5, "don't line up"),
    "long.csv": (lambda: "a\n" + "x" * 3_000_000, "2 MB"),
    "wide.csv": (lambda: ",".join(f"c{i}" for i in range(2001)), "limit is 2000"),
    "page.xls": (lambda: "<html><table></table></html>", "web page"),
    "cut.csv.gz": (lambda: gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "cut short"),
    "bomb.csv.gz": (lambda: gzip.compress(b"0" * 1_000_000) * 100, "zip bomb"),
    "bomb.xlsx": (lambda: archive({"xl/a.xml": b"0" * 40_000_000}), "zip bomb"),
    "cut.xlsx": (lambda: workbook([["a"], [1]])[:-200], "cut short"),
    "far.xlsx": (lambda: workbook([["a"], [1]], far_cell), "--memory"),
    "cut.parquet": (lambda: b"PAR1\x15\x04" + b"x" * 50, "cut short"),
    "secret.db": (lambda: random.Random(2).randbytes(4096), "encrypted"),
    "cut.db": (lambda: b"SQLite format 3\0" + b"x" * 200, "damaged"),
    "cut.json": (lambda: '[{"a": 1}, {"a"', "cut short"),
    "deep.json": (lambda: "[" * 100_000, "nested"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause_and_the_others_load(load, name):
    content, cause = BAD[name]
    profile = load({name: content(), "good.csv": "a,b\n1,2\n"}).profile
    [error] = profile.errors
    assert name in error.message and cause in error.message.replace(name, "")
    assert [table.name for table in profile.tables] == ["good"]


@pytest.mark.parametrize("text", ['[{}, {"a": "xy"}]', '[{"a": "\\u0000"}, {"a": "x\\u0000y"}]'])
def test_a_record_may_be_empty_or_hold_nul(read, text):
    assert read(text, "t.json").head == [[None], ["xy"]]


def test_parquet_from_pandas_keeps_its_zone_durations_periods_and_index(read, tmp_path):
    def about(name, kind, **metadata):
        return {
            "field_name": name,
            "pandas_type": "datetimetz" * bool(metadata),
            "numpy_type": kind,
            "metadata": metadata,
        }

    columns = [about("at", "datetime64[us]", timezone="Europe/Berlin"), about("month", "period[M]")]
    pandas = json.dumps({"columns": columns, "index_columns": ["__index_level_0__"]})
    table = Table.from_pydict(
        {
            "at": Array([1_743_373_800_000_000], DataType.int64()).cast(
                DataType.timestamp("us", tz="+00:00")
            ),
            "took": Array([95_400], DataType.int64()).cast(DataType.duration("s")),
            "month": Array([662], DataType.int64()),
            "__index_level_0__": Array(["a"], DataType.string()),
        }
    )
    write_parquet(table, tmp_path / "t.parquet", key_value_metadata={"pandas": pandas})
    found = read(None, "t.parquet")
    assert [column.name for column in found.columns] == ["index", "at", "took", "month"]
    assert found.head == [["a", "2025-03-31T00:30:00", "26:30:00", "2025-03"]]


def test_a_json_object_is_refused_just_past_its_limit(load):
    [error] = load({"t.json": json.dumps({"items": [{"t": "x" * 1000}] * 17_500})}).profile.errors
    assert "16 MB" in error.message
