import pandas as pd
import pytest

from quill.kernel.tools import saving
from quill.kernel.tools.saving import Tables

SALES = pd.DataFrame({"region": ["N", "S", "N"], "amount": [0.1, -5.0, 0.2]})


@pytest.mark.parametrize(
    ("table", "lines"),
    [
        (SALES[SALES.amount > 0], ["region,amount", "N,0.1", "N,0.2"]),
        (SALES.groupby("region").amount.sum(), ["region,amount", "N,0.3", "S,-5"]),
        (
            SALES.groupby("region").agg({"amount": ["min", "max"]}),
            ["region,amount min,amount max", "N,0.1,0.2", "S,-5,-5"],
        ),
        (pd.Series({3: 1, 7: 2}), ["index,value", "3,1", "7,2"]),
        (pd.DataFrame({"a": [1], "b": [2]}, index=[2024]), ["index,a,b", "2024,1,2"]),
        (pd.Series([0.1], dtype="float32"), ["value", "0.1"]),
        (pd.Series([1234567890123456.0]), ["value", "1234567890123456"]),
        (SALES.head(0), ["region,amount"]),
    ],
)
def test_a_table_keeps_its_labels_and_drops_its_row_numbers(tmp_path, table, lines):
    assert (tmp_path / Tables(tmp_path).save_table(table, "t")).read_text().splitlines() == lines


def test_a_long_table_is_written_whole(tmp_path):
    table = pd.DataFrame({"n": range(60_000), "day": pd.Timestamp("2025-01-01")})
    table.loc[59_999, "day"] += pd.Timedelta(hours=1)
    saved = pd.read_csv(tmp_path / Tables(tmp_path).save_table(table, "t"), parse_dates=["day"])
    assert saved.n.equals(table.n) and (saved.day == table.day).all()


def test_only_the_same_name_replaces_a_table(tmp_path):
    tables = Tables(tmp_path)
    for name in ["a b", "a b.csv", "A/B"]:
        tables.save_table(SALES, name)
    assert tables.saved == ["a_b.csv", "A_B_2.csv"]
    tables.begin()
    assert tables.saved == list(tmp_path.iterdir()) == []


def test_a_table_past_the_limit_leaves_the_earlier_one(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "_USABLE_BYTES", 100)
    tables = Tables(tmp_path)
    tables.save_table(SALES, "t")
    with pytest.raises(ValueError, match="limit of 64 MB"):
        tables.save_table(pd.concat([SALES] * 50), "t")
    assert [len(pd.read_csv(path)) for path in tmp_path.iterdir()] == [3]


def test_what_the_launcher_would_refuse_is_refused_here(tmp_path):
    tables = Tables(tmp_path)
    with pytest.raises(ValueError, match="too long"):
        tables.save_table(pd.Series(["x" * 200_000]), "t")
    with pytest.raises(TypeError, match="not int"):
        tables.save_table(3, "t")
    for number in range(100):
        (tmp_path / f"{number}.png").touch()
    with pytest.raises(ValueError, match="at most 100"):
        tables.save_table(SALES, "t")


@pytest.mark.parametrize("name", ["t.json", "t.xls", "t.parquet", "t.csv.gz", "t.PDF"])
def test_another_extension_is_an_error_and_not_a_rename(tmp_path, name):
    with pytest.raises(ValueError, match=r"End the name in \.csv or \.xlsx"):
        Tables(tmp_path).save_table(SALES, name)
    assert list(tmp_path.iterdir()) == []


def test_the_name_decides_the_format(tmp_path):
    tables = Tables(tmp_path)
    assert [tables.save_table(SALES, name) for name in ("t", "t.XLSX", "v1.5")] == [
        "t.csv",
        "t.xlsx",
        "v1_5.csv",
    ]
    assert tables.save_table({"a": SALES}, "book") == tables.resolve("book") == "book.xlsx"
    with pytest.raises(ValueError, match="one sheet for each"):
        tables.save_table({"a": SALES}, "t.csv")


def test_an_answer_cannot_promise_a_table_that_the_reader_will_not_get(tmp_path):
    tables = Tables(tmp_path)
    with pytest.raises(ValueError, match=r"No table 'a\.csv'"):
        tables.check(["a.csv"])
    SALES.to_excel(tmp_path / "own.xlsx")
    with pytest.raises(ValueError, match=r"Use save_table\(df, 'own\.xlsx'\)"):
        tables.check([])
    tables.check([tables.save_table(SALES, "own.xlsx")])
