"""Nothing is out of the model's reach: totals, raw cells, hidden sheets and other readings."""

import io

import openpyxl
import pytest
from openpyxl.styles import Alignment, Font

from quill.tables import TableError, caveats
from quill.tables.describe import describe
from quill.tables.overview import overview

SALES = "Report\n\nday,region,amount\n2025-01-01,N,10.5\n2025-01-02,S,20\nTotal,,30.5\n"


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Costs"
    for row in (["item", "cost"], ["Rent", 1200.5], ["Tea", 3], ["Milk", None]):
        sheet.append(row)
    sheet["A1"].font, sheet["A3"].alignment, sheet["B2"].number_format = (
        Font(bold=True),
        Alignment(indent=2),
        "$#,##0.00",
    )
    sheet.merge_cells("B3:B4")
    sheet.row_dimensions[2].hidden = True
    for name, state in (("Draft", "hidden"), ("Keys", "veryHidden")):
        other = book.create_sheet(name)
        other.sheet_state = state
        other.append(["code", "n"])
        other.append([f"in {state}", 7])
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_totals_come_back_in_their_place_with_a_label_that_no_date_could_hold(load):
    catalog = load({"sales.csv": SALES})
    assert catalog.load_dataset("sales").amount.tolist() == [10.5, 20]
    every = catalog.load_dataset("sales", totals=True)
    assert every.is_total.tolist() == [False, False, True]
    assert (every.amount[2], every.total_label[2]) == (30.5, "Total")
    assert 'load_dataset("sales", totals=True)' in describe(catalog.profile)


def test_a_table_without_totals_has_the_column_too_and_no_advice(load):
    catalog = load({"t.csv": "a,b\nx,1\n"})
    assert catalog.load_dataset("t", totals=True).values.tolist() == [["x", 1, False]]
    assert "load_" not in describe(catalog.profile)


def test_the_grid_of_a_text_file_has_every_cell(load):
    catalog = load({"sales.csv": SALES})
    grid = catalog.load_grid("sales")
    assert list(grid) == ["row", "column", "value", "text", "bold", "indent", "merged", "hidden"]
    assert grid[["row", "column", "text"]].values.tolist()[:2] == [[1, 1, "Report"], [3, 1, "day"]]
    assert grid.value.dropna().tolist() == [10.5, 20, 30.5]
    assert catalog.load_grid("sales", (6, 6)).text.tolist() == ["Total", "30.5"]


def test_the_grid_of_a_sheet_is_what_the_spreadsheet_shows(load, book):
    grid = load({"b.xlsx": book}).load_grid("b_Costs").set_index(["row", "column"])
    assert grid.loc[2, 2].tolist() == [1200.5, "$1,200.50", False, 0, False, True]
    assert (grid.bold[1, 1], grid.indent[3, 1], grid.merged[3, 2]) == (True, 2, True)


def test_a_hidden_sheet_is_only_named_and_a_very_hidden_one_is_not_read(load, book):
    catalog = load({"b.xlsx": book})
    assert [table.name for table in catalog.profile.tables] == ["b_Costs"]
    assert "b_Draft" in overview(catalog.profile, "", "")
    assert not any(word in catalog.profile.model_dump_json() for word in ("in hidden", "Keys", "veryHidden"))
    assert catalog.load_dataset("b_Draft").code.tolist() == ["in hidden"]
    assert "in hidden" in catalog.load_grid("Draft").text.tolist()
    assert 'hidden sheet "Draft"' in caveats(catalog.profile, {"b_Draft"}, "")[0]
    with pytest.raises(TableError, match="no table"):
        catalog.load_dataset("b_Keys")


def test_a_file_is_read_again_and_the_report_says_so(load):
    catalog = load({"t.csv": "day;cost\n01/02/2024;1.234\n", "other.csv": "a,b\nx,1\n"})
    frame = catalog.load_dataset("t", dates="dmy", decimal="comma")
    assert (frame.day[0].month, frame.cost[0]) == (2, 1234)
    assert catalog.load_dataset("t").cost[0] == "1.234"
    said = caveats(catalog.profile, {"t", "other"}, "df.day", {("t", "dates=dmy")})
    assert not any("--dates" in text for text in said)
    assert [text for text in said if "again" in text] == [
        "t.csv: the analysis read the file again in a way of its own choosing (dates=dmy)."
    ]


def test_the_model_is_told_of_arguments_and_the_person_of_flags(load):
    profile = load({"t.csv": "day,n\n01/02/2024,1\n"}).profile
    assert 'load_dataset("t", dates="dmy")' in describe(profile) and "--" not in describe(profile)
    assert "--dates dmy" in profile.tables[0].caveats[0].text


@pytest.mark.parametrize(
    ("header", "names", "rows"),
    [("no", ["column_1", "column_2"], 3), (2, ["Bo", "Oslo"], 1), ([1, 2], ["Al Bo", "Kiel Oslo"], 1)],
)
def test_the_header_can_be_chosen(load, header, names, rows):
    frame = load({"t.csv": "Al,Kiel\nBo,Oslo\nCy,Rome\n"}).load_dataset("t", header=header)
    assert (list(frame), len(frame)) == (names, rows)


def test_the_second_of_two_tables_and_a_family_are_read_again_as_themselves(load):
    stacked = "item,cost\na,1\nb,2\nc,4\n\nday,n\n01/02/2024,1\n"
    catalog = load({"t.csv": stacked, "m/a1.csv": "on,k\n01/02/2024,1\n", "m/a2.csv": "on,k\n01/03/2024,2\n"})
    assert catalog.load_dataset("t_2", dates="mdy").day[0].month == 1
    family = catalog.profile.tables[-1].name
    assert catalog.load_dataset(family, dates="dmy").on.dt.month.tolist() == [2, 3]


@pytest.mark.parametrize("reading", [{"header": 0}, {"header": "first"}, {"dates": "ymd"}, {"header": 99}])
def test_a_reading_that_cannot_be_is_refused(load, reading):
    with pytest.raises(TableError):
        load({"t.csv": SALES}).load_dataset("t", **reading)


def test_a_sheet_is_read_again_where_the_workbooks_name_is_a_familys(load):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for pay, name in enumerate(["Ann", "Bob", "Old"], 5):
        sheet = book.create_sheet(name)
        sheet.append(["who", "pay"])
        sheet.append([name, pay])
    sheet.sheet_state = "hidden"
    book.save(out := io.BytesIO())
    catalog = load({"b.xlsx": out.getvalue()})
    assert catalog.load_dataset("b_Old").pay.tolist() == [7]
    assert catalog.load_dataset("b_Bob", decimal="comma").pay.tolist() == [6]
