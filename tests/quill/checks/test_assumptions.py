"""Numbers that the model types into its arithmetic. `DF;` loads the sales as `df`."""

import pytest

BY = "DF; s = df.groupby('region').revenue.sum()\n"


@pytest.mark.parametrize(
    ("caveats", "question", "refused"),
    [
        ([], "Growth?", True),
        (["Assuming a base of $950k."], "Growth?", False),
        ([], "Growth on 950,000?", False),
    ],
)
def test_a_typed_amount_in_a_calculation_must_be_given_or_owned_up_to(talk, caveats, question, refused):
    talk.ask(BY + "growth = s.sum() / 950000 - 1\nprint(f'{growth:.1%}')", question=question)
    verdict = talk.ask(f"final_answer('Growth was {talk.step.output}.', caveats={caveats})")
    assert ["calculates with 950000" in reason for reason in verdict.refusals] == [True] * refused


@pytest.mark.parametrize("query", ["sum(revenue) / 950000", "sum(revenue)-950000", "950000 * count(*)"])
def test_a_typed_amount_in_sql_is_refused(talk, query):
    verdict = talk.ask(f"final_answer(sql('SELECT {query} FROM sales').iloc[0, 0])")
    assert "calculates with 950000" in verdict.refusals[0]


def test_a_typed_amount_among_the_bars_of_an_earlier_step_is_refused(talk):
    draw = BY + "plt.bar(['Us', 'Them'], [s.sum(), 950000])\npath = save_chart()"
    assert "950000" in talk.ask(draw, "final_answer(s.sum(), chart_paths=[path])").refusals[0]


@pytest.mark.parametrize(
    "value",
    [
        "s.sum() * 1.37",
        "s.mul(1.37).sum()",
        "df.revenue.apply(lambda amount: amount / 1.37).sum()",
        "sql('SELECT sum(revenue * 1.37) FROM sales').iloc[0, 0]",
    ],
)
def test_a_factor_from_nowhere_is_shown_as_assumed(talk, value):
    verdict = talk.ask(f"{BY}value = {value}", "final_answer(f'It is {value:.0f}.')")
    assert verdict.refusals == []
    assert ([one.value for one in verdict.assumptions], verdict.figures[0][0].kind) == (["1.37"], "assumed")


@pytest.mark.parametrize(
    "finding", ["{len(df) * 7} users", "{s.max() / s.sum() - x:.1%} above the usual {x:.0%}"]
)
def test_no_result_of_an_undeclared_number_is_computed(talk, finding):
    verdict = talk.ask(f"{BY}x = 0.13\nfinal_answer(f'{finding}')")
    assert {figure.kind for figure in verdict.figures[0]} == {"assumed"}


@pytest.mark.parametrize(("value", "typed"), [("s.sum() * 12", "12"), ("s.sum() / 4", "4")])
def test_a_small_factor_is_shown_as_assumed_though_it_may_be_a_unit(talk, value, typed):
    verdict = talk.ask(f"{BY}final_answer(f'It is {{{value}:.0f}}.')")
    assert verdict.refusals == []
    assert ([one.value for one in verdict.assumptions], verdict.figures[0][0].kind) == ([typed], "assumed")


def test_a_refused_chart_does_not_block_the_next_answer(talk):
    draw = BY + "plt.bar(['Us', 'Them'], [s.sum(), 950000])\nsave_chart()\nfinal_answer(s.sum())"
    verdict = talk.ask(draw, "final_answer(s.max())")
    assert (verdict.refusals, verdict.chart_paths) == ([], [])


def test_a_computed_figure_does_not_own_up_to_the_factor_that_made_it(talk):
    verdict = talk.ask(BY + "final_answer(f'Growth is {s.sum() * 1.37 / s.sum() - 1:.0%}.')")
    assert [(figure.text, figure.kind) for figure in verdict.figures[0]] == [("37%", "assumed")]


@pytest.mark.parametrize(
    ("finding", "question"),
    [
        ("{s.sum() * 1.37:.0f}", "At 1.37 dollars a euro?"),
        ("{s.sum() * 0.925:.0f}", "After a 7.5% discount?"),
        ("{s.sum() / 1e6:.1f}M, or {100 * s.max() / s.sum():.0f}%", "How much?"),
        ("{s.sum() * 0.001:.0f}k, or {(s * s.max() * 0.01).sum():.0f}", "How much?"),
        ("{s.sum() / 12:.0f}", "How much in each of 12 months?"),
        ("{s.mean() + 1.96 * s.sem():.0f}", "The upper bound?"),
        ("{s.sum() * (1 / 365) / 86400:.4f}", "How much a second?"),
        ("{(s.max() / s.min()) ** (1 / 11) * s.var() ** 0.5:.2f}", "The spread?"),
        ("{sql(QUERY).iloc[0, 0]}", "How many?"),
    ],
)
def test_a_unit_or_a_factor_that_is_accounted_for_is_no_assumption(talk, finding, question):
    query = "SELECT count(*) /* 77 * 88 */ FROM sales WHERE units > -45 AND region <> '55/66' -- 1.37 * x"
    verdict = talk.ask(f"{BY}QUERY = {query!r}\nfinal_answer(f'{finding}')", question=question)
    assert (verdict.refusals, verdict.assumptions) == ([], [])
