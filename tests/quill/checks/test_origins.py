"""Each number is computed, quoted or assumed, whatever the words around it. `DF;` loads the sales as `df`."""

import random

import pytest

BY = "DF; s = df.groupby('region').revenue.sum()\n"
ENGLISH = (
    "about over under top rank each month year million percent assuming rose highest North None nan let me"
)
OTHER = "p < = ± ~ # ( ) % , . : ; - / $ € ** environ chaque mois sous unos cada más de etwa über 約 万 件"
WORDS = f"{ENGLISH} {OTHER}".split()
VALUES = [
    "s.sum():,.2f",
    "s.max() / s.sum():.1%",
    "len(df)",
    "s.idxmax()",
    "df.units.std():.3e",
    "df.day.max():%d %B %Y",
    "(df.units > 30).sum()",
    "s.min() - s.max():,.0f",
    "df.head(1).units.std()",
]


def words(chance):
    return f" {' '.join(chance.choices(WORDS, k=chance.randint(0, 4)))} "


def origins(verdict):
    return [(figure.text, figure.kind, figure.source) for figure in verdict.figures[0]]


def test_an_answer_of_computed_parts_is_never_refused_whatever_its_words(talk):
    chance = random.Random(15)
    talk.ask(BY)
    for _ in range(150):
        text = "".join(f"{words(chance)}{{{value}}}" for value in chance.choices(VALUES, k=3)) + words(chance)
        change = chance.choice(["", ".replace(',', ' ').replace('.', ',')", ".upper()"])
        verdict = talk.ask(f"final_answer(f{text!r}{change})")
        assert verdict.refusals == [], text + change
        assert {figure.kind for figure in verdict.figures[0]} <= {"computed"}, text + change


def test_a_random_typed_figure_is_never_accepted_whatever_its_words(talk):
    chance = random.Random(15)
    talk.ask(BY + "print(s)")
    for _ in range(150):
        value = chance.randrange(10**4, 10**6) * 10 + chance.randint(1, 9)
        value = value / chance.choice([10, 1000]) if chance.random() < 0.5 else value
        typed = f"{value:,}".translate(chance.choice([{}, {44: ""}, {44: ".", 46: ","}, {44: " ", 46: ","}]))
        before, figure = chance.choice(
            [("", typed), (f"x = {value}\n", "{x:,}"), (f"x = [{value}]\n", "{x[0]}")]
        )
        text = f"{words(chance)}{{s.idxmax()}}{words(chance)}{figure}{words(chance)}"
        assert talk.ask(f"{before}final_answer(f{text!r})").codes == ["typed_figure"], before + text


def test_a_computed_figure_has_its_step_line_and_expression(talk):
    helper = "def share(part):\n    return f'{part / s.sum():.0%}'"
    first = f"{BY}top = f'{{s.max():,.0f}}'\n{helper}"
    verdict = talk.ask(first, "n = 1\nfinal_answer(f'{top} is {share(s.max())}.')")
    assert [tuple(dict(figure).values()) for figure in verdict.figures[0]] == [
        ("355,973", "computed", 1, 3, "s.max()"),
        ("27%", "computed", 2, 2, "share(s.max())"),
    ]


@pytest.mark.parametrize(
    ("months", "under", "advice"),
    [
        ("over the 24 months", "under 200,000", "Review prices within 45 days."),
        ("sur les 24 mois", "sous 200 000", "Revoir les prix sous 45 jours."),
        ("en los 24 meses", "menos de 200.000", "Revisar los precios en 45 días."),
    ],
)
def test_output_a_threshold_and_advice_are_accepted_in_any_language(talk, months, under, advice):
    finding = f"f'{{(df.revenue < 200_000).sum()}} {under} {months}'"
    verdict = talk.ask(
        "DF; print(df.day.nunique())", f"final_answer({finding}, recommendations=[{advice!r}])"
    )
    assert verdict.refusals == []
    assert [figure.source for figure in verdict.figures[0]][1:] == [
        "a threshold in the code",
        "the output of step 1",
    ]
    assert [(figure.text, figure.kind) for figure in verdict.other_figures[advice]] == [("45", "assumed")]
    assert [one.value for one in verdict.assumptions] == ["45"]


