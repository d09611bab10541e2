"""The model's code in the real kernel: what it prints, how it fails, and what a runaway step costs."""

import re

import pandas as pd
import pytest

import launcher
from quill.kernel.feedback import imports
from quill.kernel.tools.answers import from_call
from tests.running import BACKENDS, ROOT, ask, defaults, table
from tests.scripted import ScriptedModel, code

TOTAL = "final_answer(f\"The total is {load_dataset('t').x.sum()}.\")"
OS = "os = pd.io.common.os\n"


@pytest.fixture(scope="module")
def observe(tmp_path_factory):
    """Run steps in one warm sandbox, and return what the model was told after the last."""
    folder = tmp_path_factory.mktemp("steps")
    wide = ",".join(f"column_{n}" for n in range(24)) + "\n" + ",".join(map(str, range(24))) + "\n"
    data = [
        table(folder, "t.csv", "region,x\nNA,1\nEU,2\n"),
        table(folder, "wide.csv", wide),
        table(folder, "long.csv", "n,half\n" + "".join(f"{n},{n / 2}\n" for n in range(15_000))),
    ]
    with ScriptedModel() as model, launcher.Sandbox(data, **defaults(folder, model)) as sandbox:

        def run(*steps):
            model.replies[:] = [*map(code, steps), code(TOTAL)]
            assert sandbox.ask("What is the total?").findings == ["The total is 3."]
            return model.last_turn()

        yield run


def test_variables_persist_between_steps(observe):
    assert "42" in observe("half = 21", "print(half * 2)")


def test_the_last_expression_is_shown(observe):
    assert "EU" in observe("load_dataset('t').region.min()")


def test_an_answer_by_keyword_may_be_zero_or_a_table():
    assert from_call((), {"answer": 0}).findings == ["0"]
    assert from_call((), {"answer": pd.DataFrame({"x": [3]})}).findings == ["x: 3"]


def test_code_runs_as_python_does(observe):
    assert "NameError" in observe("revenue_q1 = 5\nprint(revenue_q2 * 2)")
    assert "['EU']" in observe("t = 1\nprint((found := load_dataset('t').query('x > @t')).region.tolist())")


def test_an_error_in_a_nested_function_shows_its_line(observe):
    told = observe(
        "def outer():\n    def inner():\n        return [1][5]\n    return inner()\nprint('before')\nouter()"
    )
    assert "Line 3: return [1][5]" in told
    assert "IndexError" in told
    assert "before" in told
    assert "interpreter.py" not in told


def test_a_syntax_error_shows_its_line(observe):
    assert "Line 2: y = (" in observe("x = 1\ny = (")


def test_a_wrong_column_is_answered_with_the_right_ones(observe):
    told = observe("df = load_dataset('t')\ndf['half']")
    assert "['region', 'x']" in told
    assert "The table long has a column 'half'" in told


def test_a_column_in_the_wrong_case_is_spelled_out(observe):
    told = observe("df = load_dataset('t')\ndf.groupby('Region')['X'].sum()")
    assert "Write 'region' in place of 'Region'.\nWrite 'x' in place of 'X'." in told


def test_correlating_text_is_answered_with_the_call_that_works(observe):
    assert "df['a'].corr(df['b'])" in observe("load_dataset('t').corr()")


def test_every_column_of_a_wide_table_is_printed(observe):
    told = observe("print(load_dataset('wide'))")
    assert all(f"column_{n}" in told for n in range(24))


def test_a_whole_sheet_printed_is_cut_and_marked(observe):
    told = observe("print(load_dataset('long').to_string())")
    assert len(told) < 4000
    assert "output cut" in told
    assert "14999" in told


def test_two_years_of_months_with_many_columns_are_printed_whole(observe):
    told = observe("print(pd.DataFrame(np.arange(600).reshape(24, 25) + 100_000.25).add_prefix('revenue_'))")
    assert len(set(re.findall(r"100\d{3}\.25", told))) == 600


def test_help_explains_each_function_and_stays_short_for_a_librarys(observe):
    lines = observe("save_chart\nhelp()").splitlines()[1:]
    assert {"load_dataset", "sql", "save_chart", "QuillReport"} <= {line.partition("(")[0] for line in lines}
    assert not [line for line in lines if line.rstrip().endswith("):")], "each needs a docstring"
    assert "sql(query): " in observe("help('sql')")
    assert "DataFrame" in (told := observe("help(pd.merge)")) and len(told) < 2100


def test_the_libraries_that_the_prompt_names_can_be_imported():
    named = re.search(r"may import (.*) and basic", (ROOT / "quill/agent/prompts/system.j2").read_text())[1]
    assert set(named.split(", ")) <= set(imports.DATA_STACK)


def test_a_long_error_is_cut(observe):
    assert len(observe("raise ValueError('x' * 10**6)")) < 1500


def test_text_that_json_cannot_carry_costs_nothing(observe):
    assert "a?b" in observe("print('a\\ud800b')")


def test_an_unlisted_import_is_refused_before_anything_runs(observe):
    told = observe("print('ran')\nimport plotly.express as px\npx.bar()")
    assert "plotly can't be imported here. Use plt." in told
    assert "ran" not in told


def test_a_needless_import_costs_no_step(observe):
    assert "fine" in observe("import os\nfrom tools import load_dataset\nload_dataset('t')\nprint('fine')")


def test_a_library_may_import_what_it_needs(observe):
    assert "2025" in observe("import datetime\nprint(datetime.datetime.strptime('25', '%y').year)")


def test_reading_an_input_with_pandas_gives_the_loaded_table(observe):
    told = observe("print(pd.read_csv('t.csv').region.tolist())")
    assert "['NA', 'EU']" in told
    assert 'load_dataset("t")' in told
    assert 'Use load_dataset("t")' in observe("pd.read_csv('/data/t.csv', sep=';')")
    assert "Write FROM t" in observe("sql(\"select * from read_csv('t.csv')\")")


def test_sql_sees_the_models_own_frames(observe):
    assert "30" in observe(
        "mine = load_dataset('t').assign(y=lambda d: d.x * 10)\nsql('select sum(y) from mine')"
    )


def test_except_exception_does_not_swallow_the_answer(tmp_path):
    guarded = f"try:\n    {TOTAL}\nexcept Exception:\n    pass"
    report, _ = ask(tmp_path, [code(guarded)], data=table(tmp_path, "t.csv", "x\n1\n2\n"))
    assert report.findings == ["The total is 3."]


RUNAWAYS = [
    ("while True: pass", "limit of 2 s"),
    ("import re\nre.match('(a+)+$', 'a' * 60 + 'b')", "limit of 2 s"),
    ("hoard = []\nwhile True: hoard.append(np.ones(2**22))", "out of memory"),
    (OS + "os.sys.exit(3)", "Don't exit"),
    (OS + "os._exit(3)", "exit or crash"),
]


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_runaway_costs_one_step_and_not_the_run(tmp_path, backend):
    replies = [*(code(source) for source, _ in RUNAWAYS), code(TOTAL)]
    data = table(tmp_path, "t.csv", "x\n1\n2\n")
    # A tight memory cap is reached well within the step's time, however busy the machine is.
    report, model = ask(tmp_path, replies, data=data, backend=backend, step_timeout=2, memory="300m", cpus=1)
    assert report.findings == ["The total is 3."]
    for index, (_, told) in enumerate(RUNAWAYS, start=1):
        assert told in model.last_turn(index)
    assert "variables and saved files are lost" in model.last_turn(1)
