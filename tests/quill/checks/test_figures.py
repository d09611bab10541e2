import random

import pytest

from quill.checks.figures import Pool, find_figures


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$1,234.5, -3% and 1.2M", [1234.5, -3, 1.2e6]),
        ("1.234,56 € or 2e3 or 12,34,567", [1234.56, 2000, 1234567]),
        ("10-20 units, 3.5万", [10, 20, 35000]),
        ("Q3, SKU-12, 2024-01-15, March 3, 3rd, 12:30, chart_1.png", []),
    ],
)
def test_figures_are_read_as_people_write_them(text, values):
    assert [figure.value for figure in find_figures(text)] == values


def test_a_value_matches_itself_at_any_precision_and_no_value_a_digit_away():
    chance = random.Random(0)
    for _ in range(2000):
        value = chance.uniform(-1, 1) * 10 ** chance.randint(0, 9)
        [figure] = find_figures(format(value, f"{chance.choice(['', ','])}.{chance.randint(0, 3)}f"))
        assert Pool([value]).holds(figure)
        assert not Pool([abs(value) + 1.1 * figure.unit]).holds(figure)
