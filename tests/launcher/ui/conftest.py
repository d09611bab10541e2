from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.browsing import Person


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def arrive(browser):
    """Each call is another person, with a browser profile of their own."""
    with ExitStack() as stack:
        yield lambda url, password=None: Person(stack.enter_context(browser.new_context()), url, password)
