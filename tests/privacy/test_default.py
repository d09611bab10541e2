"""With default settings, from the user's side."""

import pytest

from launcher import UsageError
from tests.privacy import staff
from tests.running import ask, table
from tests.scripted import code
from tests.team import conversation

COUNT = code("""final_answer(f"There are {len(load_dataset('staff'))} people.")""")
LOAD = "df = load_dataset('staff')\n"


@pytest.fixture
def data(tmp_path):
    return table(tmp_path, "staff.csv", staff.CSV)


def test_the_first_request_singles_out_no_one_and_output_has_placeholders(tmp_path, data):
    email, phone = staff.ROWS[0][1:3]
    replies = [
        code(LOAD + "print(df[['email', 'phone']].head(2))"),
        code("raise ValueError(df.email[0])"),
        code(
            "row = df[df.email == '<email 1>'].iloc[0]\nfinal_answer(f'Write to {row.email}, or call {row.phone}.')"
        ),
    ]
    with conversation(tmp_path, data=data) as asked:
        report, model = asked(replies)
        assert staff.details_in(model.prompt(0)) == []
        assert '"Finance", "Sales", "Support" and 1 more' in model.prompt(0)
        assert "shaped Aaaa Aaaa" in model.prompt(0) and "AA9 9AA" in model.prompt(0)
        assert "<email 2>" in model.last_turn(1) and "<phone 2>" in model.last_turn(1)
        assert "ValueError: <email 1>" in model.last_turn(2)
        assert staff.details_in(model.prompt(2)) == []
        assert report.findings == [f"Write to {email}, or call {phone}."]
        assert "what its code printed" in report.model_saw

        report, model = asked([COUNT], "Is tobias VASQUEZ an executive?")
        assert "Write to <email 1>, or call <phone 1>." in model.prompt()
        assert staff.details_in(model.prompt()) == ["Tobias", "Vasquez", "Exécutive"]
        assert "also the earlier answers" in report.model_saw


def test_reveal_lifts_the_description_and_placeholders_for_that_column_alone(tmp_path, data):
    replies = [code(LOAD + "print(df.email[9], df.phone[9])"), COUNT]
    report, model = ask(tmp_path, replies, data=data, reveal=["EMAIL", "staff.salary"])
    assert staff.ROWS[0][1] in model.prompt(0) and "21345 to 187226" in model.prompt(0)
    assert f"{staff.ROWS[9][1]} <phone 1>" in model.last_turn()
    assert "Imogen" not in model.prompt() and "EMAIL, staff.salary" in report.model_saw


def test_the_end_of_a_rounded_range_is_no_answer(tmp_path, data):
    report, model = ask(
        tmp_path, [code(LOAD + "final_answer('The top salary is 200000.')"), COUNT], data=data
    )
    assert "20000 to 200000" in model.prompt(0) and report.findings == ["There are 32 people."]


def test_a_mistyped_column_is_refused_before_a_call(tmp_path, data):
    with pytest.raises(UsageError, match=r"'salery', which is no column.*salary"):
        ask(tmp_path, [], data=data, reveal="salery")
