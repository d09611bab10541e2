import pytest

from quill.checks.judge.record import Record
from quill.contract.report import Step


def numbers(verdict):
    return [step.number for step in verdict.script]


def test_a_follow_up_takes_only_the_earlier_steps_that_it_needs(talk):
    talk.ask(
        "DF;", "print(df.head())", "df['x'] = df.units * 2", "c = load_dataset('few'); final_answer(len(c))"
    )
    verdict = talk.ask("y = df.x.sum()\nboom", "final_answer(y)")
    assert numbers(verdict) == [1, 3, 5, 6]


def test_what_a_failed_step_set_on_the_failing_line_is_kept(talk):
    verdict = talk.ask("DF;", "df = load_dataset('few'); n = boom", "final_answer(len(df))")
    assert numbers(verdict)[-2:] == [2, 3]


def test_a_reloaded_table_needs_no_earlier_step(talk):
    assert numbers(talk.ask("DF; df['x'] = 1", "DF; final_answer(len(df))")) == [2]


def test_a_change_through_another_name_is_kept(talk):
    assert numbers(
        talk.ask("DF;", "other = df\nother['units'] = df.cust.size", "final_answer(df.units.sum())")
    ) == [1, 2, 3]


def test_a_chart_of_a_refused_answer_is_superseded(talk):
    draw = "DF; df.units.plot(); save_chart({!r}); final_answer({})"
    verdict = talk.ask(draw.format("a.png", 987654), draw.format("b.png", "len(df)"))
    assert (verdict.chart_paths, numbers(verdict)) == (["b.png"], [2])


@pytest.mark.parametrize(
    "now",
    [
        "pd.Timestamp.now()",
        "pd.Timestamp('today')",
        "np.datetime64('now')",
        "sql('SELECT current_date').iat[0, 0]",
    ],
)
def test_reading_the_clock_is_noticed(talk, now):
    assert talk.ask(f"DF; final_answer((pd.Timestamp({now}) - df.day.max()).days)").read_clock
    assert not talk.ask("DF; final_answer(len(df))").read_clock


def test_a_repeat_is_counted_within_its_question_whatever_the_comments():
    record = Record()
    record.begin("one")
    record.add(Step(number=1, code="x = 1  # first"), None)
    assert (record.repeats("x=1"), record.repeats("x=2")) == (1, 0)
    record.begin("two")
    assert record.repeats("x=1") == 0


def test_a_step_is_no_repeat_once_its_variables_have_changed(talk):
    talk.ask("DF;", "print(len(df))", "print(2)")
    assert talk.record.repeats("print(len(df))") == 1
    talk.ask("print(len(df))", "df = df.head()")
    assert talk.record.repeats("print(len(df))") == 0


def test_the_arguments_of_a_load_are_recorded_under_any_name(talk):
    talk.ask("get, how = load_dataset, {'dates': 'dmy'}\nget('fees')\nfinal_answer(len(get('sales', **how)))")
    assert talk.record.entries[-1].trace.readings == {("sales", "dates=dmy")}
