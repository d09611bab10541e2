"""Run in the image: the calls that models write most, each with what it must give. Prints those that don't."""

import io

import duckdb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats
from sklearn import cluster, ensemble, linear_model, metrics, model_selection, preprocessing
from statsmodels.stats.multicomp import pairwise_tukeyhsd
from statsmodels.tsa.holtwinters import ExponentialSmoothing
from statsmodels.tsa.seasonal import seasonal_decompose

x = pd.Series(np.arange(1.0, 25))
df = pd.DataFrame({"x": x, "y": 2 * x + 1, "half": np.repeat(["a", "b"], 12), "odd": x % 2 == 1})
df["day"] = pd.date_range("2024-01-01", periods=24, freq="MS")
low, high, monthly = x[:12], x[12:], df.set_index("day")["y"]
bell = stats.norm.ppf((x - 0.5) / 24, loc=5, scale=2)


def drawn(axes):
    plt.tight_layout()
    plt.savefig(io.BytesIO())
    marks = len(axes.patches) + len(axes.lines)
    plt.close("all")
    return marks


CALLS = [
    (lambda: df.groupby("half").agg(total=("x", "sum")).nlargest(1, "total").iloc[0, 0], 222),
    (lambda: df.merge(df[["x", "y"]], on="x", suffixes=("", "_2"))["y_2"].sum(), 624),
    (lambda: df.pivot_table(index="half", columns="odd", values="x", aggfunc="sum", margins=True).iloc[-1, -1], 300),
    (lambda: pd.crosstab(df.half, df.odd, normalize="index").iloc[0, 0], 0.5),
    (lambda: df.half.value_counts(normalize=True)["a"], 0.5),
    (lambda: df.describe().loc["75%", "x"], 18.25),
    (lambda: df.corr(numeric_only=True, method="spearman").loc["x", "y"], 1),
    (lambda: monthly.resample("YE").sum().pct_change().iloc[-1], 456 / 168 - 1),
    (lambda: df.groupby(df.day.dt.to_period("Q"))["x"].sum().iloc[0], 6),
    (lambda: x.rolling(3).mean().iloc[-1], 23),
    (lambda: pd.qcut(x, 4, labels=False).max() + pd.cut(x, [0, 10, 30]).cat.codes.max(), 4),
    (lambda: pd.to_datetime(pd.Series(["2024-03-05", "?"]), errors="coerce").dt.month.sum(), 3),
    (lambda: pd.to_numeric(pd.Series(["$1,200"]).str.replace("[$,]", "", regex=True)).sum(), 1200),
    (lambda: len(df.query("x > 20").to_markdown().splitlines()), 6),
    (lambda: duckdb.sql("select half, sum(x) from df group by 1 order by 1").df().iloc[0, 1], 78),
    (lambda: np.polyfit(x, df.y, 1)[0], 2),
    (lambda: drawn(df.groupby("half")["x"].sum().plot(kind="bar")), 2),
    (lambda: drawn(monthly.plot(marker="o")), 1),
    (lambda: drawn(x.plot.kde(ax=x.hist(bins=4))), 5),
    (lambda: stats.pearsonr(x, df.y)[0], 1),
    (lambda: stats.spearmanr(x, -x).correlation, -1),
    (lambda: stats.linregress(x, df.y).intercept, 1),
    (lambda: stats.ttest_ind(low, high, equal_var=False).statistic, -12 / (26 / 12) ** 0.5),
    (lambda: stats.f_oneway(low, high).statistic, 144 * 12 / 26),
    (lambda: stats.mannwhitneyu(low, high).statistic, 0),
    (lambda: stats.chi2_contingency(pd.crosstab(df.half, df.odd))[1], 1),
    (lambda: stats.kstest(bell, "norm", args=(5, 2)).statistic, 0.5 / 24),
    (lambda: min(stats.shapiro(bell)[1], stats.normaltest(bell).pvalue) > 0.5, True),
    (lambda: stats.zscore(x).sum() + stats.skew(x), 0),
    (lambda: np.mean(stats.t.interval(0.95, 23, loc=x.mean(), scale=stats.sem(x))), 12.5),
    (lambda: optimize.curve_fit(lambda t, a: a * t**2, x, 3 * x**2)[0][0], 3),
    (lambda: sm.OLS(df.y, sm.add_constant(df[["x"]])).fit().params["x"], 2),
    (lambda: sm.stats.anova_lm(smf.ols("x ~ C(half)", df).fit(), typ=2)["F"].iloc[0], 144 * 12 / 26),
    (lambda: pairwise_tukeyhsd(df.x, df.half).meandiffs[0], 12),
    (lambda: seasonal_decompose(monthly, period=12).trend.iloc[12], 27),
    (lambda: ExponentialSmoothing(monthly, trend="add").fit().forecast(1).iloc[0], 51),
    (lambda: linear_model.LinearRegression().fit(*model_selection.train_test_split(df[["x"]], df.y)[::2]).coef_[0], 2),
    (lambda: linear_model.LogisticRegression().fit(df[["x"]], df.half).score(df[["x"]], df.half), 1),
    (lambda: metrics.r2_score(x, ensemble.RandomForestRegressor(9).fit(df[["y"]], x).predict(df[["y"]])) > 0.9, True),
    (lambda: len(set(cluster.KMeans(2).fit_predict(preprocessing.StandardScaler().fit_transform(df[["x"]])))), 2),
]  # fmt: skip

for call, expected in CALLS:
    try:
        np.testing.assert_allclose(float(call()), expected, atol=1e-2)
    except Exception as error:
        print(f"line {call.__code__.co_firstlineno}: {error!r}")
print(len(CALLS), "calls")
