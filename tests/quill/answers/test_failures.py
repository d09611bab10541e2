"""Ways in which tools of this kind have failed their users, tried in one real container."""

import re
from pathlib import Path

import pytest
from PIL import Image, ImageChops

import launcher
from tests.running import defaults, table
from tests.scripted import ScriptedModel, code

pytestmark = pytest.mark.engine
TABLES = {
    "countries": "country,gdp,happiness\nFrance,1,6.6\nItaly,2,6.4\n",
    "lakes": "lake,area\nAlder,11\nBirch,23\nCedar,17\nDamson,29\nElm,20\nFir,300\n",
    "people": "person,score\n王五,3\n李四,3\n",
    "payments": "cust,amount\n1,40\n2,70\n1,50\n",
    "accounts": "id,name\n1,Ada\n2,Bo\n",
    "sales": "region,revenue\n" + "North,100\nSouth,250\n" * 4,
    "customers": "region,code\n" + "".join(f"North,n{n}\nSouth,s{n}\n" for n in range(15)),
}
LOAD = "df = load_dataset('countries')\n"
GDP = "final_answer(f'GDP totals {df.gdp.sum()}.')"
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def ask(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("failures")
    data = [table(folder, f"{name}.csv", text) for name, text in TABLES.items()]
    with launcher.Sandbox(data, **defaults(folder, model) | {"backend": "docker"}) as sandbox:

        def ask(question, *steps):
            model.replies[:] = map(code, steps)
            report = sandbox.ask(question)
            assert (report.status, model.replies) == ("answered", [])
            return report

        yield ask


def picture(report, name):
    with Image.open(Path(report.run_dir, name)) as image:
        return image.convert("RGB")


def colours(image):
    return {RED, BLUE} & {colour for _, colour in image.getcolors(image.width * image.height)}


def test_a_chart_of_the_models_own_table_is_refused(ask, model):
    draw = "df.plot.bar(x='country', y='gdp')\nsave_chart()\nfinal_answer('The chart shows GDP.')"
    typed = "df = pd.DataFrame({'country': ['France', 'Italy'], 'gdp': [2780, 2010]})\n"
    report = ask("Chart GDP", typed + draw, LOAD + draw)
    assert "values that you typed" in model.last_turn()
    assert len(report.chart_paths) == 1
    assert "2780" not in Path(report.run_dir, "analysis.py").read_text()


def test_the_five_happiest_of_two_countries_are_two_and_the_report_says_so(ask, model):
    report = ask(
        "Which are the five happiest?",
        LOAD + "top = df.nlargest(5, 'happiness').country\nprint(top)",
        "final_answer('The happiest are Finland, Denmark, Iceland, France and Italy.')",
        "final_answer(f\"The happiest are {' and '.join(top)}.\")",
    )
    assert "'Finland', which is not in the data" in model.last_turn()
    assert report.findings == ["The happiest are France and Italy."]
    assert "asks for the top 5, but there are only 2" in Path(report.run_dir, "report.md").read_text()


def test_the_largest_and_its_share_come_from_all_rows(ask, model):
    largest = ask(
        "Which lake is largest?",
        "lakes = load_dataset('lakes')\nfinal_answer('Damson is the largest lake.')",
        "area = lakes.set_index('lake').area\nfinal_answer(f'{area.idxmax()} is the largest lake.')",
    )
    assert "does not rest on the data" in model.last_turn()
    share = ask(
        "And its share?", "final_answer(f'Fir has the largest share, {area.max() / area.sum():.0%}.')"
    )
    assert largest.findings == ["Fir is the largest lake."]
    assert largest.findings[0] in model.prompt()
    assert share.findings == ["Fir has the largest share, 75%."]


@pytest.mark.parametrize(
    "drawing",
    [
        "paths = []\nfor measure, colour in [('gdp', 'red'), ('happiness', 'blue')]:\n"
        "    df.plot.bar(x='country', y=measure, color=colour)\n    paths.append(save_chart())",
        "paths = []\nfor measure, colour in [('gdp', 'red'), ('happiness', 'blue')]:\n"
        "    plt.bar(df.country, df[measure], color=colour)\n    paths.append(save_chart('chart.png'))",
        "one, a = plt.subplots()\ntwo, b = plt.subplots()\n"
        "a.bar(df.country, df.gdp, color='red')\nb.bar(df.country, df.happiness, color='blue')\n"
        "paths = ['gdp.png', 'happiness.png']\none.savefig(paths[0])\ntwo.savefig(paths[1])",
    ],
    ids=["in turn", "under one name", "both open"],
)
def test_two_charts_are_two_files_each_with_its_own_picture(ask, drawing):
    answer = "final_answer(QuillReport(findings=['Both measures are drawn.'], chart_paths=paths))"
    report = ask("One chart for each measure", f"{LOAD}{drawing}\n{answer}")
    assert [colours(picture(report, name)) for name in report.chart_paths] == [{RED}, {BLUE}]


def test_a_chinese_label_has_its_glyphs(ask):
    """A missing glyph is drawn as a box, and then two names of the same length look alike."""
    report = ask(
        "Chart each person's score",
        "for row in load_dataset('people').itertuples():\n"
        "    plt.bar([row.person], [row.score])\n    save_chart()\nfinal_answer('The scores are drawn.')",
    )
    one, other = (picture(report, name) for name in report.chart_paths)
    assert ImageChops.difference(one, other).getbbox()
    assert "Glyph" not in report.steps[0].output


def test_profiles_keep_each_column_with_its_table(ask, model):
    report = ask(
        "Amount by name, from payments and accounts",
        "m = load_dataset('payments').merge(load_dataset('accounts'), left_on='cust', right_on='id')\n"
        "final_answer(m.groupby('name').amount.sum())",
    )
    profiles = dict(re.findall(r"^Table (\w+):.*\n((?:- .*\n)+)", model.prompt(), re.MULTILINE))
    columns = [re.findall(r'- "(\w+)"', profiles[name]) for name in ("payments", "accounts")]
    assert columns == [["cust", "amount"], ["id", "name"]]
    assert (report.findings, report.caveats) == (["Ada: 90, Bo: 70"], [])


def test_the_model_and_the_report_are_told_that_a_join_multiplied_rows(ask, model):
    report = ask(
        "What is the revenue from our customers?",
        "m = load_dataset('sales').merge(load_dataset('customers'), on='region')\nprint(m.revenue.sum())",
        "final_answer('Revenue is 21,000.')",
    )
    told = "multiplied rows: 8 and 30 rows became 120"
    assert told in model.last_turn()
    assert told in Path(report.run_dir, "report.html").read_text()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("'GDP totals 4,790.'", "4,790, which you typed"),
        ("df.gdp.sum(), chart_paths=['made_up.png']", "No chart 'made_up.png'"),
        ("f'GDP totals {df.gdp.sum()} [7].'", "[7] is not one of the sources"),
        ("f'GDP totals {df.gdp.sum()}; see https://gdp.example/data'", "never opened"),
    ],
    ids=["number", "chart path", "citation", "address"],
)
def test_something_made_up_is_refused_with_the_reason(ask, model, answer, reason):
    report = ask("What is the total GDP?", f"{LOAD}final_answer({answer})", GDP)
    assert reason in model.last_turn()
    assert report.findings == ["GDP totals 3."]