@pytest.mark.parametrize(
    "rank", ["range(1, 5)", "[1, 2, 3, 4]", "t.revenue.rank(ascending=False).astype(int)"]
)
def test_a_rank_column_is_accepted(talk, rank):
    table = f"t = s.sort_values(ascending=False).reset_index()\nt['rank'] = {rank}\n"
    for answer in (
        "t.to_markdown(index=False)",
        "[f'{r.rank} {r.region} {r.revenue}' for r in t.itertuples()]",
    ):
        verdict = talk.ask(f"{BY}{table}final_answer({answer})")
        assert (verdict.refusals, verdict.assumptions) == ([], [])


def test_an_undefined_statistic_is_accepted_and_explained(talk):
    verdict = talk.ask("DF; final_answer(f'The deviation of one row is {df.head(1).units.std()}.')")
    assert (verdict.refusals, "undefined" in verdict.caveats[0]) == ([], True)


def test_a_level_of_significance_needs_a_test_that_reached_it(talk):
    say = "\nfinal_answer(f'{s.idxmax()} leads (p < 0.001).')"
    assert talk.ask(BY + "df.head(1)" + say).codes == ["typed_figure"]
    test = "from scipy import stats\np = stats.{}.pvalue\nfinal_answer(f'p = {{p:.2g}} (p < 0.001).')"
    assert talk.ask(test.format("pearsonr(df.units, df.revenue)")).codes == ["typed_figure"]
    assert talk.ask(test.format("ttest_ind(df.units, df.revenue)")).refusals == []


def test_a_declared_value_is_marked_with_its_reason_and_so_is_a_result_that_hides_it(talk):
    code = BY + "rate = assumed(0.07, 'Usual growth.')\nfinal_answer(f'{}{{s.sum() * (1 + rate):,.0f}}')"
    shown, hidden = talk.ask(code.format("At {rate:.0%}: ")), talk.ask(code.format(""))
    assert origins(shown) == [
        ("7%", "assumed", "Usual growth."),
        ("1,406,159", "computed", "s.sum() * (1 + rate)"),
    ]
    assert origins(hidden) == [("1,406,159", "assumed", "Usual growth.")]
    assert [(one.value, one.why) for one in hidden.assumptions] == [("0.07", "Usual growth.")]


def test_a_reading_of_the_question_is_listed_and_its_figure_stays_computed(talk):
    verdict = talk.ask("DF; final_answer(df[assumed('units', 'Sales may mean units.')].sum())")
    assert (verdict.figures[0][0].kind, verdict.assumptions[0].value) == ("computed", "units")


def test_random_values_are_refused_unless_the_report_calls_them_simulated(talk):
    code = "DF; df['m'] = {}\nfinal_answer(f'Profit is {{(df.revenue * df.m).sum():.0f}}.')"
    draws = "np.random.uniform(0.1, 0.3, len(df))"
    assert talk.ask(code.format(draws)).codes == ["random_figure"]
    verdict = talk.ask(code.format(f"assumed({draws}, 'No margins are recorded.')"))
    assert (verdict.refusals, verdict.figures[0][0].kind) == ([], "assumed")
    assert "simulated" in verdict.caveats[0]
    assert talk.ask("final_answer(f'{len(df)} rows sold {df.revenue.sum()}.')").assumptions == []


def test_the_persons_notes_are_quoted_like_the_question(talk):
    talk.record.add_quotable("A large order is 7,450 or more.", "your notes")
    verdict = talk.ask("DF; final_answer(f'{len(df)} orders; large means 7,450.')")
    assert origins(verdict)[1] == ("7,450", "quoted", "your notes")


@pytest.mark.parametrize("layout", ["title='9312 left'", "headline=[dict(label='Lost', value='9312')]"])
def test_every_text_of_an_answer_is_checked(talk, layout):
    assert talk.ask(f"DF; final_answer(len(df), {layout})").codes == ["typed_figure"]


def test_a_headline_alone_is_an_answer(talk):
    verdict = talk.ask("DF; final_answer(QuillReport(headline=[Metric('Rows', len(df))]))")
    assert (verdict.refusals, verdict.findings, verdict.figures[0][0].kind) == ([], ["Rows: 48"], "computed")


def test_a_saved_table_is_judged_like_a_figure(talk):
    typed = (
        BY + "save_table(pd.DataFrame({'region': ['Mars'], 'profit': [8123]}), 'p')\nfinal_answer(s.sum())"
    )
    assert talk.ask(typed).codes == ["typed_figure"]
    verdict = talk.ask(typed, "save_table(s * 1.37, 'p')\nfinal_answer(s.sum())")
    assert (verdict.refusals, [one.value for one in verdict.assumptions]) == ([], ["1.37"])
