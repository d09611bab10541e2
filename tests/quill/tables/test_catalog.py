import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from quill.contract.limits import MB
from quill.tables import Catalog, TableError

ROOT = Path(__file__).parents[3]
SALES = "day,region,units,id\n2024-01-01,N,1,1234567890123456789\n2024-01-02,,,\n2024-01-03,S,3,5\n"


@pytest.fixture
def catalog(load):
    return load({"2024/Sales.csv": SALES, "regions.csv": "region,sales\nN,1\nS,2\n"})


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["Sales", "sales", "sales.csv", "2024/Sales.csv", "/data/2024/Sales.csv"])
def test_a_table_is_found_by_any_usual_name(catalog, name):
    assert len(catalog.load_dataset(name)) == 3


def test_an_unknown_name_lists_the_tables(catalog):
    with pytest.raises(TableError, match="Sales, regions"):
        catalog.load_dataset("orders")


def test_frames_have_ordinary_dtypes_and_exact_ids(catalog):
    frame = catalog.load_dataset("sales")
    assert list(map(str, frame.dtypes)) == ["datetime64[us]", "str", "float64", "Int64"]
    assert frame.id[0] == 1234567890123456789


def test_each_call_gives_a_fresh_frame(catalog):
    frame = catalog.load_dataset("sales")
    frame.loc[0, "units"] = 99
    assert catalog.load_dataset("sales").units[0] == 1


def test_sums_of_integers_stay_exact(catalog):
    sums = catalog.sql("SELECT sum(id) AS a, sum(id) * 100 AS b FROM sales; -- both")
    assert (sums.a[0], sums.b[0]) == (1234567890123456794, 123456789012345679400)


def test_own_frames_are_usable_by_name_and_stored_tables_win(catalog):
    mine = pd.DataFrame({"region": ["N"], "month": pd.period_range("2024-01", periods=1, freq="M")})
    frames = {"mine": mine.set_index("region"), "sales": mine}
    found = catalog.sql("SELECT month, units FROM mine JOIN sales USING (region)", frames)
    assert found.values.tolist() == [["2024-01", 1]]
    with pytest.raises(duckdb.CatalogException):
        catalog.sql("FROM mine")


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE sales",
        "DROP VIEW sales",
        "DELETE FROM sales",
        "CREATE OR REPLACE TABLE sales AS SELECT 1",
        "CREATE TEMP VIEW sales AS SELECT 1",
        "DETACH stored",
        "USE memory",
        "LOAD json",
    ],
)
def test_stored_tables_cannot_be_changed_or_hidden(catalog, statement):
    with pytest.raises(TableError):
        catalog.sql(statement)
    assert len(catalog.sql("FROM sales")) == 3


def test_extensions_are_never_fetched(catalog):
    settings = catalog.sql("SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions'")
    assert settings.value.tolist() == ["false", "false"]


def test_tables_read_are_known_through_views_and_not_from_column_names(catalog):
    assert catalog.tables_in("SELECT sales, 'sales' FROM regions") == {"regions"}
    catalog.sql("CREATE TEMP VIEW north AS FROM sales WHERE region = 'N'")
    assert catalog.tables_in("SELECT count(*) FROM north") == {"Sales"}


def test_a_path_leads_to_its_table(catalog, tmp_path):
    assert (
        catalog.table_for_path(tmp_path / "2024/Sales.csv")
        == catalog.table_for_path("sales.csv")
        == ["Sales"]
    )
    assert catalog.table_for_path("mysales.csv") == []


def test_what_will_not_fit_is_refused_and_still_answers_to_sql(load, tmp_path):
    columns = ", ".join(f"{i} AS c{i}" for i in range(10))
    duckdb.connect().sql(f"SELECT {columns} FROM range(900000)").write_parquet(str(tmp_path / "big.parquet"))
    catalog = load({"big.parquet": None}, memory=256 * MB)
    with pytest.raises(TableError, match=r"sql\(.*--memory"):
        catalog.load_dataset("big")
    with pytest.raises(TableError, match="won't fit"):
        catalog.sql("SELECT repeat('x', 800) || i FROM range(100000) t(i)")
    assert catalog.sql("SELECT sum(c1) AS n FROM big").n[0] == 900_000


def test_repeated_text_comes_back_as_plain_strings(catalog):
    frame = catalog.sql("SELECT ['it''s', 'b', NULL][1 + i % 3] AS t FROM range(60000) r(i)")
    assert (str(frame.t.dtype), frame.t[0], frame.t.isna().sum()) == ("str", "it's", 20_000)


def test_a_large_file_announces_itself(load):
    lines = []
    load({"big.csv": "a,b,c\n" + f"1,2,{'x' * 100}\n" * 60_000, "small.csv": "a\n1\n"}, progress=lines.append)
    assert lines[0] == "Loading big.csv (6 MB)"
    assert not any("small" in line for line in lines)


LOAD = """
import os, sys
from pathlib import Path
from quill.contract.tables import InputFile
from quill.contract.read_options import ReadOptions
from quill.tables import Catalog
folder = Path(sys.argv[1])
files = [InputFile(name="sales.csv", path=str(folder / "sales.csv"))]
catalog = Catalog.load(files, folder / "scratch", ReadOptions(), memory=400 << 20, threads=1)
print(sorted({"pandas", "numpy"} & set(sys.modules)), flush=True)
os.kill(os.getpid(), 9)
"""
REOPEN = """
import sys
from pathlib import Path
from quill.tables import Catalog
print(Catalog.reopen(Path(sys.argv[1]), memory=400 << 20, threads=1).profile_text("sales"))
"""


def test_after_a_kill_two_processes_reopen_without_the_inputs(tmp_path):
    (tmp_path / "sales.csv").write_text(SALES)
    killed = python(LOAD, tmp_path)
    assert (killed.returncode, killed.stdout) == (-signal.SIGKILL, "[]\n")
    (tmp_path / "sales.csv").unlink()
    with Catalog.reopen(tmp_path / "scratch", memory=400 * MB, threads=1) as catalog:
        assert "3 rows" in python(REOPEN, tmp_path / "scratch").stdout
        assert len(catalog.load_dataset("sales")) == 3


def test_the_agents_imports_are_light():
    code = "import sys; from quill.tables import caveats, describe; print({'duckdb'} & set(sys.modules))"
    assert python(code).stdout == "set()\n"
