import pytest

from quill.team.offline import asks_for_the_web


@pytest.mark.parametrize(
    ("question", "needs_it"),
    [
        ("How does our churn compare with the industry?", True),
        ("Search the web for SaaS margins", True),
        ("Look it up online", True),
        ("Convert revenue at today's exchange rate", True),
        ("What does https://example.test/report say?", True),
        ("How many orders came from the web shop?", False),
        ("Compare online and store sales, with a chart and sources", False),
        ("Which product is above the market average?", False),
    ],
)
def test_only_a_question_about_the_outside_is_told_that_the_web_is_off(question, needs_it):
    assert asks_for_the_web(question, ["channel", "market_average"]) is needs_it
