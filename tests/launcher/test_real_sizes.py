"""Ordinary work fits the default caps, and the prompt advises only what the caps allow."""

import duckdb
import pytest

from tests.running import ask
from tests.scripted import code

SMALL = {"memory": "512m", "cpus": 0.5}
COUNT = 'df = load_dataset("t")\nfinal_answer(f"It has {len(df)} rows and {df.shape[1]} columns.")'
FOREST = """
from sklearn.ensemble import RandomForestClassifier
df = load_dataset("t")
x, y = df.filter(like="x"), df.x0 + df.x1 > 1000
forest = RandomForestClassifier(random_state=0).fit(x, y)
final_answer(f"It has {len(forest.estimators_)} trees.")
"""
FIXED_EFFECTS = """
import statsmodels.formula.api as smf
fit = smf.ols("x0 ~ x1 + C(store)", load_dataset("t")).fit()
final_answer(f"It has {len(fit.params)} terms.")
"""


def made(folder, rows, numbers=0, texts=0):
    columns = ["'store ' || hash(n) % 200 AS store"]
    columns += [f"hash(n * 4001 + {k}) % 100000 / 100 AS x{k}" for k in range(numbers)]
    columns += [f"'w' || hash(n * 4001 + {k}) % 999983 AS w{k}" for k in range(texts)]
    duckdb.sql(f"COPY (SELECT {', '.join(columns)} FROM range({rows}) r(n)) TO '{folder / 't.csv'}'")
    return folder / "t.csv"


@pytest.mark.full
@pytest.mark.parametrize(
    ("shape", "step", "finding"),
    [
        ((3_000_000, 4, 1), COUNT, "It has 3000000 rows and 6 columns."),
        ((300_000, 19, 10), COUNT, "It has 300000 rows and 30 columns."),
        ((1000, 1999), COUNT, "It has 1000 rows and 2000 columns."),
        ((100_000, 10), FOREST, "It has 100 trees."),
        ((100_000, 2), FIXED_EFFECTS, "It has 201 terms."),
    ],
    ids=["3M rows", "30 columns", "2000 columns", "random forest", "fixed effects"],
)
def test_ordinary_work_is_answered_under_the_default_caps(tmp_path, image, shape, step, finding):
    report, _ = ask(tmp_path, [code(step)], data=made(tmp_path, *shape), backend="docker", max_steps=1)
    assert report.findings == [finding], report.steps[0].error


@pytest.mark.parametrize(
    ("shape", "caps", "fits"),
    [
        ((120_000, 0, 12), {"memory": "512m"}, True),
        ((150_000, 0, 12), {"memory": "512m"}, False),
        pytest.param((300_000, 19, 10), SMALL | {"backend": "docker"}, False, marks=pytest.mark.full),
        pytest.param((300_000, 29), SMALL | {"backend": "docker"}, True, marks=pytest.mark.full),
        pytest.param((900_000, 0, 15), {"backend": "docker"}, False, marks=pytest.mark.full),
        pytest.param((900_000, 0, 12), {"backend": "docker"}, True, marks=pytest.mark.full),
    ],
)
def test_the_prompt_advises_load_dataset_only_where_it_works(tmp_path, shape, caps, fits):
    report, model = ask(tmp_path, [code(COUNT)], data=made(tmp_path, *shape), max_steps=1, **caps)
    assert ('load_dataset("t")' in model.prompt(0)) == fits
    assert ("too large for a DataFrame" in model.prompt(0)) != fits
    if fits:
        assert report.status == "answered", report.steps[0].error
    else:
        assert "won't fit in memory" in report.steps[0].error


def test_long_texts_under_a_small_cap_do_not_end_the_kernel_before_the_first_step(tmp_path):
    data = tmp_path / "t.csv"
    duckdb.sql(f"COPY (SELECT n, repeat('w', 60000) || n AS body FROM range(1000) r(n)) TO '{data}'")
    step = code("final_answer(f\"It has {sql('SELECT count(*) AS n FROM t').n[0]} rows.\")")
    report, _ = ask(tmp_path, [step], data=data, max_steps=1, memory="512m")
    assert report.findings == ["It has 1000 rows."], report.steps[0].error
