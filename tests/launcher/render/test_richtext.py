import random
import re

import pytest
from markdown_it import MarkdownIt

from launcher.render import markdown, richtext
from launcher.render.outline import Outline, plain_findings
from quill.contract.report import Figure, Section
from quill.contract.tables import ColumnProfile, TableProfile
from tests.reports import report


def plain(text, **options):
    return richtext.flatten(richtext.parse(text, **options), richtext.words)


def leaves(nodes):
    for node in nodes:
        yield node
        yield from leaves(node.children)


def test_bold_italics_code_and_lists_are_read():
    tags = [node.tag for node in leaves(richtext.parse("**a** *b* `c`\n- d\n  1. e"))]
    assert [tag for tag in tags if tag != "text"] == [
        "p",
        "strong",
        "em",
        "code",
        "ul",
        "li",
        "p",
        "ol",
        "li",
        "p",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and price*qty*tax",
        "__init__ and _id_",
        "count(*) or sum(*)",
        r"C:\_data\*.csv &amp; more",
        "- 5 is the change",
        "2024. A good year",
        "# [a](http://b.c) ![d](e) <b>f</b> <http://g.h>",
        "p = 0.03** and 0.001***",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert plain(text) == text


def test_no_text_loses_a_letter_or_a_sign():
    rng = random.Random(2)
    pieces = [*"*`_\\<>[]()#&$% ab7\n", "**", "\n- ", "[1]", "\n    "]
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randrange(1, 14)))
        shown = plain(text, figures=[Figure(text="7", kind="computed")], sources=1)
        assert re.sub(r"[-*`\s).]", "", shown) == re.sub(r"[-*`\s).]", "", text), text


def test_deep_nesting_is_shown_as_written():
    for text in ["*" * 400 + "a" + "*" * 400, "a\n" + "- " * 400 + "b"]:
        assert plain(text) == text


def test_a_figure_is_not_found_inside_a_code_a_citation_or_a_longer_number():
    figures = [Figure(text=text, kind="computed") for text in ("3", "1", "3")]
    nodes = richtext.parse("Q3 [1] 13 or 3.5: **$3**, 1 and 3.", figures, sources=1)
    marked = [f"<{node.text}>" if node.figure else node.text for node in leaves(nodes)]
    assert "".join(marked) == "Q3 [1] 13 or 3.5: <$3>, <1> and <3>."


def test_a_column_name_with_asterisks_stays_text_in_a_finding():
    table = TableProfile(name="t", file="t", rows=1, columns=[ColumnProfile(name="**net**", type="number")])
    (finding,) = Outline(report(findings=["**net** is *low*"], tables=[table])).findings
    assert richtext.words(finding) == "**net** is low"


def test_findings_are_stored_as_plain_text_beside_their_formatting():
    written = ["A  plain [1, 1].", "**B** is:\n- `c`"]
    stored = plain_findings(report(findings=written, sections=[Section(heading="H", findings=written[1:])]))
    assert stored.findings == ["A  plain [1, 1].", "B is:\n- c"]
    assert (stored.sections[0].findings, stored.findings_markdown) == (stored.findings[1:], written)
    assert plain_findings(stored) == stored


def test_report_md_never_gains_a_link_an_image_or_html():
    rng, parser = random.Random(3), MarkdownIt("commonmark")
    pieces = [
        "*",
        "**",
        "`",
        "``",
        "[",
        "]",
        "(a)",
        "[1]",
        "!",
        "<i>",
        "<",
        "i>",
        " ",
        "a",
        "\\",
        "\n",
        "\n- ",
        ":",
    ]
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randrange(1, 12)))
        html = parser.render(markdown.document(report(findings=[text], sources=[{"title": "s"}])))
        assert not re.search("<(a|img|i)[ >]", html), text
