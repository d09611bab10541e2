"""A large file, which DuckDB reads by itself where it can, gives what it would give row by row."""

import random

import pytest

from quill.tables.formats import delimited

TITLES = ["", "Sales report\n\n", "Sales report,,\n,,\n"]
MIDDLES = [
    *[""] * 6,
    "\n",
    "Western stores,,\n",
    "Western stores\n",
    "\ncity,staff,since\n",
    "name,kind,amount\n",
    '"two\nlines",a,1\n',
]
FOOTERS = [
    "\nSource: the ledger\n",
    "Source: the ledger",
    ",,\nNotes: provisional,,\n* revised,,\n\n",
    '\n"Figures, in euros"\n',
    '\n"A note on\ntwo lines"\n',
    "\nRows:,30000\n",
    "Total,,60000\n\nSource: the ledger\n",
    "\ncity,staff\nOslo,4\nLima,7\n",
    "last,,\n\nSource: the ledger\n",
]
HALF = "".join(f"a name of some length {i},kind {i % 7},2\n" for i in range(9000))


@pytest.mark.parametrize("seed", range(40))
def test_both_ways_agree_on_a_file_with_a_footer(load, monkeypatch, seed):
    pick = random.Random(seed).choice
    text = f"{pick(TITLES)}name,kind,amount\n{HALF}{pick(MIDDLES)}{HALF}{pick(FOOTERS)}"
    files = {"t.csv": text.replace("\n", pick(["\n", "\r\n"]))}
    quick = load(files).profile
    monkeypatch.setattr(delimited, "read_directly", lambda *_: None)
    assert quick == load(files).profile


def test_footnotes_do_not_send_it_row_by_row(read, monkeypatch):
    monkeypatch.delattr(delimited, "read_grid")
    table = read(f"Sales report\n\nname,kind,amount\n{HALF * 2}\nSource: the ledger\n")
    assert table.rows == 18_000
    assert "Source: the ledger" in table.notes[-1]
