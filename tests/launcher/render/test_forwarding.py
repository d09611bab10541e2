"""Whole reports, from a scripted model's code to each file that a person would send on."""

import csv
import json
import re
import shutil
import zipfile
from pathlib import Path

import docx
import nbformat
import openpyxl
import pypdf
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient

import launcher
from launcher.render import files, word
from launcher.render.terminal import report_text
from quill.contract.report import Assumption, Figure, Metric, Section
from quill.contract.tables import Caveat, ColumnProfile, TableProfile
from tests import showcase
from tests.reports import png, report
from tests.running import ROOT, ask, cli, table
from tests.scripted import code

HEADINGS = ["Checks", "Completeness", "Faults are not confined to old records", "Rows to fix"]
MARKUP = "<b>x</b> **y** `z` [a](http://127.0.0.1/) _u_ | &amp;"


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    answer = showcase.run("audit", tmp_path_factory.mktemp("audit"))
    assert [step.error for step in answer.steps] == [None, None]
    word.write(answer)
    return answer


def contents(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes().decode(errors="replace")
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode(errors="replace") for name in archive.namelist())


def word_text(path):
    return "".join(docx.Document(path).element.body.xpath(".//w:t/text()"))


def forms(answer, folder):
    """The words of each form, as its reader sees them. The page's are checked in a browser."""
    answer = answer.model_copy(update={"run_dir": str(folder)})
    files.write_report(answer, folder)
    tokens = MarkdownIt("commonmark").enable("table").parse((folder / "report.md").read_text())
    in_markdown = "".join(child.content for token in tokens for child in token.children or [])
    return [in_markdown, word_text(word.write(answer)), report_text(answer, colour=False)]


def test_a_printed_row_the_code_and_local_paths_are_in_no_file_for_forwarding(audit):
    folder = Path(audit.run_dir)
    assert showcase.PLANTED in contents(folder / "evidence.html")
    for name in ["report.html", "report.md", "report.docx", *audit.table_paths, "analysis.ipynb"]:
        text = contents(folder / name) + json.dumps(files.forwardable(audit))
        assert showcase.PLANTED not in text and str(folder.parent.parent) not in text, name
        assert name == "analysis.ipynb" or not re.search(r"load_dataset|len\(|\.mean\(", text), name


def test_a_note_on_the_data_reaches_the_reader_without_the_cells_that_it_quotes(tmp_path):
    note = f'"age": mostly numbers, but also "{showcase.PLANTED}", "b"'
    column = ColumnProfile(name="age", type="text", values=[showcase.PLANTED])
    read = TableProfile(name="t", file="t.csv", rows=1, columns=[column], caveats=[Caveat(text=note)])
    *forwarded, terminal = forms(report(caveats=[f"t.csv: {note}."], tables=[read]), tmp_path)
    assert all('"age": mostly numbers, but also "…".' in text for text in forwarded)
    assert showcase.PLANTED in terminal and showcase.PLANTED not in contents(tmp_path / "report.html")


def test_every_form_has_the_same_structure(audit):
    folder, order = Path(audit.run_dir), [audit.title, "Pass every check", *HEADINGS[:3], "Recommendations"]
    texts = [contents(folder / name) for name in ("report.html", "report.md", "report.docx")]
    for text in [*texts, report_text(audit, colour=False)]:
        assert re.search(".*".join(order), text, re.DOTALL)
    document = docx.Document(folder / "report.docx")
    assert [p.text for p in document.paragraphs if p.style.name == "Heading 1"] == [
        *HEADINGS,
        "Recommendations",
    ]
    assert (len(document.tables), len(document.inline_shapes)) == (4, 1)


def test_report_json_holds_every_finding_as_plain_text(audit):
    stored = json.loads(Path(audit.run_dir, "report.json").read_text())
    assert stored["findings"][1:] == [text for section in stored["sections"] for text in section["findings"]]
    assert stored["findings"][0].startswith("The export is not ready to load. 855 rows")
    assert stored["headline"][0] == {"label": "Rows", "value": "5,200", "note": ""}


def test_a_figure_shows_its_origin_on_hover_and_on_focus(audit, browser):
    with browser.new_context(java_script_enabled=False, viewport={"width": 360, "height": 600}) as context:
        tab = context.new_page()
        tab.goto(Path(audit.run_dir, "report.html").as_uri())
        for figure, reveal in [(".value .figure", "hover"), (".finding .figure", "focus")]:
            figure, shown = tab.locator(figure).first, "node => getComputedStyle(node, '::after').content"
            assert figure.evaluate(shown) == "none"
            getattr(figure, reveal)()
            assert "Computed from customers.csv (step 2, line" in figure.evaluate(shown)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        tab.get_by_text("See the evidence").click()
        assert "to_fix = customers.loc" in tab.locator(".claim", has_text="not ready").inner_text()


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_in_print_no_chart_or_row_is_cut_in_two(tmp_path, browser, paper):
    names = [f"c{number}.png" for number in range(4)]
    for number, name in enumerate(names):
        (tmp_path / name).write_bytes(png((900, 500 + 700 * number)))
    rows = "".join(f"start{n}x {'word ' * 34} end{n}x{(',' + 'word ' * 38) * 3}\n" for n in range(30))
    table(tmp_path, "t.csv", f"heading,b,c,d\n{rows}")
    files.write_report(report(chart_paths=names, table_paths=["t.csv"]), tmp_path)
    with browser.new_context() as context:
        tab = context.new_page()
        tab.goto((tmp_path / "report.html").as_uri())
        tab.pdf(path=tmp_path / "report.pdf", format=paper)
    pages = pypdf.PdfReader(tmp_path / "report.pdf").pages
    assert sum(len(page.images) for page in pages) == len(names)
    texts = [text for page in pages if "start" in (text := page.extract_text())]
    assert len(texts) > 1 and all("Heading" in text for text in texts)
    assert all(re.findall(r"start(\d+)x", text) == re.findall(r"end(\d+)x", text) for text in texts)


