"""docs/security.md may name only tests and files that exist."""

import re

from tests.running import ROOT

PAGE = (ROOT / "docs" / "security.md").read_text()


def test_every_test_that_it_names_exists():
    sources = "\n".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    named = set(re.findall(r"`(test_\w+)`", PAGE))
    assert named and named - set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE)) == set()


def test_every_file_that_it_says_to_read_exists():
    named = re.findall(r"`((?:launcher|policy|quill|tests)/[\w/.]*)`", PAGE)
    assert named and [name for name in named if not (ROOT / name).exists()] == []
