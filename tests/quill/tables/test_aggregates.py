"""Rows that are totals of others are found by arithmetic, and no other row is lost."""

import random
from datetime import date, timedelta

import pytest

from quill.tables.aggregates import finding, screening


def rows(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "region,item,n / N,tea,10 / N,mate,20 / N,chai,5 / ,,35 / S,tea,7 / S,mate,8 / ,,15",
            [10, 20, 5, 7, 8],
        ),
        ("area,b,n / Alba,120,31 / Bora,75,18 / Cora,40,12 / Republic,235,61", [31, 18, 12]),
        ("area,b,n / Republic,235,61 / Alba,120,31 / Bora,75,18 / Cora,40,12", [31, 18, 12]),
        ("area,b,n / Alba,1207,311 / Australia,2367,622 / Bora,751,184 / Cora,409,127", [311, 184, 127]),
        ("area,rate,n / Alba,1.5,1207 / Bora,2.5,751 / Cora,3.1,409 / Republic,2.1,2367", [1207, 751, 409]),
        (
            "area,b,n / Alba,12.4,31.3 / Bora,75.4,18.3 / Cora,40.4,12.3 / Koko maa,128.3,62",
            [31.3, 18.3, 12.3],
        ),
        ("maa,n / Alba,10 / Bora,20 / Yhteensä,30", [10, 20]),
        ("項目,n / 甲,10 / 乙,20 / 合計,30", [10, 20]),
        (
            "a,n / Assets,200 /   Current,150 /     Bank,90 /     Cash,60 /   Fixed,50 /     Vans,50",
            [90, 60, 50],
        ),
        (
            "a,n / Assets,98451 / Current,41233 / Cash,12114 / Debtors,29119 / Fixed,57218 / Land,40015 / Vans,17203",
            [12114, 29119, 40015, 17203],
        ),
        ("a,n / Total,60 / x,10 / y,20 / North Total,30 / z,12 / w,18 / South Total,30", [10, 20, 12, 18]),
        (
            "p,n / 2024,470 / 2024 Q1,100 / 2024 Q2,120 / 2024 Q3,110 / 2024 Q4,140 / 2025 Q1,9",
            [100, 120, 110, 140, 9],
        ),
        ("p,n / 2023,7 / 2024,30 / H1 2024,10 / H2 2024,20", [7, 10, 20]),
        (
            "year,sex,n / 2020,M,1 / 2020,F,2 / 2020,Total,3 / 2021,M,2 / 2021,F,2 / 2021,Total,4",
            [1, 2, 2, 2],
        ),
        ("year,n / 2022,11 / 2023,27 / 2024,35 / Alle Jahre,73", [11, 27, 35]),
        ("what,n / Opening balance,1000 / Grocer,-57.5 / Refund,250 / Closing balance,1192.5", [-57.5, 250]),
        ("what,n / Goods,50 / of which food,20 / Services,30 / Total,80", [50, 30]),
        ("who,n / Al,10 / Bo,20 / Cy,33 / Average,21", [10, 20, 33]),
        ("who,n / Al,10 / Bo,x / Cy,33 / Total,50", [10, None, 33]),
        ("who,n / Al,10 / Bo,20 /  / Total,31", [10, 20]),
        (
            "area,year,n / Union,2020,2367 / Union,2021,2622 / Alba,2020,1207 / Alba,2021,1311 / Bora,2020,751"
            " / Bora,2021,884 / Cora,2020,409 / Cora,2021,427",
            [1207, 1311, 751, 884, 409, 427],
        ),
    ],
)
def test_aggregates_are_set_aside_and_named(read, text, kept):
    table = read(rows(text))
    assert [row[-1] for row in table.head] == kept
    assert f"{table.totals} totals row" in table.caveats[0].text


