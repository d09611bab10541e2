"""The manual names only tests, files and pages that exist."""

import re

import pytest

from tests.running import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TESTS = {
    name
    for path in ROOT.glob("tests/**/test_*.py")
    for name in re.findall(r"^def (test_\w+)", path.read_text(), re.M)
}
pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_every_test_that_it_names_exists(page):
    assert set(re.findall(r"`(test_\w+)`", page.read_text())) - TESTS == set()


def test_every_file_that_it_names_exists(page):
    named = re.findall(r"`((?:launcher|policy|quill|tests|image|benchmarks)/[\w/.-]*)`", page.read_text())
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
