import pytest

from launcher.presentation.column_formats import Hints
from launcher.render.preview import previews


def preview(tmp_path, text, hints=None):
    (tmp_path / "t.csv").write_text(text)
    (table,) = previews(tmp_path / "t.csv", hints or Hints())
    return table


@pytest.mark.parametrize(
    ("name", "cells", "shown"),
    [
        ("orders", "1002.0 7.0", "1,002 7"),
        ("sum", "1234.5 200.126 3", "1,234.50 200.13 3.00"),
        ("mean", "0.012345 0.0456", "0.0123 0.0456"),
        ("p", "0.00002 0.5 0.7", "2.0e-05 0.500 0.700"),
        ("fiscal_year", "1850 2024", "1850 2024"),
        ("cohort", "2023.0 2024.0", "2023 2024"),
        ("customerId", "100234 7", "100234 7"),
        ("number_of_orders", "100234 7", "100,234 7"),
        ("branch", "00123 10001", "00123 10001"),
        ("card", "12345678901234567890 1", "12345678901234567890 1"),
        ("share", "0.4213 0.5787", "42.1% 57.9%"),
        ("fraud_rate", "0.42 0.05", "0.42 0.05"),
        ("growth_pct", "12.345 -3", "12.3% -3.0%"),
        ("growth_pct", "0.5 0.25", "0.50 0.25"),
        ("exchange_rate", "0.92 0.85", "0.92 0.85"),
        ("change", "+5.2% -1%", "+5.2% -1.0%"),
        ("price", "$5 $1200.50", "$5.00 $1,200.50"),
        ("price", "$5 €6", "$5 €6"),
        ("day", "2025-01-31T00:00:00 2025-02-01", "2025-01-31 2025-02-01"),
        ("note", "'=1+1 a", "=1+1 a"),
    ],
)
def test_a_column_reads_as_an_analyst_would_write_it(tmp_path, name, cells, shown):
    assert [row[0] for row in preview(tmp_path, "\n".join([name, *cells.split()])).rows] == shown.split()


def test_a_list_of_measures_gives_each_its_own_precision(tmp_path):
    table = preview(tmp_path, "index,price\ncount,1002.0\nmean,3.45678\n")
    assert (table.rows, table.numeric) == ([("count", "1,002"), ("mean", "3.46")], {1})


def test_money_keeps_its_currency_and_a_count_of_it_does_not(tmp_path):
    hints = Hints(units={"revenue": ("€", 500)})
    assert preview(tmp_path, "revenue\n1200.5\n", hints).rows == [("€1,200.50",)]
    assert preview(tmp_path, "revenue\n420\n", hints).rows == [("420",)]


@pytest.mark.parametrize(("stated", "shown"), [("0.17", "0.17%"), ("17.0", "17%")])
def test_the_answers_own_percentages_settle_a_rates_scale(tmp_path, stated, shown):
    assert preview(tmp_path, "fraud_rate\n0.17\n", Hints(percents=frozenset([stated]))).rows == [(shown,)]


def test_a_preview_is_bounded_and_counts_every_row(tmp_path):
    table = preview(tmp_path, ("x," * 29 + '"x\ny"\n') * 41)
    assert (len(table.rows), len(table.rows[0])) == (15, 10)
    assert table.extent == "First 15 of 40 rows, first 10 of 30 columns"


def test_a_year_of_months_is_shown_whole(tmp_path):
    table = preview(tmp_path, ("1200," * 13 + "1\n") * 25)
    assert (len(table.rows), len(table.header), table.extent) == (24, 14, "")


def test_a_damaged_workbook_is_named_and_not_shown(tmp_path):
    (tmp_path / "t.xlsx").write_text("not a workbook")
    assert previews(tmp_path / "t.xlsx", Hints())[0].extent.startswith("Not shown")
