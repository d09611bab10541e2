import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import duckdb
import openpyxl
import pytest

from quill.tables import caveats as answer_caveats
from quill.tables.formats.lookalikes import Lookalikes


def tables(catalog):
    assert catalog.profile.errors == []
    return {table.name: table for table in catalog.profile.tables}


def rows(catalog, query):
    return catalog.sql(query).to_numpy().tolist()


def types(table):
    return {column.name: column.type for column in table.columns}


def caveats(table):
    return " | ".join(caveat.text for caveat in table.caveats)


def test_like_files_are_one_table_and_each_keeps_its_own(load):
    catalog = load(
        {
            "sales_jan.csv": "shop,amount\nA,1\nB,20\n",
            "sales_feb.csv": "Amount;Shop\n300;A\n",
            "sales_mar.json": '[{"shop": "C", "amount": 0.5}]',
            "sales_apr.csv": "shop,amount\n",
            "shops.csv": "shop,city\nA,Oslo\n",
        }
    )
    assert [(t.name, t.file, t.rows) for t in catalog.profile.listed] == [
        ("sales", "sales_*", 4),
        ("shops", "shops.csv", 1),
    ]
    assert rows(catalog, "SELECT source_file, sum(amount) FROM sales GROUP BY 1 ORDER BY 2") == [
        ["sales_mar.json", 0.5],
        ["sales_jan.csv", 21],
        ["sales_feb.csv", 300],
    ]
    assert catalog.load_dataset("sales_feb").to_dict("list") == {"Amount": [300], "Shop": ["A"]}
    assert tables(catalog)["sales_jan"].head == [["A", 1], ["B", 20]]


@pytest.mark.parametrize("days", [20, 40])
def test_one_files_dates_settle_the_order_for_all(load, days):
    dates = [date(2024, 3, 1) + timedelta(n) for n in range(days)]
    catalog = load({f"day_{d}.csv": f"day,amount\n{d:%d/%m/%Y},10\n{d:%d/%m/%Y},5\n" for d in dates})
    assert rows(catalog, "SELECT sum(amount) FROM day WHERE month(day) = 3") == [[15 * min(days, 31)]]
    own = tables(catalog)["day_2024_03_02"]
    assert (own.family, own.head, own.columns[1].high) == ("day", [["2024-03-02", 10], ["2024-03-02", 5]], 10)
    assert caveats(tables(catalog)["day"]) == ""


def test_one_files_decimals_settle_the_mark_for_all(load):
    catalog = load({"a1.csv": "k;v\nx;1.234\n", "a2.csv": "k;v\ny;2,5\n", "a3.csv": "k,v\nz,1.234\n"})
    assert sorted(catalog.load_dataset("data")["v"]) == [1.234, 2.5, 1234]


def test_the_files_together_settle_their_encoding(load):
    towns, rng = ["München", "Köln", "Zürich", "Kiel"], random.Random(1)
    # Alone, the first of these is taken for Big5.
    days = [[towns[int(i)] for i in "211033113112"], *(rng.choices(towns, k=12) for _ in range(20))]
    texts = ("".join(f"27.01.2024;{town};{rng.randrange(999)},54\r\n" for town in day) for day in days)
    catalog = load({f"u{n}.csv": f"Datum;Ort;Betrag\r\n{t}".encode("cp1252") for n, t in enumerate(texts)})
    assert set(catalog.load_dataset("data")["Ort"]) == set(towns)


def test_files_that_prove_different_orders_are_each_read_their_own_way(load):
    files = {"uk.csv": "day,v\n13/01/2024,1\n02/01/2024,1\n", "us.csv": "day,v\n01/14/2024,1\n01/03/2024,1\n"}
    assert rows(load(files), "SELECT count(*) FROM data WHERE month(day) = 1") == [[4]]
    found = tables(load(files | {"other.csv": "day,v\n05/06/2024,1\n"}))
    assert [types(found[name])["day"] for name in ("uk", "other", "data")] == ["date", "text", "text"]
    assert "different types" in caveats(found["data"])


