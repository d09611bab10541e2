"""Honest answers, in the styles that models write them. `DF;` loads the sales as `df`."""

import pytest

SHOW = "DF; print(df.groupby('region').revenue.sum()); print(df.revenue.sum(), df.units.mean(), -0.03456)"
BY = "DF; s = df.groupby('region').revenue.sum()\n"

ONE_STEP = [
    "final_answer(f'Revenue was ${s.sum():,.2f}.')",
    "final_answer('Revenue was {:,.0f} in {n} rows.'.format(s.sum(), n=len(df)))",
    "final_answer('%s led with %.1f%% of revenue' % (s.idxmax(), 100 * s.max() / s.sum()))",
    "final_answer('Total: ' + str(round(s.sum(), 2)))",
    "final_answer(f'Revenue was ${s.sum() / 1e6:.1f}M; {s.idxmax()} had {s.max() / s.sum():.1%}.')",
    "final_answer(s.sum())",
    "final_answer(s)",
    "final_answer(s.idxmax())",
    "final_answer({'total': s.sum(), 'regions': len(s)})",
    "final_answer('Top 3: ' + ', '.join(f'{k} ({v:,.0f})' for k, v in s.nlargest(3).items()))",
    "final_answer([f'{i}. {k}: {v:.0f}' for i, (k, v) in enumerate(s.items(), 1)])",
    "final_answer(f'The top 4 are all {len(s.head(4))} regions.')",
    "n = 0\nfor r in df.itertuples():\n    if r.units > 49:\n        "
    "n += 1\nfinal_answer(f'{n} rows exceed 49.')",
    "limit = 25000\nfinal_answer(f'{(df.revenue > limit).sum()} rows are above ${limit:,}.')",
    "final_answer(f'{len(df.query(\"units >= 33\"))} orders had 33 or more units.')",
    "final_answer(f'Assuming 10% growth, 2026 revenue would be {s.sum() * 1.1:,.0f}.')",
    "final_answer(f'The 90th percentile is {df.units.quantile(.9):.1f}; the 95% CI is ±{1.96 * s.sem():.0f}.')",
    "final_answer(f'The 7-day rolling mean ends at {df.units.rolling(7).mean().iloc[-1]:.2f}.')",
    "final_answer(f'Pearson r = {df.units.corr(df.revenue):.2f}, R2 aside.')",
    "final_answer(f'In Q3 2024, from July 1 to 2024-09-30, revenue was {df.revenue[12:18].sum():.0f}.')",
    "final_answer(f\"North sold {df[df.region == 'North'].units.sum()} units.\")",
    "d = s.iloc[1] - s.iloc[0]\nfinal_answer(f\"It {'rose' if d > 0 else 'fell'} by {abs(d):,.0f}.\")",
    "if s['North'] > s['South']:\n    final_answer('North is "
    "higher')\nelse:\n    final_answer('South is higher')",
    "def money(v):\n    return f'${v:,.0f}'\nfinal_answer('Revenue was ' + money(s.sum()))",
    "t = sql('SELECT round(sum(revenue), 2) t, count(*) n FROM sales WHERE units > 30')\n"
    "final_answer(f'{t.n[0]} orders over 30 units made {t.t[0]}')",
    "final_answer(f\"{sql('SELECT sum(CASE WHEN units > 49 THEN 1 "
    "ELSE 0 END) FROM sales').iloc[0, 0]} rows\")",
    "final_answer(f\"{sql('SELECT max(units) FROM df').iloc[0, 0]} units at most\")",
    "final_answer(s.to_markdown())",
    "final_answer(f'Over the 12 months of 2024 the mean was {df.revenue[:24].sum() / 12:.0f}')",
    "final_answer(f'Order: 1. {s.index[0]}, 2. {s.index[1]}, 3. {s.index[2]}.')",
    "final_answer('@rows[48]')",
    "final_answer(f'Watch (1) the total, {s.sum():.0f}, and (2) the low, {s.min():.0f}.')",
    "final_answer(f'The score is {s.max() * 0.65:.0f}.', caveats=['Revenue weighs 65%.'])",
    "final_answer('The table has 48 rows and 5 columns.')",
    "final_answer(f'{df.units.isna().sum()} values are missing.')",
    "final_answer(f'The sizes are {df.groupby(\"cust\").size().tolist()} and {[len(s)]}.')",
    "o = {}\nfor r in df.itertuples():\n    o[r.region] = o.get(r.region, 0) + r.units\nfinal_answer(o)",
    "t = pd.DataFrame({'k': s.index, 'v': s.values})\nfinal_answer(f'Mean {t.v.mean():.1f}')",
    "df['big'] = 0\ndf.loc[df.units > 40, 'big'] = 1\nfinal_answer(f'{df.big.sum()} are big')",
    "final_answer(f\"Best month: {df.set_index('day').revenue.idxmax():%B %Y}.\")",
    "s.plot.bar()\nfinal_answer(QuillReport(findings=['Revenue by region "
    "is charted.'], chart_paths=[save_chart()]))",
]
RETYPED = [
    "Revenue was {total:,.2f}.",
    "Revenue was ${millions:.1f}M.",
    "Revenue was {millions:.2f} million in 2024 and 2025.",
    "Revenue was about {rough:,.0f}.",
    "{best} is highest, at {top:,.0f}.",
    "{best} leads with ${thousands:.0f}K.",
]


