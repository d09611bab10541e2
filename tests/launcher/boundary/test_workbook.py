import io
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from launcher.boundary import workbook
from quill.kernel.tools.saving import Tables

FORMULAS = [
    "=1+1",
    "{=A1}",
    "@SUM(A1)",
    "http://127.0.0.1/",
    "<r></r></is></c><c><f>1+1</f></c><c><is><r></r>",
]


def saved(tmp_path, tables):
    return workbook.rewrite((tmp_path / Tables(tmp_path).save_table(tables, "t.xlsx")).read_bytes())


def opened(data):
    return openpyxl.load_workbook(io.BytesIO(data))


def test_cells_keep_their_types_under_a_frozen_header(tmp_path):
    table = pd.DataFrame(
        {
            "code": ["00123", "7"],
            "orders": pd.array([1002, None], "Int64"),
            "share": np.array([0.1, np.nan], "float32"),
            "day": [date(2025, 1, 31), None],
            "at": pd.to_datetime(["2025-01-31 09:30", None]).tz_localize("Europe/Paris"),
            "ok": [True, False],
            "card": [12345678901234567, 1],
            "price": [Decimal("1.50"), np.inf],
            "a rather long heading for its cells": ["$1,200", "$5"],
        }
    )
    sheet = opened(saved(tmp_path, table)).active
    header, first, second = sheet.values
    assert header == tuple(table.columns)
    assert first[:5] == ("00123", 1002, 0.1, datetime(2025, 1, 31), datetime(2025, 1, 31, 9, 30))
    assert first[5:] == (True, "12345678901234567", 1.5, 1200)
    assert second == ("7", None, None, None, None, False, 1, "inf", 5)
    assert [cell.number_format for cell in sheet[2]][1:4] == ["#,##0", "#,##0.0", "yyyy-mm-dd"]
    assert sheet.freeze_panes == "A2"
    assert sheet.column_dimensions["I"].width > len(header[-1]) > sheet.column_dimensions["A"].width


def test_a_dict_gives_sheets_with_names_that_excel_allows(tmp_path):
    names = ["Q1/Q2", "q1:q2", "x" * 40, "'", 2024]
    book = opened(saved(tmp_path, dict.fromkeys(names, pd.DataFrame({"a": []}))))
    assert book.sheetnames == ["Q1 Q2", "q1 q2 2", "x" * 31, "Sheet", "2024"]


def test_text_never_becomes_a_formula_or_a_link(tmp_path):
    data = saved(tmp_path, pd.DataFrame([FORMULAS], columns=FORMULAS))
    xml = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in xml and b"hyperlink" not in xml
    assert list(opened(data).active.values) == [tuple(FORMULAS)] * 2


@pytest.mark.parametrize(
    "sent",
    [
        b"PK\x03\x04",
        b'["a"]\n',
        b'"s"\n',
        b'"s"\n["a"]\n[1,2]\n',
        b'"s"\n["a"]\n[[1]]\n',
        b'"s"\n["a"]\n[NaN]\n',
        b'"a/b"\n["a"]\n',
        b'"s"\n["a"]\n"S"\n["a"]\n',
        b'"s"\n["' + b"x" * 40_000 + b'"]\n',
        b"".join(b'"%d"\n["a"]\n' % number for number in range(101)),
    ],
    ids=range(10),
)
def test_anything_but_sheets_of_values_is_refused(sent):
    with pytest.raises(ValueError):
        workbook.rewrite(sent)
