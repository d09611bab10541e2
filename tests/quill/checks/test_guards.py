import pytest

from quill.checks.guards.filters import list_mistakes
from quill.checks.guards.joins import join_mistakes
from quill.checks.sql_tree import parse

BOTH = "DF; c = load_dataset('customers'); few = load_dataset('few')\n"


@pytest.mark.parametrize(
    ("code", "warning"),
    [
        ("m = df.merge(c, on='cust')", "48 and 4 rows became 64"),
        ("m = df.join(c.set_index('cust'), on='cust')", "multiplied rows"),
        ("m = pd.merge(few, df)", "dropped 16 of 48 rows"),
        ("m = sql('SELECT revenue FROM sales s JOIN customers c ON s.cust = c.cust')", "multiplied rows"),
        ("m = sql('SELECT revenue FROM sales JOIN customers USING (cust)')", "multiplied rows"),
        (
            "m = sql('SELECT revenue FROM sales s, customers c WHERE s.cust = c.cust')",
            "48 and 4 rows became 64",
        ),
        ("m = sql('SELECT revenue FROM sales NATURAL JOIN customers')", "multiplied rows"),
        ("m = sql('SELECT revenue FROM df JOIN c ON df.cust = c.cust AND units > 0')", "multiplied rows"),
        (
            "m = sql('FROM (FROM sales) s JOIN (SELECT cust FROM customers) k USING (cust)')",
            "multiplied rows",
        ),
        ("m = sql('WITH k AS (FROM customers) FROM (FROM sales JOIN k USING (cust))')", "multiplied rows"),
        ("m = df[df.region == 'north']", "No row matches `region == 'north'`."),
        ("m = df.query('region == \"north\"')", "No row matches `region == 'north'`."),
        ("m = df[df.region.isin(['north', 'South'])]", "No row matches `region == 'north'`."),
        ("m = df[df.region.isin(['Nroth', 'South'])]", "No row matches `region == 'Nroth'`."),
        ("m = sql(\"FROM sales WHERE region IN ('Nroth', 'South')\")", "No row matches `region = 'Nroth'`."),
        ("m = sql(\"FROM df WHERE region NOT IN ('East', 'west')\")", "No row matches `region = 'west'`."),
        ("m = sql('WITH fees AS (FROM customers) FROM sales JOIN fees USING (cust)')", "multiplied rows"),
        (
            "m = sql('FROM sales JOIN fees USING (cust) JOIN customers c ON c.cust = fees.cust')",
            "multiplied rows",
        ),
        ("m = sql('FROM sales a JOIN fees f ON a.units = f.fee')", "no match: 48"),
        ("m = df[df.region.str.contains('nord')]", "No row matches `region contains 'nord'`."),
        ("m = df.loc[df.units > 999]", "No row matches `units > 999`."),
        ("m = df[(df.units > 40) & (df.units < 30)]", "No row meets the filter on line 3."),
        ("m = sql(\"FROM sales WHERE region = 'north'\")", "No row matches `region = 'north'`."),
        (
            "m = df.groupby('region')[['revenue']].sum().nlargest(10, 'revenue')",
            "top 10, but there are only 4",
        ),
        ("m = sql('SELECT revenue FROM few f JOIN sales s ON s.cust = f.cust')", "no match: 16"),
        ("df['revenue'].fillna(0, inplace=True)\nm = df", "changed only a copy"),
        ("df['revenue'][df.units > 30] = 0\nm = df", "changed only a copy"),
        ("m = df.drop(columns=[k for k in df if df[k].dtype == object])", "does not find text"),
    ],
)
def test_a_quiet_mistake_is_told_to_the_model_and_kept_as_a_caveat(talk, code, warning):
    talk.ask(BOTH + code)
    assert warning in talk.step.output
    assert warning in talk.ask("final_answer(m.revenue.sum())").caveats[0]


