from contextlib import ExitStack

import pytest

from tests.browsing import Person


@pytest.fixture
def arrive(browser):
    """Each call is another person, with a browser profile of their own."""
    people = []

    def arrive(url, password=None, **device):
        people.append(Person(stack.enter_context(browser.new_context(**device)), url, password))
        return people[-1]

    with ExitStack() as stack:
        yield arrive
    assert [fault for person in people for fault in person.faults] == []
