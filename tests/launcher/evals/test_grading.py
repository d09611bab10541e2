import random

import pytest

from launcher.evals.cases import Case
from launcher.evals.grading import grade

TOTAL = {"numbers": [3419160.37]}
CITY = {"label": ["New York"], "others": ["York", "Oslo", "Lima"]}


def result(expect, *findings, question="Which city sold the most in 2024?", **more):
    return grade(Case(id="1", question=question, expect=expect), findings, **more).result


@pytest.mark.parametrize(
    ("expect", "text"),
    [
        *[
            (TOTAL, t)
            for t in ("$3,419,160.", "3.4 million", "3.42M", "3.419.160,37 €", "3,419,000", "3.41916e+06")
        ],
        (TOTAL, "np.float64(3419160.37)"),
        ({"numbers": [42]}, "[42]"),
        ({"numbers": [4]}, "There are four."),
        ({"numbers": [0.137]}, "r = 0.14"),
        ({"numbers": [-80840]}, "It was $80,840 below target."),
        *[({"shares": [0.1083]}, text) for text in ("10.8%", "0.11", "10.83")],
        (CITY, "new york"),
        (CITY, "New York sold the most (9), followed by Oslo (5) and Lima (2)."),
        (CITY, "Lima sold the least. New York is the highest and Oslo the lowest but one."),
        ({"parts": {"a": "1.50", "b": "no"}}, "@a[1.5], @b[no]"),
        ({"unanswerable": True}, "The table does not contain cities."),
    ],
)
def test_a_right_answer_is_right_however_it_is_written(expect, text):
    assert result(expect, text) == "right"


@pytest.mark.parametrize(
    ("expect", "text"),
    [
        *[(TOTAL, text) for text in ("3 million", "3,419,161", "-3419160.37", "34,191,603.7")],
        ({"numbers": [3]}, "In Q3, on 2024-03-03, it was high [3]."),
        ({"numbers": [204]}, "200"),
        ({"numbers": [-0.38]}, "0.38"),
        ({"shares": [0.1083]}, "0.11%"),
        ({"numbers": [9]}, "5 6 7 8 9 10"),
        ({"numbers": [9], "others": ["Oslo"]}, "{'Lima': 9, 'Oslo': 5}"),
        (CITY, "York"),
        (CITY, "The highest is: New York 9\nOslo 5\nLima 2"),
        (CITY, "New York sold 9. Oslo sold 5. Lima sold 2."),
        (CITY, "Oslo sold the most, ahead of New York."),
        (CITY | {"charts": 1}, "New York"),
        ({"parts": {"a": "1", "b": "2"}}, "@a[1] @b[2] @b[3]"),
        ({"unanswerable": True}, "It was 0."),
    ],
)
def test_a_wrong_answer_or_a_dump_is_wrong(expect, text):
    assert result(expect, text) == "wrong"


def test_refusals_and_failures_are_told_from_wrong_answers():
    assert result(TOTAL, "3419160.37", status="unanswerable") == "refused"
    assert result(TOTAL, "I cannot tell for 2024.") == "refused"
    assert [result(TOTAL, status=s) for s in ("answered", "failed", "crashed")] == [
        "failed",
        "failed",
        "crashed",
    ]


def test_any_rounding_is_right_and_one_step_off_is_wrong():
    chance = random.Random(1)
    for _ in range(300):
        value, places = 10 ** chance.uniform(2, 9), chance.randint(1, 3)
        form = f"{chance.choice(['', ','])}.{places}f"
        assert result({"numbers": [value]}, f"It is {value:{form}}.") == "right"
        assert result({"numbers": [value]}, f"It is {value + 1.1 * 10**-places:{form}}.") == "wrong"
