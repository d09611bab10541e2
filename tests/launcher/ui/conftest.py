from contextlib import ExitStack

import pytest

from tests.browsing import Person


@pytest.fixture
def arrive(browser):
    """Each call is another person, with a browser profile of their own."""
    with ExitStack() as stack:
        yield lambda url, password=None: Person(stack.enter_context(browser.new_context()), url, password)
