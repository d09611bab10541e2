"""Files as people save them. The expected values are model-labelled."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("everyday")
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes())
SETTLED_BY = {"02_german_thousands.csv": {"decimal": "comma"}, "11_us_month_starts.csv": {"dates": "mdy"}}


def values(table, column):
    index = [c.name for c in table.columns].index(column)
    return [row[index] for row in table.head]


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".csv")])
def test_file_is_read_right(read, name):
    table = read((FOLDER / name).read_bytes(), **SETTLED_BY.get(name, {}))
    assert values(table, EXPECTED[name]["column"]) == EXPECTED[name]["values"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("02_german_thousands.csv", ["--decimal point", "--decimal comma"]),
        ("11_us_month_starts.csv", ["--dates dmy", "--dates mdy"]),
    ],
)
def test_ambiguous_column_stays_text_and_the_note_names_both_readings(read, name, options):
    table = read((FOLDER / name).read_bytes())
    [caveat] = table.caveats
    assert caveat.columns == [EXPECTED[name]["column"]]
    assert all(option in caveat.text for option in options)
    assert all(isinstance(value, str) for value in values(table, caveat.columns[0]))


def test_every_sheet_is_a_table(load):
    name = "25_title_two_sheets.xlsx"
    tables = load({"book.xlsx": (FOLDER / name).read_bytes()}).profile.tables
    found = {t.name.removeprefix("book_"): {c.name: values(t, c.name) for c in t.columns} for t in tables}
    assert found.pop("book")["source_sheet"] == ["Q1", "Q1", "Q2", "Q2"]
    assert found == EXPECTED[name]
