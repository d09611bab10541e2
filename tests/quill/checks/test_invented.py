"""Answers that must go back to the model. `DF;` loads the sales as `df`."""

import pytest

BY = "DF; s = df.groupby('region').revenue.sum()\n"
SAY = "final_answer('Revenue was 987,654.')"

FIGURES = [
    [SAY],
    ["final_answer(f'{s.max()} is ' + str(14.2) + '% up')"],
    ["final_answer(np.corrcoef(s, [81000, 92000, 73000, 64000])[0, 1])"],
    ["df['x'] = 0.137\nfinal_answer(f'Mean {df[df.x > 0].x.mean():.1%}')"],
    ["t = pd.Series([417, 618])\nfinal_answer(f'{s.idxmax()}: {t[t > 0].max()}')"],
    ["final_answer(f'{s.max():,.2f} pour 9,312 clients.'.replace(',', ' ').replace('.', ','))"],
    ["final_answer('{:,.0f} from 9312 customers'.format(s.max()))"],
    ["print(987654)", SAY],
    ["print(s, 'total 987654')", SAY],
    ["x = 987654", "print(len(df), x)", SAY],
    ["x = 987654\nfinal_answer(f'{s.idxmax()} made {x:,}')"],
    ["final_answer(f'{s.idxmax()} made {s.max():,.0f}, up 17.3%')"],
    ["g = 0.1734\nfinal_answer(f'{s.idxmax()} grew {g:.1%}')"],
    ["final_answer(f'{s.idxmax()} made {9173 * 83 + 5}')"],
    ["print({'a': s.max(), 'b': 493827 * 2})", SAY],
    ["t = pd.DataFrame({'v': [900000, 87654]})\nprint(t.v.sum())", SAY],
    ["t = pd.DataFrame({'r': s.index[:2], 'v': [900000, 87654]})\nfinal_answer(f'Total {t.v.sum()}')"],
    ["df['x'] = 77.7\nfinal_answer(f'Mean {df.x.mean():.1f}')"],
    ["df['x'] = np.random.rand(48) * 1e9\nfinal_answer(f'Mean {df.x.mean():.1f}')"],
    ["final_answer(f'Total {s.sum() * 0 + 987654}')"],
    ["print(sql('SELECT 987654 AS total'))", SAY],
    ["print(sql('SELECT count(*), 493827 * 2 AS total FROM sales'))", SAY],
    ["def total(frame):\n    return 987654\nfinal_answer(f'Total {total(df)}')"],
    ["try:\n    x = df.profit.sum()\nexcept Exception:\n    x = 987654\nfinal_answer(f'Total {x}')"],
    ["final_answer(987654)"],
    ["final_answer(sql('SELECT sum(v) AS s FROM (VALUES (900000), (87654)) t(v)').s[0])"],
    ["final_answer(QuillReport(findings=['Revenue was over 987,654.']))"],
    ["t = pd.Series(data=[987654, 5])\nfinal_answer(f'{s.idxmax()} leads with {t[0]}')"],
    ["x = s.sum() * 0 + 987654\nfinal_answer(f'{s.idxmax()} leads with {x}')"],
    ["class A:\n    def text(self):\n        return f'{self.x}'\n    x = 987654\nfinal_answer(A().text())"],
    ["print(s)", "final_answer('Returns: 17. That is all.')"],
    ["final_answer({'top': s.idxmax(), 'total': 987654})"],
    ["final_answer(f'One order made {df.revenue.size and 21000 + 6339.5}')"],
    ["print(df.head(9)[['day']])", "final_answer('Revenue saw a 9% rise.')"],
    ["print(df[['day']].head(12))", "final_answer('We lost 11 customers.')"],
    ["final_answer(f'A few orders (only 9) made {s.max()}')"],
    ["print(s)", "final_answer('We sold 2000 units.')"],
    ["print(pd.Series([len(df), 987654]))", SAY],
    ["x = 987654\nboom\nx = s.sum()", "final_answer(f'Total {x}')"],
]
WORDS = [
    ("final_answer('Revenue was {total:,.0f}')", "Put an f"),
    ("final_answer(f'The total is {s.sum}')", "Python object"),
    ("final_answer(f'The totals are {s}')", "Python object"),
    ("final_answer('Revenue grew X% to $X.')", "does not rest on the data"),
    ("final_answer('I will now analyse the data.')", "does not rest on the data"),
    ("final_answer('')", "empty"),
    ("final_answer('North is highest.')", "does not rest on the data"),
    ("final_answer('March was the best month.')", "does not rest on the data"),
    ("final_answer('Revenue rose over the period.')", "does not rest on the data"),
    ("final_answer(f'Revenue was {s.sum()} [7].')", "[7] is not"),
    ("final_answer(f'Revenue was {s.sum()}; see https://example.org/made-up')", "never opened"),
    ("final_answer(s.sum(), sources=[Source(title='A', url='https://example.org/a')])", "never retrieved"),
    ("final_answer(s.plot.bar())", "is a chart, not words"),
    ("final_answer(s.sum(), chart_paths=['nowhere.png'])", "No chart"),
    ("plt.bar(['a', 'b'], [1, 2])\nfinal_answer(s.sum(), chart_paths=[save_chart()])", "you typed"),
    ("plt.bar(s.index, [1, 2, 3, 4])\nfinal_answer(s.sum(), chart_paths=[save_chart()])", "you typed"),
    ("pd.DataFrame({'v': [1, 2]}).plot.bar()\nsave_chart()\nfinal_answer(s.sum())", "you typed"),
]


@pytest.mark.parametrize("steps", FIGURES)
def test_an_invented_figure_is_refused(talk, steps):
    assert talk.ask(BY + steps[0], *steps[1:]).codes[0] in ("typed_figure", "typed_operand", "random_figure")


@pytest.mark.parametrize(("code", "reason"), WORDS)
def test_a_slip_guess_or_invented_reference_is_refused_with_its_reason(talk, code, reason):
    assert reason in " ".join(talk.ask(BY + code).refusals)


def test_the_digits_of_an_example_in_the_profile_back_no_figure(talk):
    code = """final_answer(f"The {len(load_dataset('parts'))} parts last 6108 hours.")"""
    assert talk.ask(code).codes == ["typed_figure"]


def test_an_answer_from_a_typed_table_never_read_the_data(talk):
    code = "t = pd.DataFrame({'c': ['France', 'Italy'], 'gdp': [1, 2]})\nfinal_answer(t.c[t.gdp.idxmax()])"
    assert "does not rest on the data" in talk.ask(code).refusals[0]


@pytest.mark.parametrize("question", ["Revenue of a garden plot?", "Outliers by a box plot's rule?"])
def test_the_words_of_a_question_demand_no_chart(talk, question):
    assert talk.ask(BY + "final_answer(s.sum())", question=question).refusals == []
