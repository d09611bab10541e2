"""Random tables, written in random dialects, come back the same."""

import csv
import gzip
import io
import random
from datetime import date, timedelta

import pytest

WORDS = [
    "north",
    "Zoë Müller",
    "a,b",
    "x;y",
    'say "hi"',
    "two\nlines",
    "it's",
    "p|q",
    "NA",
    "王五",
    "a\tb",
    '5" nail',
]
NAMES = ["region", "Unit price", "größe", "a,b", "when", "qty (kg)", "select", "Owner's"]


def random_column(rng, rows, comma):
    """Pairs of the text written and the value meant; the first pair rules out any second reading."""
    kind = rng.choice(["text", "code", "integer", "money", "percent", "date", "boolean"])
    marks = str.maketrans(",.", ".,") if comma else {}
    money = rng.choice(["{}", "${}", "{} €"])
    grouping = rng.choice([",", ""])
    spelling = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%Y"])
    gap = "" if kind in ("text", "code") else rng.choice(["", "N/A", "-", "NULL"])

    def cell(first):
        if kind == "text":
            return (word := "south" if first else rng.choice(WORDS)), word
        if kind == "code":
            return (code := f"{rng.randrange(1000 if first else 99999):05}"), code
        if kind == "integer":
            return str(n := rng.randrange(-(10**12), 10**12)), n
        if kind == "money":
            amount = rng.randrange(-(10**9), 10**9) / 100
            text = money.format(f"{abs(amount):{grouping}.2f}".translate(marks))
            return (rng.choice(["-{}", "({})"]).format(text) if amount < 0 else text), amount
        if kind == "percent":
            return f"{(n := rng.randrange(1000)) / 10}%".translate(marks), n / 1000
        if kind == "date":
            day = date(2024, 3, 25) + timedelta(0 if first else rng.randrange(-9000, 9000))
            return day.strftime(spelling), day.isoformat()
        return str(truth := rng.random() < 0.5), truth

    return [(gap, None) if i and rng.random() < 0.15 else cell(i == 0) for i in range(rows)]


def check(read, seed):
    rng = random.Random(seed)
    rows, names = rng.randint(1, 30), ["id", *rng.sample(NAMES, rng.randint(1, 6))]
    comma = rng.random() < 0.5
    columns = [[(str(i), i) for i in range(rows)], *(random_column(rng, rows, comma) for _ in names[1:])]
    out = io.StringIO()
    writer = csv.writer(
        out,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    padding = [""] * rng.choice([0, len(names) - 1])
    trailing = [""] * rng.choice([0, 0, 1])
    writer.writerows(rng.choice([[], [], [["Quarterly report", *padding], []]]))
    writer.writerow(names + trailing)
    for row in zip(*columns, strict=True):
        writer.writerows([[text for text, _ in row] + trailing] + [[]] * (rng.random() < 0.05))
    writer.writerows(rng.choice([[], [], [[], ["Source: the ledger", *padding]]]))
    data = out.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))

    table = read(gzip.compress(data), "t.csv.gz") if rng.random() < 0.2 else read(data)
    assert [column.name for column in table.columns] == names
    assert table.head == [[value for _, value in row] for row in zip(*columns, strict=True)]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_comes_back(read, seed):
    check(read, seed)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(40, 400))
def test_many_more_random_tables_come_back(read, seed):
    check(read, seed)