def test_an_odd_cell_in_one_file_leaves_the_others_their_types(load):
    files = {f"pay_{n}.csv": f"day,amount\n0{n}/02/2024,{n}\n0{n}/02/2024,7\n" for n in range(1, 4)}
    found = tables(
        load(files | {"pay_4.csv": "day,amount\n14/02/2024,4\n15/02/2024,pending\n16/02/2024,9\n"})
    )
    assert types(found["pay_1"]) == {"day": "date", "amount": "integer"}
    assert types(found["pay"]) == {"day": "date", "amount": "text", "source_file": "text"}
    assert "kept as text" in caveats(found["pay"])


def test_amounts_in_different_currencies_cannot_be_summed(load):
    catalog = load({"us.csv": "item,price\na,$5\n", "de.csv": "item,price\nb,€7\n"})
    assert list(catalog.load_dataset("data")["price"]) == ["$5", "€7"]
    assert "different units" in caveats(tables(catalog)["data"])
    assert tables(catalog)["de"].columns[1].unit == "€"


def test_overlapping_exports_get_a_count_of_the_repeated_rows(load):
    first, second = "id,v\n1,5\n2,6\n2,6\n3,7\n4,9\n", "id,v\n3,7\n4,9\n5,1\n"
    family = tables(load({"export_1.csv": first, "export_2.csv": second}))["export"]
    assert family.rows == 8
    assert caveats(family).startswith("2 rows repeated")


def test_each_files_totals_and_footnotes_are_set_aside(load):
    files = {
        f"m{n}.csv": f"shop,units,amount\nA,{n}1,{n}07\nB,{n}4,{n}50\nC,3,19\nTotal,{n * 20 + 8},{n * 200 + 76}\n"
        for n in range(1, 4)
    }
    files["m2.csv"] += "\nSource: the tills\n"
    found = tables(load(files))
    assert [(found[name].rows, found[name].totals) for name in ("data", "m2")] == [(9, 3), (3, 1)]
    assert found["m2"].context == ["Source: the tills"]


def test_like_sheets_are_one_table_less_their_summary(load, tmp_path):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, amounts in {"Jan": (10, 25), "Feb": (30, 41), "Total": (40, 66)}.items():
        sheet = book.create_sheet(name)
        for row in [("shop", "amount"), *zip("AB", amounts, strict=True)]:
            sheet.append(row)
    book.save(tmp_path / "Shops 2024.xlsx")
    catalog = load({"Shops 2024.xlsx": None})
    assert [table.name for table in catalog.profile.listed] == ["Shops_2024", "Shops_2024_Total"]
    assert rows(
        catalog, "SELECT source_sheet, source_file, sum(amount) FROM Shops_2024 GROUP BY ALL ORDER BY 3"
    ) == [
        ["Jan", "Shops 2024.xlsx#Jan", 35],
        ["Feb", "Shops 2024.xlsx#Feb", 71],
    ]
    assert "adds up the others" in caveats(tables(catalog)["Shops_2024"])


def test_a_file_whose_sum_equals_the_others_by_chance_stays(load):
    files = {f"total_{n}.csv": f"k,v\nx{n},{n}00\n" for n in (1, 2, 3)}
    assert tables(load(files))["total"].rows == 3


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_hive_keys_become_columns(load, tmp_path, form):
    values = "(2023, 'São Paulo/SP', 1, 'a'), (2024, 'Oslo', 20, 'b'), (2024, NULL, 300, 'c')"
    how = f"FORMAT {form}, PARTITION_BY (year, city)"
    duckdb.sql(f"COPY (FROM (VALUES {values}) t(year, city, n, k)) TO '{tmp_path}/trips' ({how})")
    catalog = load({str(path.relative_to(tmp_path)): None for path in sorted(tmp_path.rglob(f"*.{form}"))})
    assert rows(catalog, "SELECT year + 1, coalesce(city, '?'), n FROM trips ORDER BY n") == [
        [2024, "São Paulo/SP", 1],
        [2025, "Oslo", 20],
        [2025, "?", 300],
    ]