@pytest.mark.parametrize(
    "text",
    [
        "team,goals / Rovers,1 / United,2 / City,3",
        "team,a,b / Rovers,10,1 / United,20,2 / City,30,3 / Town,60,6",
        "item,units,cost / tea,12,150.6 / mate,30,376.5 / chai,42,527.1",
        "n,value / a,610 / b,987 / c,1597 / d,2584 / e,4181 / f,6765",
        "n,value / a,10946 / b,17711 / c,28657 / d,46368 / e,75025 / f,121393",
        "figure,a,b / Mean,20117.5,9123.5 / Skewness,0.5,0.25 / Range,6012.25,3377.5 / Minimum,17003.5,7541.25"
        " / Maximum value,23015.75,10918.75",
        "line,n / Spent,41207 / Saved,11112 / Earned,52319",
        "day,who,n / 2025-01-01,a,1207 / 2025-01-02,b,751 / 2025-01-03,c,409 / 2025-01-04,d,2367",
        "line,jan,feb / Revenue,1207,1311 / Costs,751,884 / Profit,456,427",
        "station,a,b / SUM0061,10,1 / SUM0062,20,7 / SUM0063,30,5",
        "who,n / a,123 / b,71 / c,49 / d,243 / e,88 / f,310 / g,17 / h,152 / i,64",
        "firm,n / Shell,10 / Total Fitness,25 / BP,20",
        "rating,n / Good,10 / Poor,25 / Fair,4 / Average,20",
    ],
)
def test_a_row_is_not_dropped_for_a_coincidence(read, text):
    assert read(rows(text)).rows == text.count(" / ")


def test_random_tables_lose_no_row(load):
    rng, files = random.Random(7), {}
    for n in range(60):
        top, width = rng.choice([5, 30, 1000]), rng.randint(1, 4)
        lines = [
            [f"name {i}", *(rng.randint(1, top) for _ in range(width))] for i in range(rng.randint(3, 60))
        ]
        header = [f"key{n}", *(f"m{i}" for i in range(width))]
        files[f"t{n}.csv"] = "".join(",".join(map(str, line)) + "\n" for line in [header, *lines])
    assert [table.name for table in load(files).profile.tables if table.totals] == []


@pytest.mark.parametrize(
    "text",
    [
        "group,n / Men,480 / Women,520 / Total,1000 / Under 40,430 / Older,570 / Total,1000",
        "group,n / Total,1000 / Men,480 / Women,520 / Under 40,430 / Older,570",
    ],
)
def test_two_breakdowns_get_a_column_that_tells_them_apart(read, text):
    table = read(rows(text))
    assert [row[1:] for row in table.head] == [[480, 1], [520, 1], [430, 2], [570, 2]]
    assert "2 breakdowns" in table.caveats[1].text


def test_periods_that_overlap_and_are_no_sums_get_a_column(read):
    table = read(rows("p,index / 2024,101 / H1 2024,100 / H2 2024,102"))
    assert [row[-1] for row in table.head] == ["year", "half", "half"]


def test_a_total_column_is_named_and_stays(read):
    table = read(rows("area,men,women,people / Alba,120,131,251 / Bora,75,68,143 / Cora,41,52,93"))
    assert table.notes == ['the column "people" is the total of the columns from "men" to "women"']


def test_headings_become_a_column_and_a_record_with_no_figures_stays(read):
    table = read(rows("year,a,b / Farming,, / 2023,1,2 / 2024,4,9 / Mining,, / 2023,7,5 / 2024,6,8"))
    assert [(row[0], row[-1]) for row in table.head[1:3]] == [(2024, "Farming"), (2023, "Mining")]
    assert read(rows("land,a,b / Alba,, / Bora,1,2 / Cora,, / Dora,7,5")).rows == 4


def test_a_label_written_once_is_filled_down_and_a_missing_one_is_not(read):
    table = read(rows("region,shop,n / north,a,10 / ,b,20 / south,c,5 / ,d,8 / ,e,9"))
    assert [row[0] for row in table.head] == ["north"] * 2 + ["south"] * 3
    assert read(rows("code,shop,n / p,a,10 / q,b,25 / ,c,5 / r,d,8 / s,e,9")).head[2][0] is None


