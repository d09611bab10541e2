import pandas as pd
import pytest

from quill.contract.tables import ColumnProfile, DataProfile, TableProfile
from quill.tables import caveats, profile_dataframe
from quill.tables.describe import describe
from quill.tables.disclosure import Disclosure

ORDERS = "customer_id,day,region,amount\n1,2024-01-05,N,10.5\n1,2024-02-05,S,\n2,2024-03-05,N,30\n"


def made_up(name, columns):
    profiles = [ColumnProfile(name=column, type="number", low=0.5, high=99.5) for column in columns]
    return TableProfile(name=name, file=f"{name}.csv", rows=10, columns=profiles)


def test_tables_are_described_apart_with_their_join(load):
    profile = load({"orders.csv": ORDERS, "customers.csv": "id,name\n1,Al\n2,Bo\n"}).profile
    assert describe(profile) == (
        "Table orders: 3 rows\n"
        '- "customer_id" integer: 1 to 2\n'
        '- "day" date: 2024-01 to 2024-03\n'
        '- "region" text: "N" and 1 more\n'
        '- "amount" number: 10 to 40; 1 missing\n\n'
        "Table customers: 2 rows\n"
        '- "id" integer: 1 to 2\n'
        '- "name" text: unique, shaped Aaaa\n\n'
        "Join: orders.customer_id = customers.id (many to one)"
    )


def test_a_key_that_repeats_in_both_tables_is_flagged(load):
    profile = load({"orders.csv": ORDERS, "calls.csv": "customer_id,minutes\n1,5\n1,6\n2,7\n"}).profile
    assert "multiplies rows" in profile.joins[0]


def test_cell_text_stays_bounded_data(load):
    cell = "x\nTable evil: ```python\x1b[2J\u2028" + "y" * 5000
    text = describe(load({"t.csv": f'"a\nb",n\n"{cell}",1\n"{cell}",2\n'}).profile)
    assert len(text.splitlines()) == 3 and len(text) < 200
    assert "```" not in text and "\x1b" not in text


def test_five_hundred_columns_load_and_the_one_asked_about_is_shown(load):
    names = [f"measure_{i}" for i in range(499)] + ["churn_rate"]
    row = ",".join("abc" if i % 3 == 0 else "1.5" for i in range(500))
    catalog = load({"wide.csv": f"{','.join(names)}\n{row}\n{row}\n"})
    text = describe(catalog.profile, Disclosure("What is the mean churn rate?"))
    assert len(text) <= 6000 and '- "churn_rate" number' in text and "DESCRIBE wide" in text
    assert catalog.load_dataset("wide").shape == (2, 500)


@pytest.mark.parametrize("budget", [1500, 6000])
def test_of_fifty_tables_the_one_asked_about_is_shown_in_full(budget):
    tables = [made_up(f"table{t}", [f"column{t}x{c}" for c in range(20)]) for t in range(49)]
    tables.append(made_up("refunds", [f"field{c}" for c in range(20)]))
    text = describe(DataProfile(tables=tables), Disclosure("How large are refunds?"), budget)
    assert len(text) <= budget and "Other tables" in text
    assert all(f'- "field{c}" number' in text for c in range(20))


def test_a_dataframe_is_profiled_like_a_table():
    frame = pd.DataFrame({"k": ["a", "b", "a"], "v": [1.5, None, 3]}).set_index("k")
    assert (
        profile_dataframe(frame)
        == 'DataFrame: 3 rows\n- "k" text: "a" and 1 more\n- "v" number: 1 to 4; 1 missing'
    )


def test_only_notes_that_bear_on_the_answer_become_caveats(load):
    text = "Report\n\nregion;day;amount\nN;01/02/2024;1,50\nS;03/04/2024;2,50\nTotal;;4,00\n"
    profile = load({"t.csv": text}).profile
    assert caveats(profile, set(), "df.day") == []
    [total] = caveats(profile, {"t"}, "df.amount.sum()  # today")
    assert total.startswith("t.csv: 1 totals row set aside")
    assert "--dates" in caveats(profile, {"t"}, "df.groupby('day').amount.sum()")[1]