@pytest.mark.parametrize(
    "code",
    [
        "df.merge(c.drop_duplicates(), on='cust')",
        "df.merge(few, how='left')",
        "sql('SELECT revenue / t FROM sales, (SELECT sum(revenue) t FROM sales)')",
        "sql('SELECT count(*) FROM sales a JOIN sales b ON a.cust = b.cust AND a.day < b.day')",
        "sql('SELECT count(DISTINCT name) FROM sales JOIN customers USING (cust)')",
        "sql('SELECT sum(revenue) FROM sales WHERE cust IN (SELECT cust FROM customers)')",
        "sql('FROM sales JOIN (SELECT DISTINCT cust FROM customers) USING (cust)')",
        "(df.units > 999).sum()",
        "df[df.cust.isin(['c1', 'c7']) & df.region.isin(['North', 'north', 'Overseas'])]",
        "sql(\"FROM sales WHERE cust IN ('c1', 'c7') AND day IN ('2024-01-15', '2024-01-16')\")",
        "[len(group[group.cust == 'c0']) for _, group in df.groupby('day')]",
        "df.merge(few, how='cross')",
        "df[df.cust == 'c0'].merge(few)",
        "df.fillna({'units': 0}, inplace=True); df.loc[df.units > 30, 'units'] = 0",
        "sql('SELECT * FROM sales s LEFT JOIN few f ON s.cust = f.cust')",
        "sql('SELECT sum(s.revenue), sum(fee * units) FROM sales s JOIN fees USING (cust)')",
        "m = df.merge(load_dataset('fees')); m.revenue.sum(), (m.fee * m.units).sum(), m.fee.max()",
        "df.merge(load_dataset('fees')).drop_duplicates('cust').fee.sum()",
        "df.groupby('cust', as_index=False).units.sum().merge(load_dataset('fees')).fee.sum()",
    ],
)
def test_sound_code_gets_no_warning(talk, code):
    talk.ask(BOTH + code)
    assert talk.record.entries[-1].trace.warnings == []


@pytest.mark.parametrize(
    "total",
    [
        "df.merge(fees).fee.sum()",
        "fees.merge(df, how='left').groupby('region')['fee'].sum().max()",
        "pd.merge(df, fees).groupby('region').agg(due=('fee', 'sum')).due.max()",
        "sql('SELECT sum(f.fee) FROM sales s LEFT JOIN fees f ON s.cust = f.cust').iloc[0, 0]",
        "sql('SELECT SUM(fee) FROM fees JOIN sales USING (cust)').iloc[0, 0]",
    ],
)
def test_summing_the_one_side_of_a_join_is_told_and_kept(talk, total):
    talk.ask(f"DF; fees = load_dataset('fees')\ntotal = {total}")
    assert "The sum of fee counts a value once for each row" in talk.step.output
    assert "The sum of fee" in talk.ask("final_answer(total)").caveats[0]


@pytest.mark.parametrize(
    ("mistake", "mend"),
    [
        ("m = df.merge(c)", "m = df.merge(c.drop_duplicates())"),
        ("df['revenue'].fillna(0, inplace=True)", "df['revenue'] = df['revenue'].fillna(0); m = df"),
    ],
)
def test_a_mended_mistake_leaves_no_caveat(talk, mistake, mend):
    verdict = talk.ask(BOTH + mistake, mend + "\nfinal_answer(m.revenue.sum())")
    assert (verdict.status, verdict.caveats) == ("answered", [])


@pytest.mark.parametrize(
    "total",
    [
        "df[df.region == 'north'].revenue.sum()",
        """sql("SELECT count(*) FROM sales WHERE region = 'north'").iloc[0, 0]""",
    ],
)
def test_an_answer_on_a_filter_that_matched_nothing_goes_back_once_with_the_real_values(talk, total):
    code = f"DF; total = {total}\nfinal_answer(f'It is {{total}}.')"
    first = talk.ask(code)
    assert (first.codes, "'North'" in first.refusals[0]) == (["unmatched_filter"], True)
    assert talk.record.entries[-1].trace.guards == [("unmatched_filter", 2)]
    again = talk.ask(code)
    assert (again.refusals, "'north'" in again.caveats[0]) == ([], True)


@pytest.mark.parametrize(
    "source",
    [
        "sales JOIN fees USING (cust) WHERE region IN ('North', 'South')",
        "fees f JOIN sales s ON s.cust = f.cust",
        "sales s JOIN fees f ON f.cust = s.cust LEFT JOIN few ON few.cust = s.cust",
    ],
)
def test_the_guards_run_no_query_for_what_the_profile_shows_to_be_sound(checks_kernel, source):
    [(_, statement)] = parse(f"SELECT sum(revenue) FROM {source}")
    queries = []
    for guard in (join_mistakes, list_mistakes):
        assert list(guard(statement, checks_kernel.profile.tables, queries.append)) == []
    assert queries == []


def test_sql_refuses_a_changed_frame_that_has_a_stored_tables_name(talk):
    query = "final_answer(sql('SELECT sum(fee) FROM fees').iloc[0, 0])"
    assert talk.ask("fees = load_dataset('fees'); fees['half'] = fees.fee / 2", query).findings == ["2460"]
    for change in ("fees['fee'] = fees.half", "fees = load_dataset('fees').head(2)"):
        talk.ask(f"{change}\n{query}  # boom")
        assert "both a stored table and a DataFrame" in talk.step.error
    assert talk.ask("my_fees = fees; del fees", query.replace("fees", "my_fees")).findings == ["1530"]
