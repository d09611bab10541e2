import random
import re

import pytest

from quill.agent.placeholders import Placeholders
from quill.contract.messages import Privacy
from quill.contract.tables import DataProfile
from quill.tables.describe import describe
from quill.tables.disclosure import Disclosure
from quill.tables.lookup import phrases
from quill.tables.shapes import outer_range, shape
from tests.privacy import staff


def blind():
    return Disclosure(privacy=Privacy(blind=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Jo Wilkinson", "Aaaa Aaaa"),
        ("LS1 4AP", "AA9 9AA"),
        ("Éa@b.c", "Aaaa@aaa.aaa"),
        ("王五\n🙂", "aaa *"),
    ],
)
def test_a_shape_keeps_the_form_alone(text, expected):
    assert shape(text) == expected


def test_a_range_holds_both_ends_and_gives_neither():
    rng = random.Random(1)
    for _ in range(2000):
        low, high = sorted(
            round(rng.uniform(-1, 1), rng.randint(1, 6)) * 10 ** rng.randint(-5, 15) for _ in "ab"
        )
        for end, bound, side in zip((low, high), outer_range(low, high).split(" to "), (-1, 1), strict=True):
            assert 0 < (float(bound) - end) * side <= abs(end) * 1.0001 or end in (0, 1, 100)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1, 5, "1 to 5"),
        (30_000, 200_000, "20000 to 300000"),
        (2021, 2024, "2020 to 2025"),
        ("1961-03-04", "1999-12-30", "1961 to 1999"),
        ("2024-01-05T10:00:00", "2024-03-05T11:00:00", "2024-01 to 2024-03"),
        ("00:12:30", "26:00:00", "0 to 27 hours"),
        (0.0, "inf", "0 to inf"),
    ],
)
def test_ranges_stay_useful(low, high, expected):
    assert outer_range(low, high) == expected


@pytest.mark.parametrize(
    "text",
    [
        staff.CSV,
        staff.CSV.partition("\n")[2],
        staff.CSV + "".join(staff.CSV.splitlines(keepends=True)[1:-1]),
        "".join(",".join(line.split(",")[:4]) + "\n" for line in staff.CSV.splitlines()[1:]),
        "".join(f"{row[0]},{row[5]}\n" for row in staff.ROWS),
        staff.CSV + "Imogen Achterberg,left in May\n" + staff.CSV.splitlines()[1] + ",and,more\n",
        "employee,contact,pay\n"
        + "".join(f"{row[0]},{row[1]},{n}\n" for row in staff.ROWS[:4] for n in (3, 4)),
    ],
    ids=[
        "clean",
        "no header",
        "rows repeated",
        "text with no header",
        "names with no header",
        "damaged rows",
        "payroll",
    ],
)
def test_no_ones_details_are_described(load, text):
    profile = load({"staff.csv": text}).profile
    assert profile.tables and staff.details_in(describe(profile)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Marital Standing,Kinder\nNever Married,1\nNow Divorced,2\nLong Married,3\n",
        "Film Title,Regie\nDark Water,Nakata\nHigh Noon,Zinnemann\n",
    ],
)
def test_by_default_a_header_that_only_has_its_cells_shape_is_shown(load, text):
    assert "withheld" not in describe(load({"t.csv": text}).profile)


def test_reveal_all_gives_examples_and_exact_ranges(load):
    text = describe(load({"staff.csv": staff.CSV}).profile, Disclosure(privacy=Privacy(reveal=["all"])))
    assert "Imogen Achterberg" in text and "21345 to 187226" in text


@pytest.mark.parametrize("repeats", [0, 100_000])
def test_a_mentioned_value_is_found_in_the_datas_spelling(load, repeats):
    catalog = load(
        {
            "t.csv": "city,n\n"
            + "Leeds,6\n" * repeats
            + "São Paulo,1\nNEW_YORK,2\n北京,3\nIn,4\nAcme Inc.,5\nLeeds,6\n"
        }
    )
    question = "Compare sao paulo, New York, Acme inc. in 2024. 北京有多少?"
    found = catalog.find_values(phrases(question), {"t": ["city"]})
    assert set(found["t"]["city"]) == {"São Paulo", "NEW_YORK", "北京", "Acme Inc."}


