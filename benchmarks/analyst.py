"""A scripted model that treats both agents alike.

It looks at the data if it has not been shown it, computes and draws one chart, reads the result, and answers.
In its fewest calls it answers in the step that computes.
"""

import time

from benchmarks.containers import stock_agent
from tests.scripted import ScriptedModel, code, prompt_text

QUESTION = "Which region has the most revenue? Show a bar chart."
_ANSWER = 'final_answer(f"{totals.idxmax()} has the most revenue: {totals.max():,.0f}.")'
_CHART = 'totals.plot.bar(title="Revenue by region")'
_BY_PANDAS = 'totals = df.groupby("region")["revenue"].sum()'
_BY_SQL = 'totals = sql("SELECT region, sum(revenue) AS r FROM sales GROUP BY 1").set_index("region")["r"]'


def quill(fewest=False, large=False, chart=True):
    compute = _BY_SQL if large else f'df = load_dataset("sales")\n{_BY_PANDAS}'
    compute += f"\n{_CHART}\nsave_chart()" if chart else ""

    def reply(body):
        if fewest:
            return code(f"{compute}\n{_ANSWER}")
        has_result = prompt_text({"messages": body["messages"][-1:]}).startswith("Output")
        return code(_ANSWER if has_result else f"{compute}\nprint(totals)")

    return reply


def time_stock(image, caps, files, delay=0, fewest=False, read="read_csv({}, keep_default_na=False)"):
    """Return the seconds that the baseline takes, and its model."""
    load = read.format(repr(f"/data/{files[0].name}"))
    look = f"import pandas as pd\ndf = pd.{load}\nprint(df.head())"
    compute = f'import matplotlib.pyplot as plt\n{_BY_PANDAS}\n{_CHART}\nplt.savefig("/outputs/chart.png")'
    steps = [look, f"{compute}\n{_ANSWER}"] if fewest else [look, f"{compute}\nprint(totals)", _ANSWER]
    with ScriptedModel([f"<code>\n{step}\n</code>" for step in steps], delay) as model:
        began = time.perf_counter()
        result = stock_agent(image, model.url, "scripted", QUESTION, files, caps=caps)
        assert "most revenue" in result["answer"], result
        return time.perf_counter() - began, model