@pytest.mark.parametrize("gap", [",", ""], ids=["apart", "touching"])
def test_a_total_does_not_take_the_row_of_the_table_beside_it(load, gap):
    text = "In,Sum,{0}Out,Sum / Sales,700,{0}Rent,300 / Fees,400,{0}Pay,450 / Total,1100,{0}Gas,50 / ,,{0}Total,800"
    tables = load({"t.csv": rows(text.format(gap))}).profile.tables
    own = [[row[1] for row in table.head] for table in tables]
    assert sorted(own) == [[300, 450, 50], [700, 400]]


def test_each_sheet_or_file_of_a_family_has_its_own_totals(load):
    periods = "p,n / 2024,{} / H1 2024,10 / H2 2024,20"
    tables = load({"a1.csv": rows(periods.format(30)), "a2.csv": rows(periods.format(15))}).profile.tables
    assert [table.rows for table in tables] == [2, 3, 5]
    assert [len(table.columns) for table in tables[:2]] == [2, 3]
    assert "period_length" not in str(tables[0].notes)


def report(rng, groups, size):
    """A report with subtotals in one of several styles: its text, and the rows and sum of its data."""
    style = rng.choice(["labelled", "blank", "in the dates", "unmarked", "unmarked above", "none"])
    gap, grand, second = rng.choice(["", "\n"]), rng.random() < 0.5, rng.random() < 0.3
    dated = not style.startswith("unmarked")
    lines, count, sums = [], 0, [0, 0]
    for g in range(groups):
        day = f"2025-01-{g % 28 + 1:02}," * dated
        parts = [(rng.randint(1, 900), rng.randint(100, 900_000)) for _ in range(rng.randint(size, size + 3))]
        body = [f"{day}zone {g},shop {i},{a},{b / 100}\n" for i, (a, b) in enumerate(parts)]
        a, b = map(sum, zip(*parts, strict=True))
        label = {"labelled": f",zone {g} Total,", "blank": ",,", "in the dates": "Subtotal,,"}.get(style)
        total = [f"{label or f'zone {g},whole zone'},{a},{b / 100}\n"] * (style != "none")
        lines += [*total, *body, gap] if style == "unmarked above" else [*body, *total, gap]
        count, sums = count + len(parts), [sums[0] + a, sums[1] + b]
    lines += [f"{',' * dated}Grand total,,{sums[0]},{sums[1] / 100}\n"] * grand
    lines += ["\ncity,staff\nOslo,4\nLima,7\n" if second else "\nSource: the ledger\n"]
    return f"Sales\n\n{'day,' * dated}zone,shop,units,cost\n{''.join(lines)}", count, sums[0], 1 + second


def check_every_size(load, monkeypatch, seed):
    """The sizes pass the head, the sample, the direct reading of CSV, and the screen's chunks and margins."""
    monkeypatch.setattr(screening, "_MARGIN", 700)
    monkeypatch.setattr(screening, "_CHUNK_CELLS", 0)
    for groups, size in ((3, 3), (300, 3), (3, 6000), (900, 20)):
        text, count, units, tables = report(random.Random(seed), groups, size)
        catalog = load({"t.csv": text})
        assert (len(catalog.profile.tables), catalog.profile.tables[0].rows) == (tables, count)
        assert catalog.sql("SELECT sum(units) AS n FROM t").n[0] == units
        assert [column.type for column in catalog.profile.tables[0].columns][-4:] == [
            "text",
            "text",
            "integer",
            "number",
        ]


@pytest.mark.parametrize("seed", range(6))
def test_a_file_is_read_the_same_at_every_size(load, monkeypatch, seed):
    check_every_size(load, monkeypatch, seed)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(6, 40))
def test_many_more_files_are_read_the_same_at_every_size(load, monkeypatch, seed):
    check_every_size(load, monkeypatch, seed)