def test_markup_in_a_title_a_heading_a_column_or_a_cell_stays_text(tmp_path, browser):
    title, heading, label, column, cell = texts = [f"{place} {MARKUP}" for place in "THLCV"]
    with (tmp_path / "t.csv").open("w") as file:
        csv.writer(file).writerows([[column], [cell]])
    section = Section(heading=heading, table_paths=["t.csv"])
    answer = report(
        title=title, headline=[Metric(label=label, value="1")], sections=[section], table_paths=["t.csv"]
    )
    shown = forms(answer, tmp_path)
    with browser.new_context(offline=True) as context:
        tab = context.new_page()
        tab.goto((tmp_path / "report.html").as_uri())
        shown.append(tab.locator("main").inner_text())
    assert [text for form in shown for text in texts if text not in form] == []


def test_every_form_marks_and_lists_an_assumed_figure_and_gives_the_definitions(tmp_path):
    answer = report(
        findings=["At 5,000 a year."],
        figures=[[Figure(text="5,000", kind="assumed", source="a guess")]],
        assumptions=[Assumption(value="5000", why="a guess")],
        recommendations=["Act in 45 days."],
        other_figures={"Act in 45 days.": [Figure(text="45", kind="assumed", source="advice")]},
        notes="- A year starts in April.\n",
        clarifications=[{"question": "Net or gross?", "options": [], "reply": "Net"}],
    )
    shown = forms(answer, tmp_path)
    for text in [*shown, re.sub("<[^>]+>", "", contents(tmp_path / "report.html"))]:
        for part in [
            "5,000† a year",
            "45† days",
            "5,000†?: a guess",
            "45†?: advice",
            "standing definitions were used",
            "Reply: Net",
        ]:
            assert re.search(part, text), part
        assert "starts in April" not in text
    assert "starts in April" in contents(tmp_path / "evidence.html")


def test_a_one_line_answer_stays_one_line_under_a_short_title(tmp_path):
    question = "Which region sold most? " + "Take care over the dates. " * 9
    forms(report(question=question, findings=["North."], sources=[], caveats=[]), tmp_path)
    assert "<h2" not in (page := contents(tmp_path / "report.html")) and "Take care" not in page
    assert contents(tmp_path / "report.md").startswith(
        "# Which region sold most?\n\nData: sales.csv\n\nNorth.\n\n---"
    )


def test_titles_metrics_and_sections_are_checked_and_a_replay_keeps_them(tmp_path):
    data = table(tmp_path, "shop.csv", "region,revenue\nUS,1200.5\nUK,800\n")
    start = 'df = load_dataset("shop"); total = df.revenue.sum(); said = f"It is **{total:,.1f}**."\n'
    answers = [
        'title="9312 customers left", findings=said',
        'headline=[Metric("Lost", 9312)], findings=said',
        'sections=[Section("9312 left", said)]',
        'sections=[Section("Total", "9312 left")]',
        'sections=[Section("Total", said, "none.png")]',
        'sections=[Section("Total", said, [], "none.csv")]',
        'title="Sales", headline={"Total": f"{total}"}, sections=[Section("Total", said, [], save_table(df, "a b"))]',
    ]
    answer, _ = ask(
        tmp_path, [code(f"{start}final_answer(QuillReport({fields}))") for fields in answers], data=data
    )
    errors = [step.error.replace(",", "") for step in answer.steps[:-1]]
    assert [re.search("has 9312|'none", error)[0] for error in errors] == ["has 9312"] * 4 + ["'none"] * 2
    assert (answer.findings, answer.sections[0].table_paths) == (["It is 2,000.5."], ["a_b.csv"])
    again = launcher.replay(answer.run_dir, out=tmp_path / "again", backend="process")
    assert (again.replay, again.sections, again.findings_markdown) == (
        "confirmed",
        answer.sections,
        ["It is **2,000.5**."],
    )


def test_the_notebook_runs_alone_in_jupyter(audit, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    shutil.copy(audit.inputs[0].path, tmp_path)
    notebook = nbformat.read(Path(audit.run_dir, "analysis.ipynb"), 4)
    notebook.cells[-1].source += "\nraise ValueError('final_answer ends a step')"
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = notebook.cells[-1].outputs
    assert "855 rows fail" in outputs[0].text and "image/png" in outputs[1].data
    assert openpyxl.load_workbook(tmp_path / "notebook-outputs/rows_to_fix.xlsx").active.max_row == 856


def test_export_docx_names_its_file_or_what_is_wrong(audit, tmp_path):
    assert cli(tmp_path, "export", "docx", audit.run_dir).stdout.strip() == f"{audit.run_dir}/report.docx"
    for arguments, advice in [((), "RUN_DIR"), ((tmp_path,), "no readable report.json")]:
        done = cli(tmp_path, "export", "docx", *arguments)
        assert done.returncode == 2 and advice in done.stderr


@pytest.mark.full
@pytest.mark.parametrize("name", ["review", "experiment", "brief"])
def test_the_other_showcase_reports_pass_the_checks(tmp_path, name):
    answer = showcase.run(name, tmp_path)
    assert answer.status == "answered" and not any(step.error for step in answer.steps)
