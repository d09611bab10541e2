from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import launcher
from tests.running import BACKENDS, ask, table
from tests.scripted import code

COLUMNS = {
    "zip": ["007", "", None],
    "looks": ["1,5", "NA", "01/02/2024"],
    "id": [2**53 + 1, None, -1],
    "share": [0.1, None, 1e-300],
    "price": [Decimal("1.10"), Decimal("2.25"), None],
    "ok": [True, False, None],
    "day": [date(2024, 2, 1), None, None],
    "naive": [datetime(2024, 2, 1, 3, 4, 5, 6), None, None],
    "at": [datetime(2024, 7, 1, 1, tzinfo=ZoneInfo("Europe/Berlin")), None, None],
    "span": [timedelta(minutes=1.5), None, None],
    "tags": [["é", "b"], [], None],
}


def pandas_frame():
    return pd.DataFrame(COLUMNS | {"id": pd.array(COLUMNS["id"], dtype="Int64")})


@pytest.mark.parametrize("make", [pandas_frame, lambda: pl.DataFrame(COLUMNS), lambda: pl.LazyFrame(COLUMNS)])
def test_a_frame_keeps_its_types_and_values(make, load):
    catalog = load({"t": make()})
    types = catalog.sql("DESCRIBE t")["column_type"].str.partition("(")[0]
    assert (
        " ".join(types)
        == "VARCHAR VARCHAR BIGINT DOUBLE DECIMAL BOOLEAN DATE TIMESTAMP TIMESTAMP DOUBLE VARCHAR"
    )
    assert catalog.sql("SELECT COLUMNS(*)::VARCHAR FROM t").fillna("-").to_numpy().T.tolist() == [
        ["007", "", "-"],
        ["1,5", "NA", "01/02/2024"],
        ["9007199254740993", "-", "-1"],
        ["0.1", "-", "1e-300"],
        ["1.10", "2.25", "-"],
        ["true", "false", "-"],
        ["2024-02-01", "-", "-"],
        ["2024-02-01 03:04:05.000006", "-", "-"],
        ["2024-07-01 01:00:00", "-", "-"],
        ["90.0", "-", "-"],
        ['["é", "b"]', "[]", "-"],
    ]


def test_an_index_is_kept_unless_it_only_numbers_the_rows(load):
    frame = pd.DataFrame({"k": ["a", "b"], "n": [1, 2]}, index=[7, 9])
    frames = {
        "filtered": frame,
        "grouped": frame.groupby("k").agg({"n": ["sum"], "k": ["count"]}),
        "series": frame.set_index(pd.date_range("2024-01-01", periods=2))["n"],
        "both": frame.set_index("k", drop=False),
        "empty": frame[:0].astype({"n": "float32"}),
        "odd": pd.DataFrame({0: [np.int64(1), 2.5], 1: pd.Categorical([3, None]), 2: [1, "x"]}, dtype=object),
    }
    assert {t.name: [(c.name, c.type) for c in t.columns] for t in load(frames).profile.tables} == {
        "filtered": [("k", "text"), ("n", "integer")],
        "grouped": [("k", "text"), ("n sum", "integer"), ("k count", "integer")],
        "series": [("index", "datetime"), ("n", "integer")],
        "both_": [("k", "text"), ("n", "integer")],
        "empty": [("k", "text"), ("n", "number")],
        "odd": [("0", "number"), ("1", "integer"), ("2", "text")],
    }


@settings(derandomize=True, max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.none() | st.text('",\r\n\\N #\0é'), max_size=30), st.text('",\n\\a', min_size=1))
def test_any_text_survives_in_a_lone_column(load, values, name):
    frame = load({"t": pl.DataFrame({name: values}, {name: pl.String})}).load_dataset("t")
    assert [None if pd.isna(value) else value for value in frame.iloc[:, 0]] == values


@pytest.mark.parametrize(
    "data", [{}, {"t": [1, 2]}, {"t": "a.csv"}, {"": pandas_frame()}, {"t": pd.DataFrame()}, 7]
)
def test_what_is_no_frame_is_refused_and_the_sample_does_not_stand_in(data, copies):
    with pytest.raises(launcher.UsageError, match="frame"):
        launcher.Sandbox(data)
    assert not list(copies.iterdir())


def test_files_may_come_from_an_iterator(tmp_path):
    table(tmp_path, "a.csv", "n\n1\n")
    assert [file.name for file in launcher.Sandbox(tmp_path.glob("*.csv")).inputs.files] == ["a.csv"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_frames_and_a_file_answer_together(backend, tmp_path, copies):
    data = [
        {"../sales": pd.DataFrame({"n": [1, 2]}), "more": pl.DataFrame({"n": [4]})},
        table(tmp_path, "c.csv", "m\n8\n"),
    ]
    reply = code(
        """final_answer(f"It is {sql('SELECT sum(n) FROM (FROM sales UNION FROM more UNION FROM c)').iat[0, 0]}.")"""
    )
    report, _ = ask(tmp_path, [reply], data=data, backend=backend)
    assert report.findings == ["It is 15."] and not list(copies.iterdir())
    inline = report._repr_html_()
    assert inline.startswith("<iframe") and "It is" in inline and "allow-scripts" not in inline