def test_what_only_happens_to_share_columns_is_no_family(load, tmp_path):
    with closing(sqlite3.connect(tmp_path / "music.db")) as db:
        db.executescript(
            "create table genres as select 1 id, 'a' title; create table artists as select * from genres"
        )
    files = {"music.db": None, "t.csv": "a,b\nx,1\n", "t.json": '[{"a": "x", "b": 1}]'}
    catalog = load(files | {"ages.txt": "41\n52\n17\n", "heights.txt": "171\n180\n166\n"})
    assert len(catalog.profile.listed) == len(catalog.profile.tables) == 6


def test_an_export_whose_columns_changed_is_named_by_its_family(load):
    files = {f"sales_{n}.csv": f"day,shop,amount\n2024-0{n}-01,A,{n}\n" for n in (1, 2)}
    files |= {
        "sales_3.csv": "day,shop,amount,tax\n2024-03-01,A,3,1\n",
        "sales_staff.csv": "name,shop\nAl,A\n",
    }
    assert caveats(tables(load(files))["sales"]).endswith('though named alike: "sales_3.csv"')


def test_a_familys_name_gives_way_to_a_files_own(load):
    found = tables(load({"sales.csv": "a,source_file\n1,x\n", "sales_old.csv": "a,source_file\n2,y\n"}))
    assert [table.rows for table in found.values()] == [1, 1, 2]
    assert list(types(found["sales_all"])) == ["a", "source_file", "source_file_2"]


def test_a_member_of_a_huge_family_has_its_familys_caveats(load, monkeypatch):
    monkeypatch.setattr("quill.tables.loading._MEMBER_COLUMNS", 10)
    catalog = load({f"d{n}.csv": f"k,v\nx{n},{n}\ny{n},N/A\n" for n in range(30)})
    assert (tables(catalog)["d7"].columns, catalog.load_dataset("d7")["v"].sum()) == ([], 7)
    assert '"v" integer' in catalog.profile_text("d7")
    assert "read as missing" in answer_caveats(catalog.profile, {"d7"}, "df.v.sum()")[0]


def test_a_broken_member_is_named(load):
    profile = load({"d1.csv": "a,b\nx,1\n", "d2.csv": 'a,b\nx,1\ny,"cut', "d3.csv": "a,b\nz,1\n"}).profile
    assert [error.file for error in profile.errors] == ["d2.csv"]


def test_a_file_is_read_the_same_whether_or_not_it_takes_the_short_way(load, monkeypatch):
    rng = random.Random(7)
    odd = ["", "# note", "name,day,v,w", "x,,,", " sub,2024-01-01,1,2", "y,2024-01-02,3", "Source: us", ",,,"]
    odd += [
        '"a,""b""",2024-01-03,4,',
        '"two\nlines",2024-01-03,4,1',
        "'q',2024-01-03,4,1",
        "é,2024-01-03,N/A,1",
    ]
    files = {}
    for n in range(30):
        lines = [
            f"k{n}x{i},2024-02-{i + 1:02},{rng.randint(1000, 9999)},{rng.random():.3f}" for i in range(6)
        ]
        if n % 2:
            lines.insert(rng.randint(1, 6), odd[n // 2 % len(odd)])
        end = "\r\n" if n % 3 else "\n"
        files[f"f{n:02}.csv"] = (
            "\ufeff" * (n % 5 == 0) + end.join(["name,day,v,w", *lines]) + end * (n % 4 > 0)
        )
    taken, read = [], Lookalikes.read
    monkeypatch.setattr(Lookalikes, "read", lambda self, path: taken.append(read(self, path)) or taken[-1])
    short = load(files)
    assert sum(table is not None for table in taken) > 10
    monkeypatch.setattr(Lookalikes, "read", lambda self, path: None)
    long = load(files)
    assert short.profile == long.profile
    assert short.load_dataset("data").equals(long.load_dataset("data"))
