"""A workbook's cells mean what the spreadsheet shows, in each format."""

import io
import re
import zipfile
from datetime import date, timedelta

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from openpyxl.styles import Alignment, Font


def xlsx(rows, merges=(), **formats):
    """`formats` gives a cell a number format, a font or an alignment."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    for cell, look in formats.items():
        setattr(book.active[cell], {str: "number_format", Font: "font"}.get(type(look), "alignment"), look)
    book.save(out := io.BytesIO())
    return out.getvalue()


def written(fill):
    """By a program that leaves values under merges, and saves each formula's result as 0."""
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        fill(book.add_worksheet())
    return out.getvalue()


def column(table, index=-1):
    return [row[index] for row in table.head]


@pytest.mark.parametrize("amount", [10, "10.00", "$10"])
def test_a_merged_amount_counts_once_and_a_merged_year_is_a_label(read, amount):
    rows = [["item", "year", "fee"], ["tea", 2024, amount], ["mate"], ["chai", 2025, 5]]
    table = read(xlsx(rows, ["B2:B3", "C2:C3"]), "t.xlsx")
    assert (column(table, 1), column(table)) == ([2024, 2024, 2025], [10, None, 5])


def test_a_value_under_a_merge_is_not_data_but_is_in_the_grid(load):
    def fill(sheet):
        sheet.merge_range("B2:B3", 10)
        for n, row in enumerate([["item", "fee"], ["tea", 10], ["mate", 99]]):
            sheet.write_row(n, 0, row)

    catalog = load({"t.xlsx": written(fill)})
    assert column(catalog.profile.tables[0]) == [10, None]
    assert catalog.load_grid("t").query("hidden").value.tolist() == [99]


def test_merged_names_hold_for_the_columns_under_them(read):
    rows = [["Area", "Sales", None, None], [None, "North", "South", "Staff"], ["a", 1, 2, 9]]
    table = read(xlsx(rows, ["A1:A2", "B1:C1"]), "t.xlsx")
    assert [c.name for c in table.columns] == ["Area", "Sales North", "Sales South", "Staff"]


def test_number_formats_give_zeros_durations_and_currencies(load):
    rows = [
        ["zip", "took", "cost", "mixed"],
        [2134, timedelta(hours=26.5), 3, 10],
        [90210, timedelta(hours=1), 4, 20],
    ]
    euros = "#,##0.00\\ [$€-407]"
    catalog = load({"t.xlsx": xlsx(rows, A2="00000", A3="00000", C2=euros, C3=euros, D2='"$"0', D3=euros)})
    [table] = catalog.profile.tables
    assert table.head == [["02134", "26:30:00", 3, "$10"], ["90210", "01:00:00", 4, "€20"]]
    assert (table.columns[1].type, table.columns[2].unit) == ("duration", "€")
    assert "mixes the units" in table.caveats[0].text
    assert catalog.load_dataset("t").took.sum() == timedelta(hours=27.5)


def test_formulas_saved_as_zero_are_worked_out_or_missing_and_never_zero(read):
    def fill(sheet):
        for n, row in enumerate([["a", "b"], [2, "=A2*3"], [4, "=A3*5"], [1, "=NOSUCH(A4)"]]):
            sheet.write_row(n, 0, row)

    table = read(written(fill), "t.xlsx")
    assert column(table) == [6, 20, None]
    assert "1 formula with no saved result" in table.caveats[0].text


def test_bold_type_indents_and_formulas_decide_where_the_arithmetic_could_be_chance(read):
    rows = [["team", "n"], ["Rovers", 1], ["United", 2], ["City", 3]]
    assert read(xlsx(rows), "t.xlsx").rows == 3
    assert read(xlsx(rows, A4=Font(bold=True)), "t.xlsx").rows == 2
    assert read(xlsx([*rows[:3], ["City", "=SUM(B2:B3)"]]), "t.xlsx").rows == 2
    inner = Alignment(indent=1)
    assert read(xlsx([rows[0], rows[3], *rows[1:3]], A3=inner, A4=inner), "t.xlsx").rows == 2


