import subprocess
import sys

import pandas as pd
import pytest

from launcher import assets


@pytest.fixture(scope="module")
def tables():
    return [pd.read_csv(path, keep_default_na=False) for path in assets.SAMPLE_DATA]


def test_sample_is_what_the_script_writes(tmp_path):
    subprocess.run([sys.executable, assets.DATA_DIR / "generate.py", tmp_path], check=True)
    for path in assets.SAMPLE_DATA:
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_tables_join_on_region_and_segment(tables):
    in_sales, in_customers = (set(zip(table.region, table.segment, strict=True)) for table in tables)
    assert in_sales == in_customers
    assert ("NA", "Startup") in in_sales


def test_revenue_rises_each_quarter(tables):
    sales, _ = tables
    assert sales.groupby(pd.PeriodIndex(sales.month, freq="Q")).revenue.sum().is_monotonic_increasing


def test_churn_rises_in_one_segment_alone(tables):
    lost = tables[1].query("churned == 1")
    by_quarter = pd.crosstab(pd.PeriodIndex(lost.churn_month, freq="Q"), lost.segment.to_numpy())
    assert [segment for segment in by_quarter if by_quarter[segment].is_monotonic_increasing] == ["Startup"]


def test_dictionary_explains_every_column_that_is_not_plain(tables):
    dictionary = (assets.SAMPLE_DOCS / "data-dictionary.md").read_text()
    columns = {column for table in tables for column in table} - {"month", "customer_id"}
    assert [column for column in columns if f"`{column}`" not in dictionary] == []
