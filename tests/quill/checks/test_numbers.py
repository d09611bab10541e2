import random

import pytest

from quill.checks.numbers import numbers_in


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("$1,234.5, -3% and 1.2M", [1234.5, 3, 1.2e6]),
        ("1.234,56 € or 2e3 or 12,34,567", [1234.56, 2000, 1234567]),
        ("1 234 et 1\u202f234,5 et 1'234", [1234, 1234.5, 1234]),
        ("10-20 units, 3.5万", [10, 20, 35000]),
        ("Q3, 2024-01-15, chart_1.png, https://example.org/7", [2024]),
    ],
)
def test_numbers_are_read_as_people_write_them(text, sizes):
    assert [max(number.sizes) for number in numbers_in(text)] == sizes


def test_a_value_matches_itself_at_any_precision_and_no_value_a_digit_away():
    chance = random.Random(0)
    for _ in range(2000):
        value, decimals = chance.uniform(0, 1) * 10 ** chance.randint(0, 9), chance.randint(1, 2)
        text = format(value, f"{chance.choice(['', ','])}.{decimals}f")
        [number] = numbers_in(text.translate(chance.choice([{}, {44: ".", 46: ","}, {44: " ", 46: ","}])))
        assert number.is_rounded(value)
        assert not number.is_rounded(value + 1.1 * 10**-decimals)