def test_styles_are_found_in_a_sheet_whose_cells_have_a_prefix_and_no_places(read):
    source = zipfile.ZipFile(io.BytesIO(xlsx([["town", "zip"], ["A", 2134]], B2="00000")))
    with zipfile.ZipFile(out := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            text = source.read(name).decode()
            if "worksheets/" in name:
                text = re.sub(r"<(/?)(?=\w)", r"<\1x:", re.sub(r' r="\w+"', "", text)).replace(
                    "xmlns=", "xmlns:x="
                )
            copy.writestr(name, text)
    assert read(out.getvalue(), "t.xlsx").head == [["A", "02134"]]


def test_dates_that_excel_read_month_first_are_swapped_back(read):
    table = read(xlsx([["day", "n"], [date(2025, 11, 3), 1], ["13/03/2025", 4]]), "t.xlsx")
    assert column(table, 0) == ["2025-03-11", "2025-03-13"]
    assert "swapped" in table.caveats[0].text
    table = read(
        xlsx([["day", "n"], [date(2025, 11, 3), 1], [date(2025, 3, 20), 2], ["13/03/2025", 4]]), "t.xlsx"
    )
    assert column(table, 0)[0] == "2025-11-03"


def test_an_xls_workbook_has_its_merges_formats_and_hidden_rows(read):
    sheet = (book := xlwt.Workbook()).add_sheet("S")
    sheet.write(0, 0, "zone")
    sheet.write(0, 1, "zip")
    sheet.write_merge(1, 2, 0, 0, "north")
    for row in (1, 2):
        sheet.write(row, 1, 2130 + row, xlwt.easyxf(num_format_str="00000"))
    sheet.row(2).hidden = True
    book.save(out := io.BytesIO())
    table = read(out.getvalue(), "t.xls")
    assert table.head == [["north", "02131"], ["north", "02132"]]
    assert "1 hidden or filtered row" in table.caveats[0].text


def test_an_ods_workbook_has_its_merges_and_filtered_rows(read):
    def cell(value, **more):
        if value is None:
            return CoveredTableCell()
        kind = {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
        (made := TableCell(**kind, **more)).addElement(P(text=str(value)))
        return made

    (book := OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet := Table(name="S"))
    rows = [["shop", "zone", "fee"], ["a", "north", 10], ["b", None, None], ["c", "south", 5]]
    for n, values in enumerate(rows):
        sheet.addElement(row := TableRow(visibility="filter" if n == 3 else "visible"))
        for i, value in enumerate(values):
            row.addElement(cell(value, numberrowsspanned=2 if n == 1 and i else 1))
    book.write(out := io.BytesIO())
    table = read(out.getvalue(), "t.ods")
    assert table.head == [["a", "north", 10], ["b", "north", None], ["c", "south", 5]]
    assert "1 hidden or filtered row" in table.caveats[0].text


@pytest.mark.parametrize(
    "text",
    [
        "<html><style>td{}</style><table><tr><td><table><tr><th>zone<th>shop<th>fee<tr><td rowspan=2>N &amp; E"
        "<td>a<td>1,200.50<tr><td><b>b</b><br>c<td>7<tr><td colspan=2>Total<td>1,207.50</table></table>",
        '<?xml version="1.0"?><Workbook><Worksheet><Table><Row><Cell><Data>zone</Data></Cell><Cell><Data>shop</Data>'
        '</Cell><Cell><Data>fee</Data></Cell></Row><Row><Cell ss:MergeDown="1"><Data>N &amp; E</Data></Cell>'
        '<Cell><Data>a</Data></Cell><Cell><Data>1200.5</Data></Cell></Row><Row><Cell ss:Index="2"><Data>b c</Data>'
        "</Cell><Cell><Data>7</Data></Cell></Row></Table></Worksheet></Workbook>",
    ],
    ids=["html", "xml"],
)
def test_a_table_in_markup_that_was_saved_as_xls_opens(load, text):
    catalog = load({"t.xls": text})
    assert catalog.profile.tables[0].head == [["N & E", "a", 1200.5], ["N & E", "b c", 7]]
    assert catalog.load_grid("t").query("merged").text.tolist()[0] == "N & E"


def test_a_form_keeps_every_line_and_is_offered_as_a_grid(read):
    rows = [
        ["Project", "Harbour wall", None, None],
        ["Lead", "Al", "Phone", 5551234],
        ["Budget", 6730, None, None],
        ["Stage", "Design", None, 900],
        ["Total", 6730, "Year", 2025],
    ]
    table = read(xlsx(rows, ["B1:D1", "B3:D3", "B4:C4"]), "t.xlsx")
    assert (table.form, table.rows) == (True, 5)


def test_a_form_above_a_table_is_kept_beside_it(load):
    form = [["Asset card"], ["Item", "Van", "Cost", 900], ["Owner", "Al", "Life", 3]]
    table = [
        ["Year", "Rate", "Charge", "Left", "So far"],
        *([n, 0.3, 300, 900 - 300 * n, 300 * n] for n in range(1, 5)),
    ]
    tables = load({"t.xlsx": xlsx(form + table, ["A1:E1"])}).profile.tables
    assert [(table.form, table.rows) for table in tables] == [(False, 4), (True, 3)]
