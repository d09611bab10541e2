import pytest


@pytest.fixture
def column(read):
    def column(cells, name="x", **options):
        table = read(f"k;{name}\n" + "".join(f"k{i};{cell}\n" for i, cell in enumerate(cells)), **options)
        return [row[1] for row in table.head], table

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1 234,5", "12"], [1234.5, 12]),
        (["1'234.50", "5"], [1234.5, 5]),
        (["1,23,456.00", "5"], [123456, 5]),
        (["-1.234,50 €", "5,00 €"], [-1234.5, 5]),
        (["$ (5.00)", "-$1.25", "$-2.00", "$ -"], [-5, -1.25, -2, None]),
        (["Rs. 1,200.50", "Rs. 3"], [1200.5, 3]),
        (["100-", "−3"], [-100, -3]),
        (["12,5 %", "-3 %", "0"], [0.125, -0.03, 0]),
        (["1e-06", "2.5E+3", "-.5", "3."], [1e-6, 2500, -0.5, 3]),
        (["1.5", "1.50", "2"], [1.5, 1.5, 2]),
        (["1", "..", "#DIV/0!", " 4 "], [1, None, None, 4]),
        (["TRUE", "false", ""], [True, False, None]),
        (['="007"', '="012"'], ["007", "012"]),
        (['"Jan 5, 2024"', '"September 15th, 2024"'], ["2024-01-05", "2024-09-15"]),
        (["5. März 2024", "15-Dec-24"], ["2024-03-05", "2024-12-15"]),
        (["2024.01.05.", "2024. 01. 16."], ["2024-01-05", "2024-01-16"]),
        (["2024年1月5日", "2024/1/6"], ["2024-01-05", "2024-01-06"]),
        (["1/5/2024 9:05 PM", "1/15/2024 12:05 AM"], ["2024-01-05T21:05:00", "2024-01-15T00:05:00"]),
        (["2024-01-05T23:30:00-05:00"], ["2024-01-05T23:30:00"]),
        (
            ["2024-01-05T10:00:00+01:00", "2024-01-05T10:00:00Z"],
            ["2024-01-05T10:00:00", "2024-01-05T10:00:00"],
        ),
    ],
)
def test_values_are_converted(column, cells, expected):
    assert column(cells)[0] == expected


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["€5", "$5"], "mixes the units"),
        (["5%", "0.2"], "mixes percents"),
        (["1,5", "2.5"], "decimal commas and points"),
        (["1,234", "12"], "--decimal"),
        (["13/01/2024", "01/13/2024"], "day-first"),
        (["2024-02-28", "2024-02-31"], "2024-02-31"),
        (["12345678901234567890123", "1"], "too long"),
        (["80", "<1", "90"], "<1"),
        (["+4915112345678", "+442071234567"], "codes"),
        (["192.168.100.200", "10.100.100.101"], "codes"),
    ],
)
def test_doubtful_values_stay_as_typed_with_a_caveat(column, cells, reason):
    values, table = column(cells)
    assert values == cells
    assert reason in table.caveats[0].text


@pytest.mark.parametrize(
    "cells", [["12E3", "7E1"], ["1.2.10", "1.3.11"], ["NA", "None"], ["2025-01", "2025-02"]]
)
def test_codes_stay_as_typed(column, cells):
    assert column(cells)[0] == cells


def test_other_columns_settle_a_doubt(read):
    table = read("a;b;c;d\n1.234;2,5;01/02/2024;13/02/2024\n")
    assert table.head == [[1234, 2.5, "2024-02-01", "2024-02-13"]]


def test_an_option_does_not_overrule_what_the_values_prove(read):
    assert read("a;b\n2.5;13/02/2024\n", decimal="comma", dates="mdy").head == [[2.5, "2024-02-13"]]