@pytest.mark.parametrize("code", ONE_STEP)
def test_an_answer_computed_in_one_step_is_accepted(talk, code):
    assert talk.ask(BY + code).refusals == []


@pytest.mark.parametrize("template", RETYPED)
def test_a_figure_retyped_from_earlier_output_is_accepted_and_marked(talk, template):
    talk.ask(SHOW)
    *_, line = lines = talk.step.output.splitlines()
    total = float(line.split()[0])
    top, best = max((float(row.split()[1]), row.split()[0]) for row in lines[1:5])
    finding = template.format(
        total=total, millions=total / 1e6, rough=round(total, -5), best=best, top=top, thousands=top / 1e3
    )
    verdict = talk.ask(f"final_answer({finding!r})")
    assert (verdict.refusals, verdict.typed_findings, verdict.evidence) == ([], [True], [[1]])


def test_a_negative_fraction_may_be_retyped_as_a_fall_in_percent(talk):
    talk.ask("DF; print(df.units[5] / df.units[4] - 1.0123)")
    assert talk.ask(f"final_answer('Units fell by {-100 * float(talk.step.output):.1f}%.')").refusals == []


def test_the_length_of_a_printed_table_may_be_stated(talk):
    verdict = talk.ask(
        "DF; print(df.groupby(df.day.dt.to_period('Q')).units.sum())", "final_answer('All 8 quarters.')"
    )
    assert verdict.figures[0][0].source == "the output of step 1"


def test_the_profile_can_answer_but_its_years_cannot(talk):
    assert talk.ask("final_answer('There are 48 rows.')").refusals == []
    assert talk.ask("DF; final_answer('North led in 2024.')").codes == ["no_data"]


def test_arithmetic_on_retyped_figures_is_accepted(talk):
    talk.ask("DF; print(df.revenue[7], df.revenue[9])")
    a, b = talk.step.output.split()
    verdict = talk.ask(f"g = ({b} - {a}) / {a} * 100\nfinal_answer(f'A change of {{g:.1f}}%')")
    assert (verdict.refusals, verdict.typed_findings) == ([], [True])


def test_a_figure_of_the_question_may_be_repeated(talk):
    code = BY + "final_answer(f'Against the goal of 1.5M, revenue was {s.sum():.0f}.')"
    assert talk.ask(code, question="Did we reach 1,500,000?").refusals == []


def test_an_answer_that_says_it_is_unanswerable_needs_no_data(talk):
    assert talk.ask("final_answer('Costs are absent.')").codes == ["no_data"]
    verdict = talk.ask("final_answer(QuillReport(findings=['Costs are absent.'], unanswerable=True))")
    assert (verdict.refusals, verdict.status) == ([], "unanswerable")
