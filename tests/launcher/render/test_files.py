import ast
import random

import nbformat
import pytest
from markdown_it import MarkdownIt

from launcher.boundary.markup import escape_markdown
from launcher.boundary.text import one_line
from launcher.render import analysis, markdown, page
from launcher.render.files import write_report
from quill.contract.report import Report, Source, Step
from tests.reports import png, report, report_of

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_every_form_is_written_and_marks_the_sample(tmp_path):
    write_report(report(sample=True), tmp_path)
    assert Report.model_validate_json((tmp_path / "report.json").read_bytes()) == report(sample=True)
    for name in ["report.md", "report.html", "analysis.py", "analysis.ipynb"]:
        assert "sample data, not yours" in (tmp_path / name).read_text()


def test_a_failed_report_shows_what_was_tried_and_has_no_analysis(tmp_path):
    write_report(
        report(status="failed", error="Out of steps.", findings=[], evidence=[], script=[]), tmp_path
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "evidence.html",
        "report.html",
        "report.json",
        "report.md",
    ]
    assert "print(total)" in (tmp_path / "evidence.html").read_text()


def test_a_folder_that_was_not_finished_has_no_report_json(tmp_path):
    (tmp_path / "analysis.ipynb").mkdir()
    with pytest.raises(IsADirectoryError):
        write_report(report(), tmp_path)
    assert not (tmp_path / "report.json").exists()


def test_every_file_is_safe_to_print_and_the_json_is_exact(tmp_path):
    hostile = report_of("a\x1b[2J\x9b\u202e\x7f")
    write_report(hostile, tmp_path)
    assert all(path.read_text().replace("\n", "").isprintable() for path in tmp_path.iterdir())
    assert Report.model_validate_json((tmp_path / "report.json").read_bytes()) == hostile


def test_the_analysis_holds_the_script_and_the_hashes():
    script, notebook = analysis.script(report()), nbformat.reads(analysis.notebook(report()), 4)
    nbformat.validate(notebook)
    assert ast.unparse(ast.parse(script)) == "total = 40 + 2\nprint(total)\ndone = True"
    assert [cell.source for cell in notebook.cells[2:]] == [
        f"# Step {s.number}\n{s.code}" for s in report().script
    ]
    for text in (script, notebook.cells[0].source):
        assert "ab" * 32 in text
    assert "quill-sandbox replay outputs/quill-1" in script
    assert "outside Quill's sandbox" in notebook.cells[0].source


@pytest.mark.parametrize("text", ["a\nb()", "a\rb()", "a\0", '"""\nb()', "coding: utf-7 +AAo-b()"])
def test_no_question_or_name_breaks_out_of_a_comment(text):
    script = analysis.script(report_of(text, script=[Step(number=1, code="x = '\u202e'")]))
    assert ast.dump(ast.parse(script.encode())) == ast.dump(ast.parse("x = '\u202e'"))


def test_markdown_renders_any_text_as_that_text():
    rng = random.Random(5)
    pieces = [*"\\`*_[]()<>!#&|~$-+=:.\n a1", "[1]", "&lt;", "&#60;", "![a](b)", "<img src=x>", "http://a.b"]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(1, 8)))
        if one_line(text):
            tokens = MARKDOWN.parse(f"- {escape_markdown(text)}")
            assert len(tokens) == 7, text
            assert [(t.type, t.content) for t in tokens[3].children] == [("text", one_line(text))], text


def test_markdown_links_only_to_its_own_files_and_web_sources():
    text = "![a](https://example.org/a.png) <img src=x>"
    sources = [Source(title=text, url="javascript:x()"), Source(title="b", url="https://example.org/><img>")]
    html = MARKDOWN.render(markdown.document(report_of(text, chart_paths=["图.png", text], sources=sources)))
    assert html.count("<img") == html.count('<img src="%E5%9B%BE.png"') == 1
    assert html.count("<a ") == html.count('<a href="https://example.org/%3E%3Cimg%3E"') == 1


def test_the_page_takes_in_no_file_from_outside_its_folder(tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    (tmp_path / "private.csv").write_text("salary\n")
    (tmp_path / "private.png").write_bytes(png())
    (folder / "link.csv").symlink_to(tmp_path / "private.csv")
    html = page.html(
        report(table_paths=["../private.csv", "link.csv"], chart_paths=["../private.png"]), folder
    )
    assert "salary" not in html and "<img" not in html
    assert "/home/me" not in html
