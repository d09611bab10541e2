import pytest

from quill.kernel.tools.matching import ManyMatchesError, NoMatchError, find_matches, only


@pytest.mark.parametrize(
    ("values", "text", "expected", "is_loose"),
    [
        (["NORTH", "North East"], "north", "NORTH", False),
        (["São Paulo"], "sao-paulo", "São Paulo", False),
        (["A+", "A-", "A"], "a-", "A-", False),
        ([1.5, 15, 2021.0], "15", 15, False),
        ([2021.0], 2021, 2021.0, False),
        (["?", "-"], "?", "?", False),
        (["Laptop"], "laptops", "Laptop", False),
        (["F", "M"], "female", "F", True),
        (["United Kingdom", "Ukraine Ltd"], "UK", "United Kingdom", True),
        (["North Region", "Northampton"], "north", "North Region", True),
    ],
)
def test_a_value_is_found_in_the_datas_spelling(values, text, expected, is_loose):
    assert find_matches(values, text) == ([expected], is_loose)


@pytest.mark.parametrize(
    ("values", "text"),
    [(["Australia"], "Austria"), (["Nigeria"], "Niger"), (["female"], "male"), ([], "a"), (["x"], "")],
)
def test_a_near_spelling_is_an_error(values, text):
    with pytest.raises(NoMatchError):
        find_matches(values, text)


def test_one_of_several_spellings_is_never_picked_silently():
    found, _ = find_matches(["North", "north ", "South"], "North")
    with pytest.raises(ManyMatchesError, match="every=True"):
        only(found, "North")