def test_a_blind_description_has_names_shapes_and_rough_sizes_alone(load):
    text = describe(load({"staff.csv": staff.CSV}).profile, blind())
    assert "Table staff: about 30 rows" in text and '- "department" text: 4 values, shaped Aaaa' in text
    assert all(f'"{name}"' in text for name in staff.HEADER)
    assert "Sales" not in text and set(re.findall(r"\d+", text.replace("9", ""))) == {"30", "4", "2"}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Imogen,Leeds\nTobias,York\nWendell,Bath\n", "Imogen Leeds"),
        ("Imogen,1999,Leeds\nTobias,1987,York\nWendell,1970,Bath\n", "Imogen 1999 Leeds"),
        ("month,Imogen,Tobias,Total\n2024-01,1,2,3\n2024-02,4,5.5,9.5\n", "Imogen Tobias"),
        ("month,imogen,tobias\n2024-01,1,20\n2024-02,4,5.5\n", "imogen tobias"),
        ("Contact,Imogen Achterberg\nEmail,i@x.example\nPhone,+44 1633 456344\n", "Imogen"),
        ("item,size,color,Imogen,Tobias,note\nTea,S,red,1,2,ok\nJam,M,tan,5,6,no\n", "Imogen Tobias"),
        ("item,Imogen,Tobias,Target,Budget\nTea,1,2,7,9\nJam,5,6,8,4\n", "Imogen Tobias"),
        ("item,c7k2q9,b3f9c1\nTea,1,2\nJam,5,6\n", "c7k2q9 b3f9c1"),
        ("product,2021,2022\nTea,1,2\nJam,4,5\n", "2021 2022"),
        ("day,Imogen,Tobias\n2024-01-01,Early,Late\n2024-01-02,Late,Early\n", "Imogen Tobias"),
        (",Imogen,,Tobias,\nitem,Units,Cost,Units,Cost\nTea,1,2,3,4\nJam,5,6,7,8\n", "Imogen Tobias"),
        ("Pay of Imogen\n\nitem,cost\nTea,1\nJam,2\nTotal,3\n\nSource: Tobias\n", "Imogen Tobias"),
    ],
)
def test_a_blind_description_has_no_name_that_is_a_value(load, text, values):
    described = describe(load({"t.csv": text}).profile, blind())
    assert [value for value in values.split() if value in described] == []


def test_a_withheld_name_can_be_reached_by_position_mentioned_or_revealed(load):
    profile = load(
        {"t.csv": "month,Imogen,Tobias,Ysolde,Kwabena\n2024-01,1,2,3,4\n2024-02,4,5,6,7\n"}
    ).profile
    text = describe(profile, Disclosure("How did imogen do?", Privacy(blind=True, reveal=["Tobias"])))
    assert '"Imogen"' in text and '"Tobias"' in text
    assert "- df.columns[3:5] integer: names withheld, shaped Aaaa" in text


@pytest.mark.parametrize(
    "header",
    [
        "Region,Revenue,Cost,Margin",
        "Date,Open,Close,VWAP",
        "team,wins,losses,xG",
        "car,mpg,cylinders,displacement",
    ],
)
def test_the_names_of_measures_are_not_taken_for_a_pivot(load, header):
    text = describe(load({"t.csv": f"{header}\na,1,2,9\nb,4,5,600\n"}).profile, blind())
    assert "withheld" not in text


@pytest.mark.parametrize(
    "detail",
    [
        "a.b+c@mail.co.uk", "+44 20 7946 0958", "+1-555-123-4567", "+33 6 12 34 56 78", "(555) 123-4567",
        "555.123.4567", "07700 900123", "07700900123", "01 23 45 67 89", "+4915112345678", "4111111111111111",
        "4111 1111 1111 1111", "5500-0000-0000-0001", "3782 822463 10005", "GB29 NWBK 6016 1331 9268 19",
        "DE89370400440532013000", "078-05-1120",
    ],
)  # fmt: skip
def test_a_contact_detail_gets_a_stable_placeholder(detail):
    placeholders = Placeholders(DataProfile, lambda _: ())
    hidden = placeholders.hide(text := f"0  {detail}  12\n['{detail}'].")
    assert re.fullmatch(r"0  (<\w+ 1>)  12\n\['\1'\]\.", hidden)
    assert placeholders.restore(hidden) == text


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-05 10:30:00+01:00", "[100 200 3000]", "[2021 2022 2023 2024]", "0.4111111111111111",
        "1234567890", "+1234567.891", "1,234,567,890.12", "01-02-2024 10", "a @ b.T", "@mean_fare[34.65]",
        "0 1200 3400 5600", "192.168.100.1", "FY24 JUNE JULY SEPT",
    ],
)  # fmt: skip
def test_figures_and_dates_are_left_alone(text):
    assert Placeholders(DataProfile, lambda _: ()).hide(text) == text


def test_bare_numbers_are_known_by_their_column(load):
    text = "Phone,sort_code,sales\n5551234567,12-34-56,9000000000\n5559876543,65-43-21,1\n"
    profile = load({"t.csv": text}).profile
    hidden = Placeholders(lambda: profile, lambda _: ()).hide("5551234567.00 65-43-21 9000000000")
    assert hidden == "<number 1>.00 <number 2> 9000000000" and "555" not in describe(profile)


@pytest.mark.parametrize(
    "form",
    ["${},{}", "{}.{},00", "({},{})", "{} {} €", "{}.{}", "{},{}", "{}'{}", "{},{}*", "{}{}-", "<{}{}"],
)
def test_no_note_gives_a_cells_number(load, form):
    pays = [(51, 234), (67, 891), (48, 765)]
    rows = "".join(f"p{i};{form.format(*pay)}\n" for i, pay in enumerate(pays))
    digits = re.sub(r"\W", "", describe(load({"t.csv": "who;pay\n" + rows}).profile))
    assert [pay for pay in pays if "{}{}".format(*pay) in digits] == []