@pytest.mark.parametrize("rows", [3000, 60_000], ids=["row by row", "direct"])
@pytest.mark.parametrize(
    ("usual", "late", "kind", "value"),
    [
        ("7", "2.6", "DOUBLE", "2.6"),
        ("7", "007", "VARCHAR", "007"),
        ("7", "n/a", "BIGINT", None),
        ("", "4", "BIGINT", "4"),
        ("1.234", "2,5", "DOUBLE", "2.5"),
        ("01/02/2024", "13/02/2024", "DATE", "2024-02-13"),
        ("2024-01-01", "2024-13-45", "VARCHAR", "2024-13-45"),
    ],
)
def test_one_cell_far_from_both_ends_decides_the_type(load, rows, usual, late, kind, value):
    lines = [f"{i};label;{late if i == rows // 2 else usual};z\n" for i in range(rows)]
    catalog = load({"t.csv": "id;name;x;end\n" + "".join(lines)})
    found = catalog.sql(f"SELECT typeof(x), coalesce(x::VARCHAR, '-') FROM t WHERE id = {rows // 2}")
    assert found.values.tolist() == [[kind, value or "-"]]
    assert catalog.profile.tables[0].rows == rows


@pytest.mark.parametrize(
    ("line", "rows", "note"),
    [
        (",,", 0, "empty"),
        ("id,name,x", 0, "repeating"),
        ("5,short", 1, "too few"),
        ("5, pad ,1", 1, "spaces"),
    ],
)
def test_an_irregular_row_deep_in_a_large_file_is_noticed(read, line, rows, note):
    half = "".join(f"{i},some name,{i}\n" for i in range(15_000))
    table = read(f"id,name,x\n{half}{line}\n{half}")
    assert table.rows == 30_000 + rows
    assert [column.type for column in table.columns] == ["integer", "text", "integer"]
    assert note in table.notes[0]


def test_a_large_file_loses_its_title_and_its_total(read):
    table = read("Report\n\nname,kind,x\n" + "some long name,a kind,2\n" * 30_000 + "Total,,60000\n")
    assert (table.rows, table.columns[2].high) == (30_000, 2)


@pytest.mark.parametrize("name", ["some long name", "name {}"], ids=["few values", "many values"])
def test_a_total_in_the_middle_of_a_large_file_is_set_aside(read, name):
    above, below = (
        "".join(f"{name.format(i)},a kind,2\n" for i in range(n, n + 40_000)) for n in (0, 40_000)
    )
    table = read(f"name,kind,x\n{above}Total,any,160000\n{below}")
    assert (table.rows, table.columns[2].high) == (80_000, 2)


def test_a_category_called_total_deep_in_a_large_file_gets_a_caveat(read):
    half = "some long name,female,2\n" * 15_000
    table = read(f"name,sex,x\n{half}a name,Total,7\nanother,Total,9\n{half}")
    assert table.rows == 30_002
    assert "Total" in table.caveats[0].text


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", ['"=""10.50"""', '"=""4.25"""'], [10.5, 4.25]),
        ("x", ["120.00 DR", "1,300.00 CR"], [-120, 1300]),
        ("x", ["120.00", "30.00 CR"], [120, -30]),
        ("x", ["12.3 p", ": ", "7.7", ": c", "8 bp"], [12.3, None, 7.7, None, 8]),
        ("x", ["10 s", "20 s"], ["10 s", "20 s"]),
        ("x", ["1.5", "9.99e32", "2"], [1.5, None, 2]),
        ("x", ["12", "-9999", "31"], [12, None, 31]),
        ("x", ["12", "-999", "31"], [12, -999, 31]),
        ("chr", ["1", "22", "X"], ["1", "22", "X"]),
        ("x", ["1200", "X"], [1200, None]),
        ("born", ["14/03/52", "30/07/09"], ["1952-03-14", "2009-07-30"]),
        ("x", ["26:30:00", "-0:15:30"], ["26:30:00", "-00:15:30"]),
        ("x", ["1 days 02:30:00", "PT45M"], ["26:30:00", "00:45:00"]),
    ],
)
def test_what_exports_write_around_a_value_is_understood(column, name, cells, expected):
    assert column(cells, name)[0] == expected


def test_a_time_keeps_its_local_clock_across_a_change_to_summer_time(read):
    table = read("at,kwh\n2025-03-30T00:30:00+01:00,1\n2025-03-31T00:30:00+02:00,4\n")
    assert table.head == [["2025-03-30T00:30:00", 1, "+01:00"], ["2025-03-31T00:30:00", 4, "+02:00"]]


def test_a_column_with_a_few_words_still_settles_its_neighbours_mark(read):
    assert read("k\tpeople\trate\na\t64,897\t94.5\nb\t1,200\t<1\nc\t7\t93.25\n").head[0][1] == 64897