def unmarked_report(rng):
    """A table of over 1,000 rows whose totals have no mark."""
    kind = rng.choice(["alone", "pattern", "under a grand total"])
    rates, dated, above = rng.choice([0, 0, 2]), rng.random() < 0.5, rng.random() < 0.5
    tops = rng.choice(
        [[40, 500_000], [9_000, 900_000], [900_000] * 3] + [[90_000], [300, 300]] * (kind != "alone")
    )
    tops, low = tops + tops[-1:] * (rates > len(tops)), rng.choice([0, 0, -0.2])
    lines, every = [], []

    def line(name, day, figures):
        shares = [rng.randint(10**7, 10**8) / 10**6 for _ in range(rates)]
        return ",".join(map(str, [*[date(2000, 1, 1) + timedelta(day)] * dated, name, *shares, *figures]))

    def records(days):
        parts = [[rng.randint(int(low * top) + 1, top) for top in tops] for _ in days]
        every.extend(parts)
        return [line(f"shop {rng.getrandbits(30):x}", *own) for own in zip(days, parts, strict=True)], parts

    lead, groups = {"alone": (1500, 1), "pattern": (1100, 400), "under a grand total": (1500, 1)}[kind]
    lines += records(range(lead))[0]
    for day in range(lead, lead + groups):
        body, parts = records([day] * rng.randint(10, 30))
        total = line(f"zone {day}", day, map(sum, zip(*parts, strict=True)))
        lines += [total, *body] if above else [*body, total]
    lines += records(range(3000, 3050))[0] if groups == 1 else []
    if kind == "under a grand total":
        lines.append(line("Total", 3050, map(sum, zip(*every, strict=True))))
    names = [*["day"] * dated, "name", *(f"m{i}" for i in range(rates + len(tops)))]
    return "\n".join([",".join(names), *lines, ""])


@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(n, marks=pytest.mark.full) for n in range(5, 60))]
)
def test_a_long_table_has_the_totals_that_trying_every_row_gives(load, monkeypatch, seed):
    """The search that long tables get sets aside the same rows as the one that tries every row."""
    monkeypatch.setattr(screening, "_MARGIN", 300)
    monkeypatch.setattr(screening, "_CHUNK_CELLS", 0)
    text = unmarked_report(random.Random(seed))

    def totals():
        every = load({"t.csv": text}).load_dataset("t", totals=True)
        return every.name[every.is_total].tolist()

    screened = totals()
    monkeypatch.setattr(
        finding, "_attempts", lambda reader, _: [list(reader.lines(reader.table.fetch(reader.values)))]
    )
    assert screened == totals()
    assert [name for name in screened if name.startswith("shop")] == []


@pytest.mark.parametrize("before", [10, 1500])
@pytest.mark.parametrize("rates", [0, 3])
def test_an_unmarked_total_is_found_after_rows_that_could_hold_none(read, before, rates):
    rng, lines = random.Random(1), []

    def add(day, name, *figures):
        shares = [rng.randint(10**7, 10**8) / 10**6 for _ in range(rates)]
        lines.append(",".join(map(str, [date(2000, 1, 1) + timedelta(day), name, *shares, *figures])))

    parts = [(rng.randint(1, 900), rng.randint(1, 900_000)) for _ in range(before + 40)]
    for n, part in enumerate(parts):
        add(min(n, before) if n < before + 20 else n, f"shop {n}", *part)
        if n == before + 19:
            add(before, "Republic", *map(sum, zip(*parts[before : n + 1], strict=True)))
    table = read("\n".join([f"day,name,{'rate,' * rates}units,cost", *lines]))
    assert (table.rows, table.totals) == (len(parts), 1)


def test_gains_and_losses_that_cancel_make_no_totals(load):
    rng = random.Random(3)
    files = {
        f"t{n}.csv": f"key{n},gain\n" + "".join(f"name {i},{rng.randint(-300, 300)}\n" for i in range(200))
        for n in range(20)
    }
    assert [table.name for table in load(files).profile.tables if table.totals] == []
